"""What the commands that bring in and inspect data read from the config."""

from iliar.config.schemas import CommandConfig
from iliar.learning.settings import AugmentSettings, DataSettings
from iliar.recording.converters.settings import Conversion
from iliar.recording.recorder import RecorderSettings
from iliar.settings import Count, Seed, UserPath
from iliar.vehicle.parameters import Vehicle


class ConvertConfig(CommandConfig):
    name = "convert"

    source: UserPath
    conversion: Conversion
    vehicle: Vehicle
    recorder: RecorderSettings
    data: DataSettings


class AuditConfig(CommandConfig):
    name = "audit"

    seed: Seed
    data: DataSettings
    augment: AugmentSettings
    workers: Count | None
    model_path: UserPath | None
