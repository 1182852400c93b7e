import sys

import pytest

from benchmarks.speed import bench as benches
from benchmarks.speed.bench import Bench, Failed, Side, Skipped
from benchmarks.speed.rows import Row
from benchmarks.speed.stages import STAGES


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, None)


def test_a_ratio_above_one_means_better_in_any_unit():
    assert Row("", "ms", Side(1), "", Side(4), 3).verdict() == "≥ 3×: met"
    assert Row("", "samples/s", Side(1), "", Side(4), 3).verdict() == "≥ 3×: MISSED"
    assert Row("", "s", Side(1.2), target=1).verdict() == "≤ 1: MISSED"
    assert Row("", "× real time", Side(50), target=40).verdict() == "≥ 40: met"


def test_a_command_that_fails_gives_no_figure(bench):
    with pytest.raises(Failed, match="planted"):
        bench.run(sys.executable, "-c", "raise SystemExit('planted')")


def test_a_command_is_stopped_when_asked(bench):
    forever = (sys.executable, "-c", "import signal; signal.pause()")
    assert bench.run(*forever, stop=lambda seconds: seconds > 0.1).value > 0.1


@pytest.mark.parametrize(
    ("stage", "remedy"),
    [("mpc", "make bench"), ("inference", "PYTHON312")],
)
def test_a_stage_that_cannot_run_names_the_remedy(bench, monkeypatch, stage, remedy):
    monkeypatch.setattr(benches, "PROJECT", bench.folder)
    with pytest.raises(Skipped, match=remedy):
        next(STAGES[stage](bench))
