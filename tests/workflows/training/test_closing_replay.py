from pathlib import Path

from iliar.config.compose import compose
from iliar.config.score import ScoreConfig
from iliar.config.training import RankConfig
from iliar.control.policy import Policy
from iliar.workflows.rank import rank
from iliar.workflows.score import score
from iliar.workflows.train import train
from tests.own_recordings import converted, logged
from tests.training import tiny_config


def test_a_converted_log_teaches_a_path_and_is_judged_on_what_was_held_out():
    data = converted(logged(Path("log"), 300, keyboard=True), Path("data"))
    keys = "trainer.max_epochs=1 tracking.enabled=false data.validation_recordings=[200-299]"
    run = train(tiny_config(data, keys))
    metrics = run.read_metrics()
    assert Policy(run.model).predicts_path and "drive" not in metrics
    assert metrics["score"]["frames"] == metrics["validation_frames"] == 100
    assert 4 < metrics["score"]["elapsed_s"] < 5
    assert "<title>iliar: Score" in (run.drive / "report.html").read_text()

    (group,) = rank(compose(RankConfig, ["sweep=all"])).groups.values()
    assert group[0].means()["interventions"] == metrics["score"]["interventions"]
    whole = score(compose(ScoreConfig, [f"model_path={run.path}", "report=false"]))
    assert (whole["frames"], whole["unseen"]["frames"]) == (300, 100 + 20)  # with the gap

    written = run.metrics.stat().st_mtime_ns
    assert train(tiny_config(data, keys)).metrics.stat().st_mtime_ns == written
    train(tiny_config(data, f'{keys} closing_drive.overrides=["controller.follow_path=false"]'))
    assert run.read_metrics()["drive_key"] != metrics["drive_key"]
    assert (run.path / "earlier_drive/report.html").exists()
