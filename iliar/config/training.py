"""What the commands that make and ship a network read from the config."""

from typing import Annotated, Literal

from pydantic import Field

from iliar.component import Component
from iliar.config.schemas import CommandConfig
from iliar.learning.settings import (
    AugmentSettings,
    DataSettings,
    NetworkSettings,
    OptimizerSettings,
    TrackingSettings,
    TrainerSettings,
)
from iliar.settings import Seed, UserPath


class TrainConfig(CommandConfig):
    name = "train"

    seed: Seed
    data: DataSettings
    augment: AugmentSettings
    network: NetworkSettings
    optimizer: OptimizerSettings
    trainer: TrainerSettings
    tracking: TrackingSettings
    start_from: UserPath | None
    model: Component  # last, because checking it imports torch


class ExportConfig(CommandConfig):
    name = "export"

    run: UserPath | None
    precision: Literal["fp32", "int8"]
    filename: Annotated[str, Field(pattern=r"^[^/\\]+\.onnx$")]
