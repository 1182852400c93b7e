import re
import shlex

from iliar.camera import jpeg
from iliar.config.compose import compose
from iliar.config.data import AuditConfig
from iliar.workflows.audit import audit
from tests.chunks import record, sample

BLACK = jpeg.encode(0 * jpeg.decode(sample(0).frames.left), 80)


def audited(tmp_path, *overrides):
    keys = [f"data.root={tmp_path / 'data'}", f"out={tmp_path}", "overwrite=true", "workers=1"]
    return {each.title: each for each in audit(compose(AuditConfig, [*keys, *overrides]))}


def test_clean_data_has_only_its_size_against_it(tmp_path):
    record(tmp_path / "data", [sample(n, cte_m=n % 2) for n in range(132)])
    assert list(audited(tmp_path)) == ["Little data"]


def test_a_camera_slower_than_its_logger_is_not_taken_for_a_second_copy(tmp_path):
    samples = [sample(n - (n % 20 == 1)) for n in range(132)]
    record(tmp_path / "data", samples)
    assert "Repeated frames" not in audited(tmp_path)
    record(tmp_path / "data/again", samples)
    assert "Repeated frames" in audited(tmp_path)


def test_planted_faults_are_found_and_the_remedy_works(tmp_path):
    samples = [sample(n, steering_rad=1 + n % 2) for n in range(120)]
    for n in range(20, 30):
        samples[n] = samples[n]._replace(frames=samples[n].frames._replace(left=BLACK))
    for n in range(50, 70):
        samples[n] = samples[n]._replace(
            frames=samples[n].frames._replace(right=samples[50].frames.right)
        )
    samples[90] = sample(90, steering_rad=float("nan"))
    times_s = [n / 20 + 3 * (n > 100) for n in range(120)]
    record(tmp_path / "data", samples, "<b>lap", times_s=times_s)

    findings = audited(tmp_path)
    assert findings.keys() == {
        "The left camera is black",
        "The right camera is frozen",
        "Few recoveries",
        "Damaged frames",
        "Little data",
        "The turns are mostly to the left",
        "Gaps in time",
    }
    assert "lap:51-69" in findings["The right camera is frozen"].remedy
    page = (tmp_path / "report.html").read_text()
    assert "<b>lap" not in page and "&lt;b&gt;lap/chunk_00000.bin frame 90" in page
    assert not re.search(r'(src|href)="(?!data:)', page)

    remedy = shlex.split(findings["The left camera is black"].remedy.split("`")[1])
    assert findings.keys() - audited(tmp_path, *remedy).keys() == {"The left camera is black"}


def test_data_with_no_valid_frame_still_gets_its_page(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "empty.bin").touch()
    assert audited(tmp_path)["Damaged frames"].level == "bad"
