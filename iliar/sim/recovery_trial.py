"""Whether a car that has strayed in replay would have come back without an intervention."""

from iliar.control.base import Controller
from iliar.sim.loop import Step, drive
from iliar.sim.replay import ReplaySimulator

# As multiples of the offset at which the car is put back.
RECOVERED_OFFSET, LOST_OFFSET = 0.5, 3.0
LONGEST_TRIAL_S = 10.0


def fails_to_recover(sim: ReplaySimulator, driver: Controller, strayed: Step) -> bool:
    """Drive on from `strayed`, which `sim` still shows. `sim` stays there; `driver` does not."""
    trial = sim.with_max_offset(LOST_OFFSET * sim.max_offset_m)
    trial.step(strayed.sent, driver.task.driving.period_s)
    for step in drive(trial, driver, start_m=strayed.projection.progress_m):
        if step.departed:
            return True
        is_back = abs(trial.offset_m) < RECOVERED_OFFSET * sim.max_offset_m
        if is_back or step.time_s > strayed.time_s + LONGEST_TRIAL_S:
            break
    return False
