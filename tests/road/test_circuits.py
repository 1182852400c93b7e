import numpy as np
import pytest

from iliar.errors import UserError
from iliar.road.circuits import load_circuit, load_circuits

ANGLES_RAD = np.linspace(0, 2 * np.pi, 40, endpoint=False)
POINTS = [(f"{90 * np.cos(a):.3f}", f"{50 * np.sin(a):.3f}", "3.5", "4.25") for a in ANGLES_RAD]
HEADER = ("x_m", "y_m", "w_tr_right_m", "w_tr_left_m")


def table(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def read(tmp_path, text, name="track.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return load_circuit(str(tmp_path / name))


def test_bundled_circuits_get_harder():
    roads = load_circuits(["circuit1", "circuit2.sdf", "circuit3"])
    assert all(road.closed for road in roads)
    assert roads[0].min_radius_m > roads[1].min_radius_m > roads[2].min_radius_m > 7


def test_generated_circuits_have_what_real_ones_have():
    roads = load_circuits("random:0-59")
    widths_m = np.concatenate([r.points.left_width_m + r.points.right_width_m for r in roads])
    assert 7 - 1e-6 <= widths_m.min() < 8 and 20 < widths_m.max() <= 25 + 1e-6
    assert 6.8 < min(road.min_radius_m for road in roads) < 9
    turns = {round(np.diff(road.points.heading_rad[[0, -1]])[0] / (2 * np.pi)) for road in roads}
    assert turns == {-1, 0, 1}  # both ways round, and figures of eight
    straights_m = [
        np.diff(r.stations_m[np.abs(r.points.curvature_per_m) > 1e-3]).max() for r in roads
    ]
    assert max(straights_m) > 500
    assert np.array_equal(load_circuit("random:7").xy_m, roads[7].xy_m)


@pytest.mark.parametrize(
    "text",
    [
        "# " + table([HEADER, *POINTS]),
        "\ufeff" + table([HEADER, *POINTS]).replace("\n", "\r\n"),
        table([HEADER, *POINTS], ";").replace(".", ","),
        table([[f'"{cell}"' for cell in row] for row in POINTS]).replace(".", ","),
        table(POINTS, "\t"),
        "Title\n" + table(("", *row[:2], "", *row[2:]) for row in [HEADER, *POINTS]),
        table(POINTS, ", "),
        table(POINTS, "   "),
        "My circuit, surveyed 2026\n\n" + table([HEADER, *POINTS[:9], [""] * 4, *POINTS[9:]]),
        table([*POINTS[:5], POINTS[4], *POINTS[5:], POINTS[0]]),
        table([("id", "Left width", "Right width", "Y (m)", "X (m)")])
        + table([(str(i), *row[::-1]) for i, row in enumerate(POINTS)]),
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    road = read(tmp_path, text)
    assert road.closed
    assert np.array_equal(road.xy_m, read(tmp_path, table(POINTS)).xy_m)
    assert road.xy_m[0] == pytest.approx([90, 0])
    assert (road.points.right_width_m[5], road.points.left_width_m[5]) == (3.5, 4.25)


def test_without_widths_the_road_is_the_standard_one(tmp_path):
    assert read(tmp_path, table(row[:2] for row in POINTS)).points.left_width_m[0] == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        (table(row[:3] for row in POINTS), "3 unnamed columns"),
        (table(POINTS).replace(".", ","), "unnamed columns"),
        (table([*POINTS[:3], ("1", "oops", "3", "4"), *POINTS[3:]]), "line 4, column 2"),
        (table([*POINTS, ("1,234", "2", "3", "4")], ";"), "one decimal mark"),
        (table([*POINTS[:3], ("#REF!", "2", "3", "4"), *POINTS[3:]]), "line 4, column 1"),
        ("lat,lon\n48.1,11.5\n48.2,11.6\n", "not in metres"),
        (table(POINTS).replace("3.5", "-3.5"), "positive widths"),
        (table(POINTS).encode("utf-16-le").decode("latin-1"), "not UTF-8"),
    ],
)
def test_an_ambiguous_csv_is_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, text)


def test_sdf_road(tmp_path):
    points = "".join(f"<point>{x} {y} 0</point>" for x, y, *_ in [*POINTS, POINTS[0]])
    world = f"<sdf><world><road name='r'><width>8</width>{points}</road></world></sdf>"
    road = read(tmp_path, world, "track.sdf")
    assert road.points.left_width_m[0] == 4
    assert road.length_m == pytest.approx(read(tmp_path, table(POINTS)).length_m, abs=0.01)
    assert len(load_circuits(str(tmp_path))) == 2
    for broken, cause in ((world[:-9], "not valid XML"), ("<sdf/>", "0 <road> elements")):
        with pytest.raises(UserError, match=cause):
            read(tmp_path, broken, "track.sdf")


def test_an_unknown_circuit_names_the_choices():
    with pytest.raises(UserError, match="circuit1, circuit2, circuit3"):
        load_circuits("circuit4")


def test_real_circuits_load(real_data):
    roads = load_circuits(str(real_data / "circuits"))
    assert len(roads) == 15 and all(road.closed for road in roads)
    assert sum(road.length_m for road in roads) == pytest.approx(70_570, rel=0.002)
