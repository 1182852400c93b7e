"""The car that made a recording: what the user says, what the source shows, and usual values."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig

from iliar.camera.rig import Rig
from iliar.car_setup import LINE_KEY, CarSetup
from iliar.config.compose import compose, validate
from iliar.config.schemas import Config
from iliar.control.base import Driving
from iliar.vehicle.parameters import Vehicle

# The pictures themselves settle these.
FROM_PICTURES = ("camera.width_px", "camera.height_px", "camera.jpeg_quality")
GROUP_KEYS = {
    "vehicle": list(Vehicle.model_fields),
    "camera": [key for key in Rig.model_fields if f"camera.{key}" not in FROM_PICTURES],
    "driving": ["rate_hz", "lane_offset_m"],
}
AT_STEERING_WHEEL = ("vehicle.max_steering_rad", "vehicle.max_steering_rate_radps")

# conf/convert.yaml starts from this, so every key that the user has not set is null.
ConfigStore.instance().store(
    "unknown_car",
    {group: dict.fromkeys(keys) for group, keys in GROUP_KEYS.items()},
    package="_global_",
)


class CarConfig(Config):
    name = "base"

    vehicle: Vehicle
    camera: Rig
    driving: Driving


def stated_keys(groups: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The values that the user gave, by config key."""
    stated = {
        f"{group}.{key}": groups[group][key]
        for group, keys in GROUP_KEYS.items()
        for key in keys
        if groups[group].get(key) is not None
    }
    if all(f"camera.{key}" in stated for key in GROUP_KEYS["camera"]):
        # A choice such as camera=front_only says nothing of the keys that it leaves at default.
        default = _usual_values(())
        overrides = HydraConfig.get().overrides.task if HydraConfig.initialized() else []
        typed = {override.partition("=")[0] for override in overrides}
        for key in (f"camera.{name}" for name in GROUP_KEYS["camera"]):
            if stated[key] == default[key] and key not in typed:
                del stated[key]
    return stated


def recorded_setup(
    usual_overrides: Sequence[str],
    stated: Mapping[str, Any],
    found: Mapping[str, Any],
    guessed: Sequence[str],
) -> CarSetup:
    """`guessed` are the keys of `found` that are not measured, and values such as the speed."""
    values = dict(_usual_values(tuple(usual_overrides)))
    ratio_key = "vehicle.steering_ratio"
    if isinstance(ratio := stated.get(ratio_key), int | float):
        # Another ratio leaves the road wheels their lock and speed.
        values |= {key: values[key] * ratio / values[ratio_key] for key in AT_STEERING_WHEEL}
    values |= {**found, **stated}
    values["camera.names"] = found.get("camera.names", values["camera.names"])
    nested: dict[str, dict[str, Any]] = {group: {} for group in GROUP_KEYS}
    for key, value in values.items():
        group, _, name = key.partition(".")
        nested[group][name] = value
    car = validate(CarConfig, nested)

    known = {*stated, *(found.keys() - set(guessed))}
    keys = [f"{group}.{key}" for group, names in GROUP_KEYS.items() for key in names]
    assumed = dict.fromkeys([*keys, *(key for key in guessed if "." not in key)])
    return CarSetup(
        vehicle=car.vehicle,
        camera=car.camera,
        rate_hz=car.driving.rate_hz,
        lane_offset_m=values[LINE_KEY],
        assumed=tuple(key for key in assumed if key not in known),
    )


@cache
def _usual_values(overrides: tuple[str, ...]) -> Mapping[str, Any]:
    groups = compose(CarConfig, overrides).resolved()
    return {f"{group}.{key}": value for group in GROUP_KEYS for key, value in groups[group].items()}
