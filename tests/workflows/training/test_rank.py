from pathlib import Path

import pytest

from iliar import files
from iliar.config.compose import compose
from iliar.config.training import RankConfig
from iliar.errors import UserError
from iliar.learning.run_folder import About, Membership, RunFolder
from iliar.workflows.rank import rank


def plant(recipe, seed, cte_m=None, *, mae=0.1, sweep="s", key=None, **drive):
    run = RunFolder(Path("runs", f"{key or recipe}-{seed}"))
    member = Membership(overrides=["data.root=d", f"model={recipe}", f"seed={seed}"])
    run.write_about(About(name=recipe, recipe_key=key or recipe, sweeps={sweep: member}))
    metrics = {"val_loss": mae**2, "val_mae": mae}
    if cte_m is not None:
        scores = {"departures": 0, "distance_m": 2000, "mean_speed_mps": 9, "finished": True}
        metrics |= {"drive": scores | {"cte_rms_m": cte_m} | drive, "drive_key": "same"}
    files.write_json(run.metrics, metrics)
    return run


def ranked(*overrides):
    return rank(compose(RankConfig, overrides))


def order(ranking):
    return [recipe.label.removeprefix("model=") for recipe in ranking.recipes]


def test_finishing_comes_before_departures_before_cte_and_loss_decides_nothing():
    plant("stalls", 0, 0.01, mae=0.01, finished=False)
    plant("departs", 0, 0.1, mae=0.02, departures=1)
    plant("weaves", 0, 0.9, mae=0.03)
    plant("drives", 0, 0.2, mae=0.5)
    assert order(ranked()) == ["drives", "weaves", "departs", "stalls"]


def test_equal_departures_leave_it_to_cte():
    plant("weaves", 0, 0.5, departures=1, distance_m=2000.4), plant("drives", 0, 0.2, departures=1)
    assert order(ranked()) == ["drives", "weaves"]


def test_one_lucky_seed_does_not_win():
    plant("lucky", 0, 0.05), plant("lucky", 1, 0.95)
    _, best, _ = (plant("steady", seed, cte_m) for seed, cte_m in enumerate([0.3, 0.1, 0.2]))
    ranking = ranked()
    assert ranking.winner == best
    assert "0.200 ± 0.100" in ranking.text()


def test_without_drives_the_order_is_by_mae_and_says_so():
    plant("worse", 0, mae=0.3), plant("better", 0, mae=0.2)
    ranking = ranked()
    assert order(ranking) == ["better", "worse"]
    assert "no closing drive" in ranking.text()
    plant("driven", 0, 0.2)
    assert "not fair" in ranked().text()


def test_running_and_killed_runs_are_listed_and_never_win():
    running, killed = plant("a", 0, 0.1), plant("a", 1, 0.1)
    running.metrics.unlink(), killed.metrics.unlink()
    with running.claimed():
        ranking = ranked()
    assert ranking.winner is None
    assert "runs/a-0 (data.root=d model=a) running" in ranking.text()
    assert "runs/a-1 (data.root=d model=a) stopped" in ranking.text()


def test_the_same_sweep_on_new_data_replaces_its_earlier_runs():
    plant("a", 0, 0.1, key="old")
    new, _ = plant("a", 0, 0.2, key="new"), plant("b", 0, 0.3)
    ranking = ranked()
    assert (order(ranking), ranking.winner) == (["a", "b"], new)
    assert "1 earlier run(s)" in ranking.text()
    assert order(ranked("sweep=all")) == ["defaults [old]", "defaults [new]", "defaults [b]"]


def test_the_newest_sweep_is_the_default():
    earlier, later = plant("a", 0, 0.1, sweep="earlier"), plant("b", 0, 0.2, sweep="later")
    assert (ranked().winner, ranked("sweep=earlier").winner) == (later, earlier)
    assert len(ranked("sweep=all").recipes) == 2
    with pytest.raises(UserError, match="choose from later, earlier, all"):
        ranked("sweep=other")


def test_a_damaged_run_is_named_and_the_rest_ranked(caplog):
    good, damaged = plant("a", 0, 0.2), plant("b", 0, 0.1)
    damaged.about.write_text("{")
    assert ranked().winner == good
    assert "runs/b-0/run.json is damaged" in caplog.text
