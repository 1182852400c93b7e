"""The models of a user's own world, to stand beside the road that is built from it."""

import logging
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from iliar.errors import UserError
from iliar.sim.gazebo.sdf import CAR_NAME, CLASSIC_MATERIALS, WORLD_NAME
from iliar.tables import to_number

# What we build ourselves. A plane would be a second ground, and hide the road.
REPLACED = {WORLD_NAME, CAR_NAME, "sun", "ground_plane"}
ACTIVE_TAGS = {"plugin", "sensor"}

log = logging.getLogger(__name__)


def own_models(source: Path, shift_m: np.ndarray) -> list[Element]:
    """Only what is written out in the file, with local meshes: nothing is downloaded or run."""
    kept, left_out = [], []
    root = ElementTree.parse(source)
    for model in (*root.iterfind("world/model"), *root.iterfind("world/include")):
        name = model.get("name") or model.findtext("uri", "").strip()
        if name.rpartition("/")[2].lower().replace(" ", "_") in REPLACED:
            continue
        if model.find(".//geometry/plane") is not None:
            continue
        for parent in list(model.iter()):
            parent[:] = [child for child in parent if child.tag not in ACTIVE_TAGS]
        if list(model.iter("include")) or not _pin_files(model, source.parent):
            left_out.append(name)
            continue
        if shift_m.any():
            _shift(model, shift_m, source)
        kept.append(model)
    if left_out:
        log.warning(
            "Left out of %s: %s. Write a model out in the world, with its meshes as local files.",
            source.name,
            ", ".join(left_out),
        )
    return kept


def _pin_files(model: Element, folder: Path) -> bool:
    """Make the paths of meshes and textures absolute. False if one is not a local file."""
    scripts = model.findall(".//material/script/uri")
    for element in model.iter():
        if element in scripts:
            element.text = CLASSIC_MATERIALS
        elif element.tag == "uri" or element.tag.endswith("_map"):
            path = folder / (element.text or "").strip().removeprefix("file://")
            if not path.is_file():
                return False
            element.text = str(path)
    return True


def _shift(model: Element, shift_m: np.ndarray, source: Path) -> None:
    if (pose := model.find("pose")) is None:
        pose = ElementTree.SubElement(model, "pose")
    if pose.get("relative_to"):
        return
    words = (pose.text or "0 0 0 0 0 0").split()
    xy_m = [number for number in map(to_number, words[:2]) if number is not None]
    if len(xy_m) != 2:
        raise UserError(f"{source}: a <pose> holds {' '.join(words)[:40]!r}; give six numbers.")
    pose.text = " ".join([*map(str, (xy_m + shift_m).tolist()), *words[2:]])
