from types import SimpleNamespace

import numpy as np
import pytest

from iliar.errors import UserError
from iliar.road.circuits import load_circuit, load_circuits

ANGLES_RAD = np.linspace(0, 2 * np.pi, 40, endpoint=False)
POINTS = [(f"{90 * np.cos(a):.3f}", f"{50 * np.sin(a):.3f}", "3.5", "4.25") for a in ANGLES_RAD]
HEADER = ("x_m", "y_m", "w_tr_right_m", "w_tr_left_m")


def table(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def numbers(header, *columns):
    values = np.column_stack(np.broadcast_arrays(*columns[0].T, *columns[1:]))
    return f"{header}\n" + table([f"{value:.8f}" for value in row] for row in values)


def oval(angles_rad):
    return np.c_[90 * np.cos(angles_rad), 50 * np.sin(angles_rad)]


OVAL, XY = oval(ANGLES_RAD), [row[:2] for row in POINTS]
OVAL_LENGTH_M = 448.97
HEADINGS_RAD = np.arctan2(50 * np.cos(ANGLES_RAD), -90 * np.sin(ANGLES_RAD))
JITTER_M = np.random.default_rng(0).normal(0, 0.02, (20, 2))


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


@pytest.mark.parametrize(
    ("text", "width_m"),
    [
        (numbers("", OVAL), 10),
        (numbers("x,y,trackwidth", OVAL, 4), 4),
        (numbers("x,y,half_width", OVAL, 2), 4),
        (numbers("x_m,y_m,d_left,d_right", OVAL, 1, 3), 4),
        (numbers("posY [ft],posX [ft],Road width (cm)", OVAL[:, ::-1] / 0.3048, 400), 4),
        (numbers("x (millimetres),y (millimetres)", OVAL * 1000), 10),
        (numbers("x,y,width\nmm,mm,mm", OVAL * 1000, 4000), 4),
        (numbers("x_m,y_m,width_m\nm,m,m", OVAL, 4), 4),
        (numbers("easting,northing,elevation,speed", OVAL + 5e6, 32, 8), 10),
        (numbers("# x_m,y_m,psi_rad,kappa_radpm,vx_mps", OVAL, 1, 1, 1), 10),
        (numbers("x,y,z,unused", OVAL, 1, 1), 10),
        (numbers("0,1", OVAL), 10),
        (numbers(",0,1", np.arange(40)[:, None], *OVAL.T), 10),
        (numbers("Longitude (°),Latitude (°)", OVAL / [74_625, 111_190] + [11.5, 48]), 10),
        (numbers("x,y", np.r_[OVAL[0] + JITTER_M, OVAL]), 10),
        (numbers("x,y", np.r_[OVAL[:9], OVAL[9] + JITTER_M, OVAL[10:], OVAL[0] + JITTER_M]), 10),
        (numbers("x,y", oval(np.arange(44) * 0.155)), 10),
        (numbers("x,y", oval(np.arange(3000) * 0.005)), 10),
    ],
    ids=lambda value: str(value).split("\n")[0],
)
def test_columns_are_found_by_name_and_a_drive_becomes_one_lap(tmp_path, text, width_m):
    road = read(tmp_path, text)
    assert road.closed and road.length_m == pytest.approx(OVAL_LENGTH_M, rel=5e-4)
    assert road.points.left_width_m + road.points.right_width_m == pytest.approx(width_m)
    assert road.min_radius_m == pytest.approx(50**2 / 90, rel=0.1)


def test_a_lap_that_ends_beside_its_start_closes_without_a_kink(tmp_path):
    angles_rad = np.arange(1400) * 0.005
    road = read(tmp_path, numbers("x,y", oval(angles_rad) * (1 + angles_rad[:, None] / 600)))
    assert road.closed and road.min_radius_m > 20


def test_a_road_that_passes_its_start_and_then_leaves_stays_open(tmp_path):
    away = np.c_[np.full(8, 90), 10 * np.arange(8)]
    road = read(tmp_path, numbers("x,y", np.r_[OVAL, away]))
    assert not road.closed and road.length_m == pytest.approx(OVAL_LENGTH_M + 70, rel=0.005)


def test_one_line_says_what_was_understood(tmp_path, caplog):
    caplog.set_level("INFO", "iliar")
    read(tmp_path, numbers("x,y,width", OVAL, 4))
    read(tmp_path, numbers("x,y,speed", OVAL, 4))
    assert "closed, 449 m, 4.0 m wide, from columns x, y, width." in caplog.messages[0]
    assert "(not speed); that width is only the default" in caplog.messages[1]


def test_a_road_narrower_than_the_car_is_refused(tmp_path):
    (tmp_path / "narrow.csv").write_text(numbers("x,y,width", OVAL, 1))
    assert load_circuit(str(tmp_path / "narrow.csv"), SimpleNamespace(track_m=0.16, scale=1)).closed
    with pytest.raises(UserError, match=r"narrows to 1\.00 m, and the car is 1\.64 m wide"):
        load_circuit(str(tmp_path / "narrow.csv"), SimpleNamespace(track_m=1.64, scale=1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        (table(row[:3] for row in POINTS), "3 unnamed columns"),
        (table(POINTS).replace(".", ","), "unnamed columns"),
        (table([*POINTS[:3], ("1", "oops", "3", "4"), *POINTS[3:]]), "line 4, column 2"),
        (table([*POINTS, ("1,234", "2", "3", "4")], ";"), "one decimal mark"),
        (table([*POINTS[:3], ("#REF!", "2", "3", "4"), *POINTS[3:]]), "line 4, column 1"),
        (table([("#DIV/0!", "0"), *XY]), "line 1, column 1"),
        (table([("x_pixels", "y_pixels"), *XY]), "in pixels"),
        (numbers("", 48 + OVAL / 1e5), "may be in degrees"),
        (numbers("x,y,z,w", OVAL, 0.7, 0.7), "quaternion"),
        (numbers("x,y,Breite", OVAL, 4), "'Breite' is not understood.*width_m.*unused"),
        (numbers("a,b,c,d", OVAL, 2, 2), "no column x_m; it has 'a', 'b'"),
        (numbers("x,y,width_furlongs", OVAL, 4), "'width_furlongs' is not understood"),
        (numbers("x,y,width_left", OVAL, 4), "no column width_right_m"),
        (numbers("x,y,x_m", OVAL, 4), "several columns"),
        (numbers("", OVAL, HEADINGS_RAD % (2 * np.pi) + 0.01, 2), "do not look like"),
        (numbers("", OVAL, 32, 8), "do not look like"),
        ("0,1\n50,1\n90,20\n", "values or the columns' numbers"),
        (table(POINTS).replace("3.5", "-3.5"), "positive widths"),
        (table(POINTS).encode("utf-16-le").decode("latin-1"), "not UTF-8"),
    ],
    ids=lambda value: value[:24],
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
    small = load_circuits(
        str(real_data / "deepracer/circuits"), SimpleNamespace(track_m=0.16, scale=1)
    )
    assert [road.closed and 23 < road.length_m < 42 for road in small] == [True] * 3
