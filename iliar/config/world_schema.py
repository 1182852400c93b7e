"""What `iliar world` reads from the composed config."""

from iliar.config.schemas import CommandConfig, DrivingConfig


class WorldConfig(DrivingConfig, CommandConfig):
    name = "world"
