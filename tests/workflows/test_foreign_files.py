"""Whatever a user keeps in `out=`, under whatever name, no command changes it."""

import contextlib
import importlib
import os
import pkgutil
import shutil
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from iliar.config.compose import compose
from iliar.errors import UserError
from tests.recording.converters.test_convert import udacity
from tests.training import RECORDING, TINY, TRAIN_ONLY
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401

STORED = Path(__file__).parents[1] / "stored"
TRAINING = f"{TINY} {TRAIN_ONLY} trainer.max_epochs=1"
LAPS = "controller=stanley laps=0.002"
COMMANDS = {
    "collect": f"{RECORDING} frames=4 episode_frames=2",
    "convert": "source={log}",
    "audit": "data.root={data} workers=1",
    "evaluate": f"{LAPS} workers=1",
    "drive": f"{LAPS} dashboard=false pace=100",
    "world": "circuit=circuit1",
    "train": TRAINING + " data.root={data} closing_drive.circuit=circuit1 closing_drive.laps=0.002",
    "dagger": f"{RECORDING} {TRAINING} rounds=0",
    "demo": f"{RECORDING} {TRAINING} circuit=circuit1 laps=0.002",
    "export": f"run={STORED}/run_v1",
    "rank": f"runs={STORED}/run_v1",
    "prefetch": "model.weights={weights}",
}
# Each of these was deleted or replaced by version 0.1.
ONCE_LOST = (
    *("episode_notes/a.txt", "episode_0000/notes.txt", "converted_logs/log.csv", "history.json"),
    *("checkpoints/mine.ckpt", "checkpoints/best.ckpt", "drives/2024-05-01.npz", "drive/a.txt"),
    *("circuit1_meshes/asphalt.png", "data/episode_0000/chunk_00000.bin", "round_00/notes.txt"),
)
WORDS = st.text("abé 01._-*[", min_size=1, max_size=8).filter(lambda word: word.strip("."))


@pytest.fixture(scope="module", params=COMMANDS)
def finished(request, data, tmp_path_factory):  # noqa: F811
    """A function that runs the command and returns its error, and a folder with its result."""
    top = tmp_path_factory.mktemp(request.param)
    (weights := top / "weights.safetensors").write_text("weights")
    keys = COMMANDS[request.param].format(data=data, log=udacity(top), weights=weights).split()

    # Composed once, because that takes longer than most of these commands.
    module = importlib.import_module(f"iliar.{request.param}")
    with mock.patch.object(module, "run_command") as run_command:
        module.main()
    schema, job, *_ = run_command.call_args.args
    config = compose(schema, keys)

    def run(out, overwrite):
        with mock.patch.dict(os.environ, SDL_VIDEODRIVER="dummy"), contextlib.chdir(top):
            try:
                pkgutil.resolve_name(job)(
                    config.model_copy(update={"out": out, "overwrite": overwrite})
                )
            except UserError as error:
                return str(error)
        return None

    assert run(top / "out", False) is None
    return run, top / "out"


def names_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def plant(folder, names):
    """Returns the names that were free."""
    planted = []
    for name in names:
        with contextlib.suppress(OSError):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("x") as file:
                file.write(f"the user's {name}")
            planted.append(name)
    return planted


def changed(folder, names):
    return [name for name in names if (folder / name).read_text() != f"the user's {name}"]


def test_files_beside_a_result_survive_its_replacement(finished, tmp_path):
    run, earlier = finished
    out = shutil.copytree(earlier, tmp_path / "out")
    inside = [f"{name}/notes.txt" for name in names_in(out)]
    beside = [f"{name}.bak" for name in names_in(out) if "/" in name]
    planted = plant(out, ["notes.txt", *inside, *beside])
    assert run(out, True) is None
    assert not changed(out, planted)


@settings(max_examples=6, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(draw=st.data(), overwrite=st.booleans(), with_result=st.booleans())
def test_foreign_files_of_any_name_are_left_unchanged(
    finished, tmp_path_factory, draw, overwrite, with_result
):
    run, earlier = finished
    out = tmp_path_factory.mktemp("out")
    if with_result:
        shutil.copytree(earlier, out, dirs_exist_ok=True)
    ours = st.sampled_from([*names_in(earlier), *ONCE_LOST])
    names = (
        ours | WORDS | st.builds("{}/{}".format, ours, WORDS) | st.builds(str.__add__, ours, WORDS)
    )
    planted = plant(out, draw.draw(st.lists(names, min_size=3, max_size=12)))
    run(out, overwrite)
    assert not changed(out, planted)


def test_a_foreign_file_with_the_name_of_a_result_is_refused(finished, tmp_path):
    run, earlier = finished
    # Of the numbered files in a folder, one stands for all. The demo's data takes another name.
    results = {
        name.translate(str.maketrans("", "", "0123456789-")): name
        for name in names_in(earlier)
        if (earlier / name).is_file() and not name.startswith("data/") and "/." not in name
    }
    for number, name in enumerate(results.values()):
        planted = plant(out := tmp_path / str(number), [name])
        assert "choose another out=" in run(out, True), name
        assert not changed(out, planted)


@pytest.mark.parametrize("overwrite", [False, True])
def test_what_version_0_1_lost_is_kept(finished, tmp_path, overwrite):
    planted = plant(tmp_path, ONCE_LOST)
    finished[0](tmp_path, overwrite)
    assert not changed(tmp_path, planted)


def test_a_result_without_a_record_is_known_by_its_content(finished, tmp_path):
    run, earlier = finished
    out = shutil.copytree(earlier, tmp_path / "out", ignore=shutil.ignore_patterns(".iliar*"))
    assert run(out, True) is None
