"""Someone else's world as it is, with our car and the systems that run it added."""

import logging
import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from iliar import files
from iliar.errors import UserError
from iliar.sim.gazebo import resources
from iliar.sim.gazebo.plugins import OUR_SYSTEMS
from iliar.sim.gazebo.sdf import CAR_NAME, CLASSIC_MATERIALS, GZ_NAMESPACE, WORLD_NAME

# They say how to run a world, and iliar keeps the time and the window.
REPLACED_TAGS = ("physics", "gui", "gz:policies", "road")
TEXTURE_TAGS = ("texture/diffuse", "texture/normal", "skin/filename", "animation/filename")

log = logging.getLogger(__name__)


def write_given_world(
    source: Path, installed: Collection[str], path: Path, extras: Sequence[str] = ()
) -> None:
    """Copies of the SDF files that `source` includes go beside `path`. Meshes stay where they are.

    `installed` names Gazebo's systems, as `physics`. `extras` are more children of the `<world>`.
    """
    root = resources.read_xml(source)
    if len(worlds := root.findall("world")) != 1:
        raise UserError(f"{source} has {len(worlds)} <world> elements; give a file with one.")
    (world,) = worlds
    world[:] = [
        child
        for child in world
        if child.tag not in REPLACED_TAGS
        and not (child.tag == "plugin" and _system(child) in OUR_SYSTEMS)
    ]
    copier = _Copier(path.parent, installed)
    copier.localise(root, (source,))
    if copier.left_out:
        _tell_left_out(source.name, ", ".join(sorted(copier.left_out)))
    for model in world.iterfind(f"model[@name='{CAR_NAME}']"):
        model.set("name", f"their_{CAR_NAME}")
    for name in world.iterfind(f"include/name[.='{CAR_NAME}']"):
        name.text = f"their_{CAR_NAME}"
    world.set("name", WORLD_NAME)
    world.extend(resources.parse_xml(f"<world>{''.join(extras)}</world>".encode()))
    root.set("xmlns:gz", GZ_NAMESPACE)
    _write(root, path)


class _Copier:
    def __init__(self, folder: Path, installed: Collection[str]) -> None:
        self._folder, self._installed = folder, installed
        self._copies: dict[Path, Path] = {}
        self._checked: set[Path] = set()
        self.left_out: set[str] = set()

    def localise(self, root: Element, chain: tuple[Path, ...]) -> None:
        """Give every file its full path. `chain` is the files that led here, and then this one."""
        for parent in list(root.iter()):
            for plugin in parent.findall("plugin"):
                if _system(plugin) not in self._installed:
                    self.left_out.add(plugin.get("filename", "one with no filename"))
                    parent.remove(plugin)
        for uri in root.iterfind(".//material/script/uri"):
            uri.text = CLASSIC_MATERIALS
        for uri in root.iterfind(".//include/uri"):
            model = resources.model_file(resources.find(uri.text or "", chain[-1]))
            uri.text = str(self._copy(model.resolve(), chain))
        maps = [each for each in root.iterfind(".//pbr/*/*") if each.tag.endswith("_map")]
        named = [each for tags in TEXTURE_TAGS for each in root.iterfind(f".//{tags}")]
        for element in (*root.iterfind(".//geometry/*/uri"), *maps, *named):
            if (element.text or "").strip():
                element.text = str(file := resources.find(element.text or "", chain[-1]))
                if file not in self._checked:
                    resources.check_textures(file)
                    self._checked.add(file)

    def _copy(self, model: Path, chain: tuple[Path, ...]) -> Path:
        if model in chain:
            raise UserError(f"{model} includes itself; remove that <include>.")
        if model not in self._copies:
            root = resources.read_xml(model)
            self.localise(root, (*chain, model))
            self._copies[model] = self._folder / f"included_{len(self._copies)}.sdf"
            _write(root, self._copies[model])
        return self._copies[model]


def _system(plugin: Element) -> str | None:
    """`physics` for each of the names that Gazebo's physics system has had."""
    pattern = r"(?:lib)?(?:gz-sim|ignition-gazebo)\d*-([\w-]+)-system(?:\.so)?"
    match = re.fullmatch(pattern, plugin.get("filename", ""))
    return match[1] if match else None


@cache  # a command may start many servers
def _tell_left_out(world: str, plugins: str) -> None:
    log.warning("Plugins of %s that are not installed are left out: %s.", world, plugins)


def _write(root: Element, path: Path) -> None:
    files.write_bytes(path, ElementTree.tostring(root, "utf-8", xml_declaration=True))
