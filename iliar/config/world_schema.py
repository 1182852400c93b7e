"""What `iliar world` reads from the composed config."""

from iliar.config.schemas import CommandConfig, DrivingConfig


class WorldFileConfig(DrivingConfig, CommandConfig):
    name = "world"
