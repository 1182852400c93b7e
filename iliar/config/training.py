"""What the commands that make and ship a network read from the config."""

from typing import Annotated, Any, Literal

from pydantic import Field

from iliar.config.schemas import CommandConfig, Config
from iliar.learning.recipe import Recipe
from iliar.settings import Count, Settings, UserPath

Name = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
Objective = Literal[
    "val_loss",
    "val_mae",
    "val_r2",
    "departures",
    "cte_rms_m",
    "cte_max_m",
    "autonomy",
    "mean_speed_mps",
    "failed_recoveries",
    "interventions",
    "offset_rms_m",
]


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


class TrainConfig(Recipe, CommandConfig):
    name = "train"

    tracking: TrackingSettings
    closing_drive: ClosingDriveSettings
    workers: Count | None
    objective: Objective | None = Field(None, exclude=True)  # it changes nothing in the run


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
