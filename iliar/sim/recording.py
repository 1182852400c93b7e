"""What a sidecar holds of a simulated drive."""

from typing import Any

from iliar.car_setup import LINE_KEY
from iliar.control.base import Controller, Task
from iliar.recording.line_ahead import frame_geometry
from iliar.recording.sidecar import Geometry, Origin
from iliar.sim.base import World
from iliar.sim.loop import Step


def origin_of(
    source: str, task: Task, expert: Controller | None, recoveries: bool, details: dict[str, Any]
) -> Origin:
    """`expert` labels the frames; without one, or if it gets no road, its line is not known."""
    assert task.known_road is not None
    on_line = expert is not None and expert.uses_road and expert.keeps_to_line
    return Origin(
        source=source,
        deliberate_recoveries=recoveries,
        setup=task.setup.model_copy(update={"assumed": () if on_line else (LINE_KEY,)}),
        details={"circuit": task.known_road.name, "circuit_key": task.known_road.key, **details},
    )


def step_geometry(step: Step, world: World, origin: Origin) -> Geometry:
    setup = origin.setup
    assert setup is not None
    line = None if setup.is_assumed(LINE_KEY) else world.road.lane(setup.lane_offset_m)
    wheelbase_m, progress_m = world.vehicle.wheelbase_m, step.projection.progress_m
    return frame_geometry(step.state, wheelbase_m, line, progress_m, world.rig)
