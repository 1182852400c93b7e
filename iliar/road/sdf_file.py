"""The `<road>` of an SDF world."""

from pathlib import Path
from xml.etree import ElementTree

from iliar.errors import UserError
from iliar.road.fit import fit_road
from iliar.road.path import STANDARD_WIDTH_M, Road
from iliar.tables import to_number

LIMIT_MB = 32


def read_sdf_road(path: Path, default_width_m: float = STANDARD_WIDTH_M) -> tuple[Road, str]:
    """The road, and what it was read from."""
    if path.stat().st_size > LIMIT_MB * 2**20:
        raise UserError(f"{path} is over the limit of {LIMIT_MB} MB; keep only its <road>.")
    try:
        roads = list(ElementTree.parse(path).iter("road"))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path} is not valid XML ({error}); correct it there.") from error
    if len(roads) != 1:
        raise UserError(
            f"{path} has {len(roads)} <road> elements; give it exactly one, "
            "with a <width> and <point> children."
        )
    width = roads[0].find("width")
    width_m = default_width_m if width is None else _numbers(path, width, (1,), "metres")[0]
    xy_m = [_numbers(path, point, (2, 3), "'x y z'")[:2] for point in roads[0].findall("point")]
    road = fit_road(xy_m, width_m / 2, width_m / 2, path.stem)
    road.source = path.resolve()
    return road, "from its <road>" + ("; that width is only the default" if width is None else "")


def _numbers(
    path: Path, element: ElementTree.Element, counts: tuple[int, ...], expected: str
) -> list[float]:
    words = (element.text or "").split()
    numbers = [number for number in map(to_number, words) if number is not None]
    if len(numbers) != len(words) or len(numbers) not in counts:
        raise UserError(
            f"{path}: <{element.tag}> holds {' '.join(words)[:40]!r}; give numbers, as {expected}."
        )
    return numbers
