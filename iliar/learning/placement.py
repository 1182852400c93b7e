"""Kept until workflows/train.py calls iliar.learning.distributed."""

from typing import NamedTuple

from iliar.learning.recipe import TrainerSettings


class Placement(NamedTuple):
    rank: int
    settings: TrainerSettings
    by_srun: bool = True


def place(settings: TrainerSettings) -> Placement:
    from iliar.learning.distributed import global_rank

    return Placement(global_rank(settings), settings)
