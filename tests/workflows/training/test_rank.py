import shutil
from pathlib import Path

import pytest

from iliar import files
from iliar.analysis.ranking import objective, run_scores
from iliar.config.compose import compose
from iliar.config.training import ExportConfig, RankConfig
from iliar.errors import UserError
from iliar.learning.run_folder import RunFolder, RunMetadata, SweepJob
from iliar.output_folder import OutputFolder
from iliar.workflows.export import export
from iliar.workflows.rank import rank

STORED_RUN = Path(__file__).parents[2] / "stored/run_v1"


def plant(recipe, seed, cte_m=None, *, mae=0.1, sweep="s", key=None, more=None, **drive):
    run = RunFolder(Path("runs", f"{key or recipe}-{seed}"))
    member = SweepJob(overrides=["data.root=d", f"model={recipe}", f"seed={seed}"])
    sweeps = {sweep: member} if sweep else {}
    run.write_metadata(RunMetadata(name=recipe, recipe_key=key or recipe, sweeps=sweeps))
    run.update_metadata(ended_s=member.joined_s)
    run.write_config({"data": {"split_seed": 0}})
    files.copy(RunFolder(STORED_RUN).best_checkpoint, run.best_checkpoint)
    metrics = {"val_loss": mae**2, "val_mae": mae, "val_r2": 0.9}
    if cte_m is not None:
        scores = {"departures": 0, "distance_m": 2000, "mean_speed_mps": 9, "finished": True}
        metrics |= {"drive": scores | {"cte_rms_m": cte_m} | drive, "drive_key": "same"}
    files.write_json(run.metrics, metrics | (more or {}))
    return run


def exported(caplog, *overrides):
    """What the command says."""
    caplog.clear()
    with caplog.at_level("INFO", "iliar"):
        assert export(compose(ExportConfig, ["overwrite=true", *overrides])).exists()
    return caplog.text


def ranked(*overrides):
    return rank(compose(RankConfig, overrides))


def order(ranking):
    (recipes,) = ranking.groups.values()
    return [recipe.label.removeprefix("model=") for recipe in recipes]


def replayed(key="same", **scores):
    return {"score": {"offset_rms_m": 0.3, "turn_gain": 0.9, **scores}, "drive_key": key}


def test_in_replay_failed_recoveries_come_before_interventions():
    lost = plant("lost", 0, more=replayed(interventions=2, failed_recoveries=1))
    cuts = plant("cuts_corners", 0, more=replayed(interventions=5, failed_recoveries=0))
    assert order(ranked()) == ["cuts_corners", "lost"]
    assert objective(run_scores(cuts.read_metrics())) < objective(run_scores(lost.read_metrics()))


def test_replays_that_were_stored_without_failed_recoveries_still_rank():
    run = plant("worse", 0, more=replayed(interventions=3))
    plant("better", 0, more=replayed(interventions=1))
    assert order(ranked()) == ["better", "worse"] and "better" in ranked().text()
    assert objective(run_scores(run.read_metrics())) == pytest.approx(30.3)


def test_finishing_comes_before_departures_before_cte_and_loss_decides_nothing():
    plant("stalls", 0, 0.01, mae=0.01, finished=False)
    plant("departs", 0, 0.1, mae=0.02, departures=1)
    plant("weaves", 0, 0.9, mae=0.03)
    plant("drives", 0, 0.2, mae=0.5)
    assert order(ranked()) == ["drives", "weaves", "departs", "stalls"]
    runs = sorted(
        Path("runs").iterdir(), key=lambda run: objective(run_scores(RunFolder(run).read_metrics()))
    )
    assert [run.name for run in runs] == ["drives-0", "weaves-0", "departs-0", "stalls-0"]


def test_equal_departures_leave_it_to_cte():
    plant("weaves", 0, 0.5, departures=1, distance_m=2000.4), plant("drives", 0, 0.2, departures=1)
    assert order(ranked()) == ["drives", "weaves"]


def test_one_lucky_seed_does_not_win():
    plant("lucky", 0, 0.05), plant("lucky", 1, 0.95)
    _, best, _ = (plant("steady", seed, cte_m) for seed, cte_m in enumerate([0.3, 0.1, 0.2]))
    ranking = ranked()
    assert ranking.winner == best.path
    assert "0.200 ± 0.100" in ranking.text()


def test_without_drives_the_order_is_by_mae_and_says_so():
    plant("worse", 0, mae=0.3), plant("better", 0, mae=0.2)
    ranking = ranked()
    assert order(ranking) == ["better", "worse"]
    assert "no closing drive" in ranking.text()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"cte_m": 0.1}, {"cte_m": 0.2, "more": {"drive_key": "other"}}),
        ({"cte_m": 0.1}, {}),
        ({"more": {"validation_fingerprint": "a"}}, {"more": {"validation_fingerprint": "b"}}),
    ],
)
@pytest.mark.parametrize("second_recipe", ["a", "b"])
def test_runs_that_were_scored_differently_have_no_one_winner(first, second, second_recipe):
    runs = plant("a", 0, **first), plant(second_recipe, 1, **second)
    ranking = ranked()
    assert ranking.winner is None
    assert set(ranking.best.values()) == {run.path for run in runs}
    with pytest.raises(UserError, match="scored differently"):
        export(compose(ExportConfig))


def test_one_closing_drive_compares_runs_on_different_data():
    plant("a", 0, 0.2, more={"validation_fingerprint": "a"})
    better = plant("b", 0, 0.1, more={"validation_fingerprint": "b"})
    assert ranked().winner == better.path


@pytest.mark.parametrize(
    ("file", "old", "new", "groups"),
    [
        ("config.yaml", "oversample: 1", "oversample: 2", 1),
        ("config.yaml", "split_seed: 0", "split_seed: 1", 2),
        ("config.yaml", "validation_share: 0.25", "validation_share: 0.5", 2),
        ("run.json", "ae0ed068", "other", 2),
    ],
)
def test_stored_runs_are_compared_if_their_data_and_split_agree(file, old, new, groups):
    shutil.copytree(STORED_RUN, "runs/a")
    changed = shutil.copytree(STORED_RUN, Path("runs/b")) / file
    assert old in changed.read_text()
    changed.write_text(changed.read_text().replace(old, new))
    assert len(ranked().groups) == groups


@pytest.mark.parametrize("bad", [{"beats_constant": False}, {"val_r2": -357}, {"val_r2": None}])
@pytest.mark.parametrize("cte_m", [None, 0.1])
def test_a_network_no_better_than_a_constant_never_wins(bad, cte_m):
    plant("constant", 0, cte_m, mae=0.01, more=bad)
    assert ranked().winner is None
    assert "no network steers better than a constant" in ranked().text()
    good = plant("good", 0, cte_m and 0.9, mae=0.5)
    assert ranked().winner == good.path


def test_export_passes_over_a_newer_network_that_is_no_better_than_a_constant(caplog):
    plant("constant", 0, sweep=None, more={"val_r2": -357})
    assert "This network steers no better" in exported(caplog)
    plant("good", 0, sweep=None)
    plant("newest", 0, more={"val_r2": -357})
    said = exported(caplog)
    assert "from runs/good-0/" in said and "Passing over runs/newest-0" in said
    assert "from runs/newest-0/" in exported(caplog, "run=runs/newest-0")


@pytest.mark.parametrize(
    ("run", "schema", "name"),
    [(rank, RankConfig, "ranking.json"), (export, ExportConfig, "model.onnx")],
)
def test_a_users_file_of_the_results_name_is_not_replaced(run, schema, name):
    plant("a", 0, 0.1)
    files.write_text(Path("mine", name), "mine")
    with pytest.raises(UserError, match="not written by iliar"):
        run(compose(schema, ["out=mine", "overwrite=true"]))
    assert Path("mine", name).read_text() == "mine"


def test_running_and_killed_runs_are_listed_and_never_win():
    running, killed = plant("a", 0, 0.1), plant("a", 1, 0.1)
    running.metrics.unlink(), killed.metrics.unlink()
    running.update_metadata(ended_s=None)
    with OutputFolder(running.path).locked():
        ranking = ranked()
    assert ranking.winner is None
    assert "runs/a-0 (data.root=d model=a) running" in ranking.text()
    assert "runs/a-1 (data.root=d model=a) stopped" in ranking.text()


def test_the_same_sweep_on_new_data_replaces_its_earlier_runs():
    plant("a", 0, 0.1, key="old")
    new, _ = plant("a", 0, 0.2, key="new"), plant("b", 0, 0.3)
    ranking = ranked()
    assert (order(ranking), ranking.winner) == (["a", "b"], new.path)
    assert "1 earlier run(s)" in ranking.text()
    assert order(ranked("sweep=all")) == ["defaults [old]", "defaults [new]", "defaults [b]"]


def test_the_newest_sweep_is_the_default():
    earlier, later = plant("a", 0, 0.1, sweep="earlier"), plant("b", 0, 0.2, sweep="later")
    assert (ranked().winner, ranked("sweep=earlier").winner) == (later.path, earlier.path)
    assert len(ranked("sweep=all").recipes) == 2
    with pytest.raises(UserError, match="choose from later, earlier, all"):
        ranked("sweep=other")


def test_a_damaged_run_is_named_and_the_rest_ranked(caplog):
    good, damaged = plant("a", 0, 0.2), plant("b", 0, 0.1)
    damaged.metadata.write_text("{")
    assert ranked().winner == good.path
    assert "runs/b-0/run.json is damaged" in caplog.text
