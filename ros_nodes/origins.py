"""What the recorder says of the car and the driver that its frames come from."""

from collections.abc import Mapping
from typing import Any

from iliar.camera.rig import Rig
from iliar.car_setup import LINE_KEY, CarSetup
from iliar.config.ros import (
    DriverConfig,
    RecorderConfig,
    SimulatorConfig,
    assumed_keys,
    compose_node,
    is_simulated,
    names_a_controller,
)
from iliar.recording.sidecar import Origin

FIELD_OF_VIEW_KEY = "camera.field_of_view_deg"


class Origins:
    def __init__(self, config: RecorderConfig, arguments: Mapping[str, str]) -> None:
        self._config, self._assumed = config, assumed_keys(config, arguments)
        self._details: dict[str, Any] = {"arguments": arguments, "config": config.resolved()}
        self._origins: dict[tuple[Rig, bool, bool], Origin] = {}
        # From the centre line to the line that the expert follows; None if there is no expert.
        self.expert_offset_m: float | None = None
        if names_a_controller(arguments):
            controller = compose_node(DriverConfig, arguments).controller
            if controller.factory.uses_road and controller.factory.keeps_to_line:
                own_offset_m = controller.arguments.get("target_offset_m", 0.0)
                self.expert_offset_m = config.driving.lane_offset_m + own_offset_m
        if is_simulated(arguments):
            from iliar.road.circuits import load_circuit  # SciPy loads slowly

            # So that training can end with a drive in the world that was recorded.
            world = compose_node(SimulatorConfig, arguments)
            self._details["config"] |= world.resolved()
            road = load_circuit(world.circuit, world.vehicle)
            self._details |= {"circuit": road.name, "circuit_key": road.key}

    def get(self, rig: Rig, undistorted: bool, by_expert: bool) -> Origin:
        """The same object for the same arguments, since another one starts another recording."""
        if (rig, undistorted, by_expert) not in self._origins:
            config = self._config
            assumed = [
                key for key in self._assumed if not (undistorted and key == FIELD_OF_VIEW_KEY)
            ]
            offset_m = self.expert_offset_m if by_expert else None
            self._origins[rig, undistorted, by_expert] = Origin(
                source="ros",
                deliberate_recoveries=config.disturb and config.noise.lateral_mps2 > 0,
                setup=CarSetup(
                    vehicle=config.vehicle,
                    camera=rig,
                    rate_hz=config.driving.rate_hz,
                    lane_offset_m=config.driving.lane_offset_m if offset_m is None else offset_m,
                    assumed=tuple(assumed if by_expert else [*assumed, LINE_KEY]),
                ),
                details=self._details,
            )
        return self._origins[rig, undistorted, by_expert]
