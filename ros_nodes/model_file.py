"""Where a node finds its model."""

from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes

from iliar.config.compose import Schema
from iliar.config.ros import changed, flat_values
from iliar.errors import UserError

from . import PACKAGE

KEY = "controller.model_path"


def with_model_found(config: Schema) -> Schema:
    """A relative path is looked for in the working folder, then in the package's share folder."""
    if (name := flat_values(config).get(KEY)) is None:
        return config
    folders = [Path.cwd()]
    if prefix := get_packages_with_prefixes().get(PACKAGE):
        folders.append(Path(prefix, "share", PACKAGE))
    places = list(dict.fromkeys(folder / name for folder in folders))
    for place in places:
        if place.exists():
            return changed(config, {KEY: str(place)})
    raise UserError(
        f"There is no model at {' or '.join(map(str, places))}; after `iliar collect` and "
        "`iliar train`, make one with `iliar export out=models filename=PilotNetResNet.onnx`, "
        "or name yours with onnx_filename:=PATH."
    )
