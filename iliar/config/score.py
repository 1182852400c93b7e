"""What `score` reads from the config."""

from typing import Self

from pydantic import model_validator

from iliar.config.schemas import CommandConfig, DrivingConfig
from iliar.learning.settings import DataSettings
from iliar.settings import Count, UserPath

REPLAY_TARGET = "iliar.sim.replay.ReplaySimulator"


class ScoreConfig(DrivingConfig, CommandConfig):
    """`vehicle`, `camera` and `driving.rate_hz` stand in where the data does not name its car."""

    name = "score"

    model_path: UserPath
    data: DataSettings  # `sim` takes its root and exclude
    report: bool
    workers: Count | None

    @model_validator(mode="after")
    def _replays_a_network(self) -> Self:
        if self.sim.target != REPLAY_TARGET or "model_path" not in self.controller.arguments:
            raise ValueError(
                "`iliar score` needs sim=replay and controller=autopilot; "
                "`iliar evaluate` takes any others"
            )
        return self
