"""What the commands that make and ship a network read from the config."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from iliar.component import Component
from iliar.config.compose import QUICK
from iliar.config.schemas import CommandConfig, Config
from iliar.learning.models.keys import ModelKeys
from iliar.learning.settings import (
    AugmentSettings,
    DataSettings,
    NetworkSettings,
    OptimizerSettings,
    TrainerSettings,
)
from iliar.settings import Count, Seed, Settings, UserPath

Name = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]


class TrackingSettings(Settings):
    enabled: bool
    experiment: Name
    name: Name | None
    sweep: Name | None
    overrides: list[str] = Field([], exclude=True)  # from the command line


class ClosingDriveSettings(Settings):
    circuit: str | list[str] | None
    held_out_count: Annotated[int, Field(ge=1, le=1000)]
    laps: Annotated[float, Field(gt=0, le=1000)]
    overrides: list[str]


class TrainConfig(CommandConfig):
    name = "train"

    seed: Seed
    data: DataSettings
    augment: AugmentSettings
    network: NetworkSettings
    optimizer: OptimizerSettings
    trainer: TrainerSettings
    tracking: TrackingSettings
    closing_drive: ClosingDriveSettings
    workers: Count | None
    start_from: UserPath | None
    model: Component

    @field_validator("model", mode="wrap")
    @classmethod
    def _imports_torch(cls, keys: Any, check: Any, info: ValidationInfo) -> Any:
        if isinstance(keys, dict) and str(keys.get("_target_")).startswith("iliar."):
            ModelKeys.model_validate(keys)
        return keys if info.context == QUICK else check(keys)


class ExportConfig(CommandConfig):
    name = "export"

    run: UserPath | None
    sweep: Name | None
    precision: Literal["fp32", "int8"]
    filename: Annotated[str, Field(pattern=r"^[^/\\]+\.onnx$")]


class RankConfig(CommandConfig):
    name = "rank"

    runs: UserPath
    sweep: Name | None


class TrackConfig(Config):
    name = "track"

    runs: UserPath


class PrefetchConfig(CommandConfig):
    name = "prefetch"

    model: dict[str, Any]
