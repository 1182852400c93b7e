"""Recognising iliar's files by their content, where no record lists them.

That is so in a training run, whose files change while it goes on, and in a folder from iliar 0.1.
"""

import mmap
import os
import re
from pathlib import Path
from typing import NamedTuple


class Signature(NamedTuple):
    name: str  # a regular expression for the end of the path
    content: bytes  # and one that is found in the file
    companion: str = ""  # a file that must be iliar's too; it may use the groups of `name`


_CHUNK = r"(?:episode|converted)_\d+/(chunk_\d+)"
_TEXTURE = r"(?:asphalt|shoulder|verge|marking|palette)\.png"
_MESH = r"(?:tile_-?\d+_-?\d+|verge|shadows)\.obj"
# Either it has our entry, or it was cut short and lacks the end of a zip archive.
_CHECKPOINT = rb"(?s)\APK(?:.*?iliar|(?!.*PK\x05\x06))"

SIGNATURES = (
    Signature(r"run\.json", rb'\A\{\s*"format_version": \d+,\s*"name":'),
    Signature(r"config\.yaml", rb"(?m)^tracking:", "run.json"),
    Signature(r"history\.json", rb"\A\[\s*[{\]]", "run.json"),
    Signature(r"steering_histogram\.png", rb"Matplotlib", "run.json"),
    Signature(r"checkpoints/(?:best|last)\.ckpt", _CHECKPOINT, "../run.json"),
    Signature(r"metrics\.json", rb'"balanced_frames"|"controller_fallbacks"|"turn_gain"'),
    Signature(r"ranking\.json", rb'\A\{\s*"sweep":'),
    Signature(r"report\.html", rb"<title>iliar: "),
    Signature(r"drives/\d{2,4}\.npz", rb"predictions_m\.npy"),
    Signature(r"[^/]+\.onnx", rb"\x0a\x0diliar_version"),
    Signature(rf"{_CHUNK}\.json", rb'"deliberate_recoveries":'),
    Signature(rf"{_CHUNK}\.bin", rb"(?s)\A.{3}\0{5}", r"\1.json"),
    Signature(r"[^/]+\.sdf", rb'<model name="circuit">\s*<static>true</static>\s*<link name="gr'),
    Signature(rf"([^/]+)_meshes/{_TEXTURE}", rb"\A\x89PNG", r"../\1.sdf"),
    Signature(rf"([^/]+)_meshes/{_MESH}", rb"\Amtllib paint\.mtl", r"../\1.sdf"),
    Signature(r"([^/]+)_meshes/paint\.mtl", rb"\Anewmtl asphalt", r"../\1.sdf"),
    # What the steps of a DAgger round keep for themselves: indexes, records and locks.
    Signature(r"round_\d\d/data/dataset_index\.csv", rb'\A"file","position","offset"'),
    Signature(r"round_\d\d/\w+/\.[\w.]+\.json", rb'"csv_crc32":|"iliar_files":'),
    Signature(r"round_\d\d/\w+/\.[\w.]+\.lock", rb"\A\Z"),
)


def iliar_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if has_iliar_content(path)]


def has_iliar_name(path: Path) -> bool:
    return _find(path) is not None


def has_iliar_content(path: Path) -> bool:
    if not (found := _find(path)) or path.is_symlink() or not path.is_file():
        return False
    signature, match = found
    if signature.companion:
        companion = Path(os.path.normpath(path.parent / match.expand(signature.companion)))
        if not has_iliar_content(companion):
            return False
    if path.stat().st_size == 0:
        return re.search(signature.content, b"") is not None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return re.search(signature.content, content) is not None


def _find(path: Path) -> tuple[Signature, re.Match[str]] | None:
    for signature in SIGNATURES:
        if match := re.search(rf"(?:^|/){signature.name}\Z", path.as_posix()):
            return signature, match
    return None
