import json
import subprocess
import sys
from pathlib import Path

import pytest

from iliar.workflows.evaluate import evaluate
from tests.driving import configured

ROOT = Path(__file__).parents[2]


def test_the_report_has_the_dashboard_and_says_that_the_delay_is_wrong(tmp_path, caplog):
    keys = "controller=stanley vehicle.latency_s=0.6 controller.latency_s=0.45 laps=0.2 report=true"
    evaluate(configured(f"{keys} out={tmp_path} workers=1"))
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["latency"]["delay_s"] == pytest.approx(0.6, abs=0.05)
    page = (tmp_path / "report.html").read_text()
    assert "The configured 0.45 s is wrong" in page and "is wrong" in caplog.text
    assert 'alt="Map, commands, speed and cross-track error"' in page


def test_the_pure_pursuit_study_runs_as_one_multirun(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (tmp_path / "benchmarks").symlink_to(ROOT / "benchmarks")
    sweep = "-m hydra.searchpath=[file://benchmarks/pursuit] experiment=no_lag,fix_1hz laps=0.3"
    command = [sys.executable, "-m", "iliar.evaluate", *sweep.split()]
    subprocess.run(
        [*command, "controller=pure_pursuit", "controller.min_lookahead_m=1.4"],
        cwd=tmp_path,
        check=True,
    )
    ideal, slow_fix = (
        json.loads((tmp_path / f"results/pursuit/experiment-{case}/metrics.json").read_text())
        for case in ("no_lag", "fix_1hz")
    )
    assert ideal["cte_rms_m"] < 0.05 and slow_fix["cte_rms_m"] > 0.3
