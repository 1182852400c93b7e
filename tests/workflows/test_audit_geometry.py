import re

import pytest

from iliar.config.compose import compose
from iliar.config.data import AuditConfig
from iliar.workflows.audit import audit
from tests.own_recordings import converted, logged

GEOMETRY = re.compile("pitch|sign|scale|offset|delay|logged|do not turn")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return logged(tmp_path_factory.mktemp("audit") / "log", 700)


def geometry_findings(data):
    config = compose(AuditConfig, [f"data.root={data}", f"out={data}/audit", "workers=1"])
    return [finding for finding in audit(config) if GEOMETRY.search(finding.title)]


def test_true_geometry_passes_and_its_paths_are_shown(log, tmp_path):
    assert not geometry_findings(converted(log, tmp_path))
    page = (tmp_path / "audit/report.html").read_text()
    assert "the pictures show" in page and "green line" in page


def test_planted_errors_are_found_with_the_keys_that_mend_them(log, tmp_path):
    wrong = "camera.pitch_down_deg=14 vehicle.steering_ratio=12 vehicle.latency_s=0.1"
    data = converted(log, tmp_path, *wrong.split(), "conversion.steering_offset_rad=-0.2")
    keys = dict(each.remedy.split("`")[1].split("=") for each in geometry_findings(data))
    assert {key: float(value) for key, value in keys.items()} == {
        "camera.pitch_down_deg": pytest.approx(10, abs=0.6),
        "vehicle.steering_ratio": pytest.approx(17.3, rel=0.12),
        "vehicle.latency_s": pytest.approx(0.45, abs=0.06),
        "conversion.steering_offset_rad": pytest.approx(0, abs=0.04),
    }


def test_a_reversed_sign_is_caught_even_in_chunks_that_name_no_car(log, tmp_path):
    data = converted(log, tmp_path / "a", "conversion.steering_scale=-1")
    (finding,) = geometry_findings(data)
    assert finding.level == "bad" and "conversion.steering_scale=-1" in finding.remedy

    data = converted(log, tmp_path / "b", "conversion.steering_scale=-1")
    for sidecar in data.glob("*/*.json"):
        sidecar.unlink()
    assert [each.title for each in geometry_findings(data)] == [finding.title]


def test_the_real_road_fits_its_stated_geometry(real_data, tmp_path):
    keys = (
        "conversion.speed_mps=12.5 vehicle.wheelbase_m=2.85 vehicle.steering_ratio=14.8 "
        "camera.field_of_view_deg=17 camera.height_m=1.4 camera.pitch_down_deg=0.2"
    )
    assert not geometry_findings(converted((real_data / "road/drive.csv", keys.split()), tmp_path))
