import importlib
import inspect
import json
from pathlib import Path

import pytest

from iliar.__main__ import VERBS
from iliar.config.compose import compose
from iliar.config.overrides import PATH_KEY
from iliar.config.schemas import Config, EvaluateConfig
from iliar.config.training import TrainConfig
from tests.training import command

NAMES = ["20240501", "2024_05_01", "007", "1e3", "1.50", "true", "nan", "données", "a#b", "~draft"]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_as_it_was_typed(name):
    keys = [f"out={name}", f"circuit=[{name}, b]", f"controller.model_path={name}"]
    config = compose(EvaluateConfig, keys)
    assert config.out == config.controller.arguments["model_path"] == Path(name)
    assert config.circuit == [name, "b"]


def test_the_home_folder_is_expanded_and_the_rest_of_the_grammar_stays(monkeypatch):
    monkeypatch.setenv("HOME", "/home/é")
    keys = "out=~/x/${seed} data.root=[~/a,1e3,'b,c'] data.exclude=[2024_05_01] start_from=null"
    config = compose(TrainConfig, [*keys.split(), "optimizer.lr=1e-3", "tracking.sweep=1e3"])
    assert config.out == Path("/home/é/x/0")
    assert config.data.roots == [Path("/home/é/a"), Path("1e3"), Path("b,c")]
    assert (config.data.exclude, config.tracking.sweep) == (["2024_05_01"], "1e3")
    assert config.start_from is None


def test_a_sweep_writes_to_the_folders_that_were_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    keys = "-m controller=pid laps=0.01 workers=1 report=false out=2024_05_01,~/x"
    assert command("evaluate", keys.split()) is None
    for folder in ("2024_05_01", "home/x"):
        assert json.loads(Path(folder, "metrics.json").read_text())["laps"] == 0.01


def path_keys(model):
    for name, field in model.model_fields.items():
        if "pathlib" in repr(field.annotation):
            yield name
        elif hasattr(field.annotation, "model_fields"):
            yield from path_keys(field.annotation)


@pytest.mark.parametrize("verb", VERBS)
def test_every_path_key_of_every_command_is_known(verb):
    members = vars(importlib.import_module(f"iliar.{verb}")).values()
    (schema,) = [each for each in members if inspect.isclass(each) and issubclass(each, Config)]
    keys = list(path_keys(schema))
    assert keys and [key for key in keys if not PATH_KEY.fullmatch(key)] == []
