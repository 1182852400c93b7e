"""The values that the built-in models' keys may take. Checking them here needs no torch."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from iliar.settings import Count, FractionBelowOne, Settings

Channels = Annotated[list[Count], Field(min_length=1)]


class EncoderSettings(Settings):
    layers: Count
    heads: Literal[1, 2, 4, 8, 16]
    dropout: FractionBelowOne


class ModelKeys(Settings):
    """Each model has some of them; its own signature says which."""

    model_config = ConfigDict(extra="ignore")

    channels: Channels | None = None
    hidden: Count | None = None
    dropout: FractionBelowOne | None = None
    pretrained: bool | None = None
    encoder: EncoderSettings | None = None
