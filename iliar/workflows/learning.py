"""Kept until workflows/train.py calls iliar.learning.training."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from iliar.learning import training
from iliar.workflows.run_key import identify


@contextmanager
def prepared(config: Any, dataset: Any, run: Any, _: Any) -> Iterator[Any]:
    with training.prepare(config, dataset, run, identify(config, dataset)[0]) as job:
        yield SimpleNamespace(learn=job.run)


def assist(config: Any, run: Any, _: Any) -> None:
    training.run_worker(config)
