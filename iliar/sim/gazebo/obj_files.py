"""Surfaces as Wavefront meshes with their textures, cut into tiles that a camera can skip."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from iliar.sim.gazebo.meshes import Surface, normals
from iliar.sim.scene import Scene

GRAIN = {"asphalt": 0.05, "shoulder": 0.1, "verge": 0.12, "marking": 0.02}
GRAIN_TEXELS = 256
GRAIN_REPEAT_M = 24.0
PALETTE = "palette"
SKY_LIGHT = 1.8


def write_meshes(
    folder: Path, surfaces: Sequence[Surface], scene: Scene, seed: int, tile_m: float, scale: float
) -> list[Path]:
    """The surfaces are at full size, and are written shrunk by `scale`."""
    folder.mkdir(parents=True, exist_ok=True)
    colours = np.vstack([each.paint for each in surfaces if not isinstance(each.paint, str)])
    palette = {tuple(colour): n for n, colour in enumerate(np.unique(colours, axis=0).tolist())}
    side = math.isqrt(len(palette)) + 1
    textures = _grained(scene, seed)
    textures[PALETTE] = np.resize(np.array(list(palette)), (side, side, 3))
    for name, rgb in textures.items():
        bgr = np.clip(rgb[::-1, :, ::-1] * 255 * scene.light, 0, 255).round().astype(np.uint8)
        (folder / f"{name}.png").write_bytes(cv2.imencode(".png", bgr)[1].tobytes())
    (folder / "paint.mtl").write_text(
        "".join(f"newmtl {name}\nKd 1 1 1\nKs 0 0 0\nmap_Kd {name}.png\n" for name in textures)
    )

    tiles: dict[str, dict[str, list[np.ndarray]]] = {}
    for triangles_m, paint in surfaces:
        if isinstance(paint, str):
            material, uv = paint, triangles_m[..., :2] / GRAIN_REPEAT_M
        else:
            row, column = np.divmod([palette[tuple(colour)] for colour in paint.tolist()], side)
            material, uv = PALETTE, np.repeat((np.c_[column, row][:, None] + 0.5) / side, 3, axis=1)
        corners = _corners(scale * triangles_m, uv)
        cells = (triangles_m[..., :2].mean(axis=1) // tile_m).astype(int)
        for cell in np.unique(cells, axis=0):
            name = "verge" if material == "verge" else f"tile_{cell[0]}_{cell[1]}"
            in_cell = corners[(cells == cell).all(axis=1)]
            tiles.setdefault(name, {}).setdefault(material, []).append(in_cell)
    for name, parts in tiles.items():
        _write_obj(folder / f"{name}.obj", parts)
    return [folder / f"{name}.obj" for name in tiles]


def write_plain_mesh(path: Path, triangles_m: np.ndarray) -> None:
    """One more in a folder of `write_meshes`. The SDF replaces its material."""
    _write_obj(path, {PALETTE: [_corners(triangles_m, triangles_m[..., :2])]})


def _write_obj(path: Path, parts: dict[str, list[np.ndarray]]) -> None:
    groups = (f"o {name}\nusemtl {name}\n{_faces(np.vstack(parts[name]))}" for name in parts)
    path.write_text("".join(["mtllib paint.mtl\n", *groups]))


def _grained(scene: Scene, seed: int) -> dict[str, np.ndarray]:
    white = np.random.default_rng(seed).standard_normal((GRAIN_TEXELS, GRAIN_TEXELS))
    noise = sum(size * gaussian_filter(white, size, mode="wrap") for size in (0.7, 3, 12))
    noise = scene.grain * ((noise - np.mean(noise)) / np.std(noise))[..., None]
    return {name: getattr(scene, name) * (1 + share * noise) for name, share in GRAIN.items()}


def _corners(triangles_m: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """(N, 3, 8): the position, place in the texture and normal of each corner."""
    # Normals that lean upwards stand in for light from the sky: no side is left black.
    lit = normals(triangles_m) + np.array([0, 0, SKY_LIGHT])
    lit /= np.linalg.norm(lit, axis=1, keepdims=True)
    return np.dstack([triangles_m, uv, np.repeat(lit[:, None], 3, axis=1)])


def _faces(corners: np.ndarray) -> str:
    corner = "v %.4f %.4f %.4f\nvt %.5f %.5f\nvn %.3f %.3f %.3f\n"
    face = corner * 3 + "f -3/-3/-3 -2/-2/-2 -1/-1/-1\n"
    return face * len(corners) % tuple(corners.ravel().tolist())
