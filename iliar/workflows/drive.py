"""Drive live: the cameras in a window, the dashboard beside it, and a person who can take over."""

import logging
import signal
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from iliar.analysis.dashboard_process import DashboardProcess
from iliar.config.schemas import TELEOP_TARGET, DriveConfig
from iliar.control.base import Controller, Task
from iliar.control.cockpit import Cockpit
from iliar.control.mux import AUTOPILOT, HUMAN
from iliar.control.takeover import Takeover
from iliar.output_folder import dated_folder, output_folder
from iliar.pacing import Pacer
from iliar.recording.chunk import Sample
from iliar.recording.sidecar import Origin
from iliar.recording.stretches import StretchRecorder
from iliar.road.path import Road
from iliar.sim.base import Simulator
from iliar.sim.loop import Step
from iliar.sim.recording import origin_of, step_geometry
from iliar.vehicle.messages import DRIVE
from iliar.window import require_screen
from iliar.workflows import evaluate

log = logging.getLogger(__name__)


def drive(config: DriveConfig) -> None:
    if config.replay is not None:
        from iliar.workflows.replay import replay  # Matplotlib is slow to load

        return replay(config.replay, config.vehicle, config.pace)
    config, roads = evaluate.with_roads(config)
    machine = _build_machine(config, roads[0])
    differences = evaluate.check_controller(machine) if machine else []
    require_screen()
    with output_folder(config.out, evaluate.RESULTS, config.overwrite, "results/drive") as out:
        results, by_hand_s = _drive_roads(config, roads)
        metrics = evaluate.write_results(
            config, results, out.staging, by_hand_s=by_hand_s, differences=differences
        )
    return evaluate.log_results(config, metrics, out.path)


def _drive_roads(config: DriveConfig, roads: list[Road]) -> tuple[list[evaluate.Laps], float]:
    """Also returns the seconds that a person drove."""
    results = []
    sources: Counter[str | None] = Counter()
    with _stop_requests() as stop, _recording(config) as recorder:
        for road in roads:
            results.append(_drive_road(config, road, recorder, stop, sources))
            if not results[-1][0].finished:
                break
    by_hand_s = sources[HUMAN] * config.driving.period_s
    if by_hand_s:
        log.info("A person drove for %.1f s, which these scores include.", by_hand_s)
    return results, by_hand_s


def _build_machine(config: DriveConfig, road: Road) -> Controller | None:
    return None if config.controller.target == TELEOP_TARGET else config.build_controller(road)


def _drive_road(
    config: DriveConfig,
    road: Road,
    recorder: StretchRecorder | None,
    stop: threading.Event,
    sources: Counter[str | None],
) -> evaluate.Laps:
    """Counts in `sources` the steps that each one drove."""
    task, pacer = config.build_task(road), Pacer(config.pace)
    machine = _build_machine(config, road)
    origins = _origins(config, task, machine)
    statuses = {
        HUMAN: "you drive",
        AUTOPILOT: f"{type(machine).__name__} drives; an arrow key takes over",
        None: "handing back" if machine else "hands off: braking",
    }
    with ExitStack() as stack:
        dashboard = None
        if config.dashboard:
            dashboard = stack.enter_context(closing(DashboardProcess(config.vehicle, road)))
            dashboard.wait_until_open()  # the window that opens last gets the keyboard
        cockpit = stack.enter_context(closing(Cockpit(task, config.teleop)))
        driver = stack.enter_context(closing(Takeover(task, config.mux, cockpit.command, machine)))

        def carry_on(step: Step, sim: Simulator) -> bool:
            telemetry, status = step.telemetry(), statuses[driver.source]
            if step.label.stop_reason:
                status = f"stopping: {step.label.stop_reason}"
            sources[driver.source] += 1
            if dashboard:
                dashboard.add(step.time_s, telemetry)
            if recorder:
                # A chunk has no gear, so reversing would read as driving forward.
                origin = origins.get(driver.source) if step.sent.gear == DRIVE else None
                if origin and not (step.departed or cockpit.pad_lost):
                    sample = Sample(telemetry.measurements, sim.frames())
                    recorder.add(
                        origin, sample, step.time_s, step_geometry(step, sim.world, origin)
                    )
                else:
                    recorder.pause()
                status += f"    {recorder.frame_count} frames recorded"
            pacer.wait_until(step.time_s)
            cockpit.show(sim.frames(), step.state.speed_mps, status)
            return not (cockpit.closed or stop.is_set())

        return evaluate.run_laps(config, road, driver, carry_on)


def _origins(
    config: DriveConfig, task: Task, machine: Controller | None
) -> dict[str | None, Origin]:
    """Whose steering is worth learning from: a person's and an expert's, never a network's own."""
    details = {"config": config.resolved()}
    taking_over = machine is not None
    origins: dict[str | None, Origin] = {
        HUMAN: origin_of("teleop", task, None, taking_over, details)
    }
    if machine is not None and machine.uses_road:
        origins[AUTOPILOT] = origin_of("drive", task, machine, False, details)
    return origins


@contextmanager
def _recording(config: DriveConfig) -> Iterator[StretchRecorder | None]:
    if not config.record:
        yield None
        return
    # Not staged: a person's driving must survive a kill, and each stretch is whole by itself.
    recorder = StretchRecorder(dated_folder(config.record_root / "drive"), config.recorder)
    with closing(recorder):
        yield recorder
    if recorder.frame_count:
        log.info("Recorded %d frames to %s", recorder.frame_count, recorder.folder)
    else:
        recorder.folder.rmdir()
        log.warning("Nothing was recorded: only a person's or an expert's driving is.")


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C, a request to terminate or a closed terminal ends the drive with all of it kept."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
