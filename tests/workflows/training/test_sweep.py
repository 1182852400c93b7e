import json
from pathlib import Path

import onnx
import pytest
import yaml

from iliar.analysis.ranking import beats_constant
from iliar.errors import UserError
from iliar.learning.run_folder import RUNS, find_runs
from iliar.workflows.sweep import trial
from tests.training import NO_DRIVE, TRAIN_ONLY, command, edit_json, mlflow_runs, tiny, tiny_config

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_a_sweep_outlives_a_failed_job_and_its_winner_is_exported(data, capsys):
    # With no straights kept, nothing is left to learn from if nothing counts as a turn.
    swept = "-m data.drop_straight_share=1 data.turn_rad=99,0 seed=0,1 trainer.max_epochs=1"
    arguments = tiny(data, f"{NO_DRIVE} {swept}")
    assert "data.turn_rad=99" in command("train", arguments)
    assert "Scored on validation frames" in capsys.readouterr().out
    _, tracked = mlflow_runs(Path.cwd())
    assert {name: run.info.status for name, run in tracked.items()} == {
        "data.turn_rad=99 seed=0": "FAILED",
        "data.turn_rad=99 seed=1": "FAILED",
        "data.turn_rad=0 seed=0": "FINISHED",
        "data.turn_rad=0 seed=1": "FINISHED",
    }
    assert "are left to train on" in tracked["data.turn_rad=99 seed=0"].data.tags["error"]
    (sweep,) = {run.data.tags["sweep"] for run in tracked.values()}

    command("train", [*arguments, "tracking.enabled=false"])
    assert capsys.readouterr().out.count("already finished") == 2
    assert [list(metadata.sweeps) for metadata in find_runs([RUNS]).values()] == 4 * [[sweep]]

    assert command("rank", ["out=ranking"]) is None
    ranking = json.loads(Path("ranking/ranking.json").read_text())
    good, bad = ranking["recipes"]
    assert (good["recipe"], len(good["runs"]), len(bad["unfinished"])) == ("data.turn_rad=0", 2, 2)
    for run, ok in zip(good["runs"], (True, False), strict=True):  # one epoch learns too little
        edit_json(Path(run, "metrics.json"), lambda m, ok=ok: m.update(beats_constant=ok))
    assert command("export", []) is None
    (model,) = Path("models").glob("*/model.onnx")
    provenance = {item.key: item.value for item in onnx.load(model).metadata_props}
    assert f"runs/{provenance['run']}" == next(iter(good["runs"]))


@pytest.mark.parametrize(
    ("swept", "message"),
    [
        ("data.oversample=1,2,0", "data.oversample=0"),
        ("optimizer=adam,adamm", "no optimizer=adamm"),
        ("model.hidden=8,many", "many"),
        ("data.root={data},nowhere", "data.root=nowhere"),
        ("closing_drive.circuit=circuit1,nowhere", "no such circuit"),
        ("start_from=null,nowhere", "no checkpoint"),
        ("seed=range(0,1000000000)", "1 to 1000 jobs"),
    ],
)
def test_a_bad_value_anywhere_stops_the_sweep_before_its_first_job(data, swept, message):
    error = command("train", tiny(data, f"-m {TRAIN_ONLY} {swept.format(data=data)}"))
    assert message in error and "\n" not in error
    assert not list(Path().iterdir())


def test_a_launcher_without_a_sweep_does_not_train_on_the_login_node(data):
    assert "add -m" in command("train", tiny(data, "hydra/launcher=slurm_gpu"))


def test_jobs_that_share_an_out_get_a_folder_each():
    laps = "controller=pid laps=0.01 workers=1 report=false out=laps overwrite=true"
    assert command("evaluate", ["-m", *laps.split(), "circuit=circuit1,random:1"]) is None
    driven = {
        path.parent.name[:16]: json.loads(path.read_text())["circuits"][0]["circuit"]
        for path in Path("laps").glob("*/metrics.json")
    }
    assert driven == {"circuit-circuit1": "circuit1", "circuit-random-1": "random:1"}


def test_prefetch_copies_weights_for_another_machine():
    Path("own.safetensors").write_bytes(b"weights")
    assert command("prefetch", ["model.weights=own.safetensors", "out=weights"]) is None
    assert Path("weights/resnet18.safetensors").read_bytes() == b"weights"
    Path("other.safetensors").write_bytes(b"other weights")
    other = ["model.weights=other.safetensors", "out=weights"]
    assert "already exists" in command("prefetch", other)
    assert "lost.safetensors" in command("prefetch", ["model.weights=lost.safetensors"])


def test_a_sweep_takes_the_users_own_groups_and_hydras_interpolations():
    Path("mine/experiment").mkdir(parents=True)
    for name, circuit in (("a", "circuit1"), ("b", "circuit2")):
        Path(f"mine/experiment/{name}.yaml").write_text(f"# @package _global_\ncircuit: {circuit}")
    laps = "controller=pid laps=0.01 workers=1 report=false out=laps/${hydra:job.num}"
    assert command("evaluate", f"-m --config-dir mine experiment=a,b {laps}".split()) is None
    assert "circuit2" in Path("laps/1/metrics.json").read_text()


def test_optuna_minimises_the_closing_drives_score(data):
    search = f"-m --config-dir {EXAMPLES}/conf +search=optuna hydra.sweeper.n_trials=2 out=search"
    arguments = tiny(data, f"{search} trainer.max_epochs=1 tracking.enabled=false")
    assert command("train", [each for each in arguments if "optimizer.lr" not in each]) is None
    runs = find_runs([Path("search")])
    assert len(runs) == 2 and len({metadata.last_sweep for metadata in runs.values()}) == 1
    (results,) = Path("multirun").rglob("optimization_results.yaml")
    best = yaml.safe_load(results.read_text())
    (run,) = [run for run in runs if str(best["best_params"]["optimizer.lr"]) in str(run.path)]
    metrics = run.read_metrics()
    penalty = 0 if beats_constant(metrics) else 10_000
    assert best["best_value"] == pytest.approx(penalty + metrics["drive"]["cte_rms_m"], abs=1e-6)


def test_optunas_search_space_is_checked_before_its_first_trial(data):
    error = command(
        "train", tiny(data, f"-m hydra/sweeper=optuna {TRAIN_ONLY} data.oversample=1,2,0")
    )
    assert "data.oversample=0" in error and not list(Path().iterdir())


def test_the_objective_is_val_mae_without_a_drive_and_a_key_chooses_another(data):
    keys = f"{TRAIN_ONLY} trainer.max_epochs=1"
    values = [trial(tiny_config(data, f"{keys} objective={key}")) for key in ("null", "val_loss")]
    (run,) = find_runs([RUNS])
    assert values == [run.read_metrics()["val_mae"], run.read_metrics()["val_loss"]]
    with pytest.raises(UserError, match="no cte_rms_m"):
        trial(tiny_config(data, f"{keys} objective=cte_rms_m"))
