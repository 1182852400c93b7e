"""Finds the files that an SDF world needs, as Gazebo would, but never on the internet."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from iliar.errors import UserError

PATH_VARIABLE = "GZ_SIM_RESOURCE_PATH"
LIMIT_MB = 512


def parse_xml(text: bytes) -> Element:
    """Without namespaces, because Gazebo takes `gz:` whether or not a file declares it."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(text, True)
    return builder.close()


def read_xml(path: Path) -> Element:
    try:
        return parse_xml(_read(path).lstrip())
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UserError(f"{path} is not valid XML ({error}); correct it there.") from error


def find(uri: str, named_in: Path) -> Path:
    scheme, _, name = uri.strip().rpartition("://")
    if scheme not in ("", "file", "model", "package"):
        raise UserError(
            f"{named_in} needs {uri.strip()}, and iliar downloads nothing; save it in a folder in "
            f"{PATH_VARIABLE}, and name it as model://NAME."
        )
    for folder in (named_in.parent, *_search_path()):
        if name and (folder / name).exists():
            return (folder / name).absolute()
    raise UserError(
        f"{named_in} needs {uri.strip()}, which is missing; add the folder that holds "
        f"{name.split('/')[0] or name} to {PATH_VARIABLE}, or restore the file."
    )


def model_file(model: Path) -> Path:
    """The SDF file of a model's folder. If it has several, the one for the newest SDF version."""
    if not model.is_dir():
        return model
    config = model / "model.config"
    listed = read_xml(config).findall("sdf") if config.is_file() else []
    listed.sort(key=lambda each: [int(n) for n in re.findall(r"\d+", each.get("version", ""))])
    return find((listed[-1].text or "") if listed else "model.sdf", config)


def check_textures(mesh: Path) -> None:
    """Gazebo would draw a surface without its texture and carry on."""
    folders = (mesh.parent, mesh.parent.parent / "materials/textures", *_search_path())
    for name in _textures(mesh):
        if not any((folder / name).is_file() for folder in folders):
            raise UserError(f"{mesh} needs {name}, which is missing; restore it beside the mesh.")


def _textures(mesh: Path) -> list[str]:
    match mesh.suffix.lower():
        case ".dae":
            images = read_xml(mesh).iterfind("library_images/image/init_from")
            uris = ["".join(image.itertext()).strip() for image in images]
            return [unquote(uri).removeprefix("file://") for uri in uris]
        case ".obj":
            libraries = [find(name, mesh) for name in _values(mesh, rb"mtllib")]
            maps = [value for each in libraries for value in _values(each, rb"map_K\w")]
            return [value.split()[-1] if value.startswith("-") else value for value in maps]
        case ".gltf":
            try:
                content = json.loads(_read(mesh))
                parts = [*content.get("images", []), *content.get("buffers", [])]
                uris = [part.get("uri", "data:") for part in parts]
            except (ValueError, AttributeError, TypeError) as error:
                raise UserError(f"{mesh} is not valid glTF ({error}); export it again.") from error
            return [unquote(uri) for uri in uris if not uri.startswith("data:")]
    return []


def _values(path: Path, keyword: bytes) -> list[str]:
    lines = re.findall(rb"^[ \t]*" + keyword + rb"[ \t]+(\S.*)", _read(path), re.MULTILINE)
    return [os.fsdecode(line.strip()) for line in lines]


def _read(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > LIMIT_MB * 2**20:
        raise UserError(f"{path} is not a file of at most {LIMIT_MB} MB; check the name.")
    return path.read_bytes()


def _search_path() -> list[Path]:
    folders = os.environ.get(PATH_VARIABLE, "").split(os.pathsep)
    return [Path(os.path.expanduser(folder)) for folder in folders if folder]
