import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from iliar.errors import UserError
from iliar.output_folder import complete_replacement, output_folder

NAMES = ("metrics.json", "part_*")
OLD = {"metrics.json": "old", "part_1/a": "old", "part_2/a": "old"}
NEW = {"metrics.json": "new", "part_1/a": "new", "part_1/b": "new"}


def fill(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, contents, overwrite=False, names=NAMES):
    with output_folder(folder, names, overwrite) as out:
        fill(out.staging, contents)


def visible(folder):
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {n: path.read_text() for n, path in found.items() if path.is_file() and n[0] != "."}


def test_a_result_is_replaced_only_when_asked_and_wholly(tmp_path):
    write(tmp_path, OLD)
    with pytest.raises(UserError, match="overwrite=true"):
        write(tmp_path, NEW)
    write(tmp_path, NEW, overwrite=True)
    assert visible(tmp_path) == NEW
    assert {*os.listdir(tmp_path)} <= {".iliar.json", ".iliar.lock", "metrics.json", "part_1"}


def test_a_failure_leaves_the_old_result_and_no_new_folder(tmp_path):
    write(tmp_path / "old", OLD)
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt), output_folder(tmp_path / name, NAMES, True) as out:
            fill(out.staging, NEW)
            raise KeyboardInterrupt
    assert visible(tmp_path / "old") == OLD and os.listdir(tmp_path) == ["old"]


@pytest.mark.parametrize(
    "name", ["metrics.json", "metrics.json/x", "part_1", "part_9/x", ".iliar.json", ".iliar.lock"]
)
def test_a_clash_with_a_foreign_file_is_refused_even_with_overwrite(tmp_path, name):
    fill(tmp_path, {name: "mine"})
    with pytest.raises(UserError, match="move it away"):
        write(tmp_path, NEW, overwrite=True)
    assert (tmp_path / name).read_text() == "mine"


def test_a_users_file_in_our_subfolder_stays(tmp_path):
    write(tmp_path, OLD)
    mine = {"part_1/notes": "mine", "part_2/notes": "mine", "other": "mine"}
    fill(tmp_path, mine)
    write(tmp_path, NEW, overwrite=True)
    assert visible(tmp_path) == NEW | mine


def test_a_file_that_the_user_edited_is_theirs(tmp_path):
    write(tmp_path, OLD)
    fill(tmp_path, {"part_2/a": "edited"})
    with pytest.raises(UserError, match="part_2/a has changed"):
        write(tmp_path, NEW, overwrite=True)


def test_a_late_clash_loses_neither_side(tmp_path):
    write(tmp_path, OLD)
    refused = pytest.raises(UserError, match="part_1/b is in the way")
    with refused, output_folder(tmp_path, NAMES, True) as out:
        fill(out.staging, NEW)
        fill(tmp_path, {"part_1/b": "mine"})
    assert visible(tmp_path) == OLD | {"part_1/b": "mine"}
    (tmp_path / "part_1/b").unlink()
    complete_replacement(tmp_path)
    assert visible(tmp_path) == NEW


def test_results_with_other_names_share_a_folder_and_survive_a_copy(tmp_path):
    for name in ("A.onnx", "B.onnx"):
        write(tmp_path / "models", {name: "old"}, names=[name])
    copy = shutil.copytree(tmp_path / "models", tmp_path / "copy", copy_function=shutil.copyfile)
    write(copy, {"A.onnx": "new"}, overwrite=True, names=["A.onnx"])
    assert visible(copy) == {"A.onnx": "new", "B.onnx": "old"}


def test_a_second_command_waits_and_then_finds_the_first_result(tmp_path):
    errors = []

    def second():
        with pytest.raises(UserError, match="already exists") as caught:
            write(tmp_path, NEW)
        errors.append(caught.value)

    thread = threading.Thread(target=second)
    with output_folder(tmp_path, NAMES, False) as out:
        thread.start()
        thread.join(0.5)
        fill(out.staging, OLD)
    thread.join()
    assert errors and visible(tmp_path) == OLD


def test_work_that_cannot_be_repeated_survives_an_interruption(tmp_path):
    write(tmp_path, OLD)
    interrupted = pytest.raises(KeyboardInterrupt)
    with interrupted, output_folder(tmp_path, NAMES, True, keep_interrupted=True) as out:
        fill(out.staging, {"part_1/a": "by hand"})
        raise KeyboardInterrupt
    with output_folder(tmp_path, NAMES, True, keep_interrupted=True) as out:
        fill(out.staging, NEW)
    assert visible(tmp_path) == NEW | {"unfinished/part_1/a": "by hand"}


KILL_AT_EACH_STEP = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from tests.test_output_folder import NEW, write

for step in itertools.count():
    folder = shutil.copytree(Path(sys.argv[1], "old"), Path(sys.argv[1], str(step)))
    if os.fork() == 0:
        steps = itertools.count()

        def kill(event, arguments):
            if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(kill)
        write(folder, NEW, overwrite=True)
        os._exit(0)
    if os.WTERMSIG(os.wait()[1]) != signal.SIGKILL:
        break
"""


def test_a_kill_at_any_step_leaves_one_whole_result(tmp_path):
    write(tmp_path / "old", OLD)
    top = Path(__file__).parents[1]
    subprocess.run([sys.executable, "-c", KILL_AT_EACH_STEP, tmp_path], cwd=top, check=True)
    found = []
    for folder in tmp_path.glob("[0-9]*"):
        assert len({*visible(folder).values()}) <= 1, "old and new are mixed"
        assert "metrics.json" not in visible(folder) or visible(folder) in (OLD, NEW)
        complete_replacement(folder)
        found.append(visible(folder))
        write(folder, NEW, overwrite=True)
        assert visible(folder) == NEW and not [*folder.glob(".iliar-new-*")]
    assert found.count(OLD) > 3 and found.count(NEW) > 3
    assert found.count(OLD) + found.count(NEW) == len(found)


def test_the_stored_record_of_version_1_is_read(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/output_v1", tmp_path / "out")
    with (folder / "ranking.json").open("a") as file:
        file.write("edited")
    with pytest.raises(UserError, match="has changed since iliar wrote it"):
        write(folder, {"ranking.json": "new"}, overwrite=True, names=["ranking.json"])
