import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import iliar
from iliar.__main__ import VERBS
from tests.training import command

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("--help", 0, "The same command again resumes it"),
        ("data.oversample=0", 1, "Error: data.oversample=0"),
        ("model.dropout=2", 1, "Error: model.dropout=2"),
        ("model=multicam model.encoder.heads=3", 1, "Error: model.encoder.heads=3"),
        ("data.oversampel=2", 1, "did you mean data.oversample?"),
        ("seed=0,1 -m data.oversample=1,0", 1, "Error: data.oversample=0"),
    ],
)
def test_help_and_mistakes_wait_for_no_heavy_import(tmp_path, arguments, status, said):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "iliar.train", *arguments.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(REPOSITORY)},
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "hydra" in imported and not imported & {"pytorch_lightning", "mlflow"}
    assert result.returncode == status
    assert said in result.stdout + result.stderr
    assert not list(tmp_path.iterdir())


def test_help_fits_two_screens_and_points_to_the_keys(capsys):
    def length(verb):
        own = yaml.safe_load((REPOSITORY / f"conf/{verb}.yaml").read_text())["hydra"]["help"]
        assert f"iliar {verb}" in own["header"]
        lists_groups = "footer" not in own
        return lists_groups, own["header"].count("\n")

    # Hydra takes seconds to list the groups, which are the same for every verb.
    assert not command(longest := max(VERBS, key=length), ["--help"])
    said = capsys.readouterr().out
    assert len(said.splitlines()) <= 48 and "model: " in said
    assert f"iliar {longest}" in said and "--cfg job" in said


def test_flags_may_stand_among_the_overrides(capsys):
    assert not command("train", ["seed=7", "--cfg", "job", "data.oversample=3"])
    said = capsys.readouterr().out
    assert "seed: 7" in said and "oversample: 3" in said


def test_no_private_part_of_hydra_is_used():
    sources = (REPOSITORY / "iliar").rglob("*.py")
    assert not [path for path in sources if "hydra._" in path.read_text()]


def test_a_key_counts_as_used_if_a_used_key_refers_to_it(tmp_path):
    keys = ["data.oversample=0", f"runs={tmp_path}"]
    assert "rank does not use data" in command("rank", keys)
    assert "no run in" in command("rank", [*keys, f"runs={tmp_path}/${{data.oversample}}"])


def test_the_ros_package_has_the_same_version():
    package = ElementTree.parse(REPOSITORY / "package.xml")
    assert package.findtext("version") == iliar.__version__
