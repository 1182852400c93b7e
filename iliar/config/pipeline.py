"""What the commands that collect and train in one go read from the config."""

from typing import Annotated, Any

from pydantic import Field

from iliar.component import Component
from iliar.config.compose import Schema, validate
from iliar.config.schemas import CollectConfig
from iliar.config.training import TrainConfig
from iliar.settings import Count


class DaggerConfig(CollectConfig, TrainConfig):
    name = "dagger"

    rounds: Annotated[int, Field(ge=0, le=99)]
    round_frames: Count | None
    round_epochs: Count | None
    autopilot: Component

    def part(self, schema: type[Schema], **changes: Any) -> Schema:
        """The config of one step. A dictionary among `changes` changes only the keys in it."""
        values = self.resolved()
        for key, value in changes.items():
            values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
        return validate(schema, values)


class DemoConfig(DaggerConfig):
    name = "demo"

    train_circuit: str | list[str]
    laps: Annotated[float, Field(gt=0, le=1000)]
