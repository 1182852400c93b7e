"""Where a command writes, without overwriting finished results unasked."""

import time
from pathlib import Path

from iliar import files
from iliar.config.schemas import CommandConfig
from iliar.errors import UserError


def output_folder(config: CommandConfig, default_parent: str, name: str, *results: str) -> Path:
    """`out`, unless it holds a match for a pattern in `results`; or else a new dated folder."""
    if config.out is None:
        return files.new_folder(Path(default_parent), f"{name}-{time.strftime('%Y%m%d-%H%M%S')}")
    refuse_overwriting(config, config.out, *results)
    config.out.mkdir(parents=True, exist_ok=True)
    return config.out


def refuse_overwriting(config: CommandConfig, folder: Path, *results: str) -> None:
    if folder.is_file():
        raise UserError(f"out={folder} is a file; name a folder.")
    found = next((path for pattern in results for path in folder.glob(pattern)), None)
    if found and not config.overwrite:
        raise UserError(f"{found} already exists; choose another out=, or add overwrite=true.")
