"""Kept until workflows/train.py calls iliar.learning.distributed."""

from typing import NamedTuple

from iliar.learning.distributed import release_workers
from iliar.learning.placement import Placement


class Team(NamedTuple):
    placement: Placement

    def dismiss(self) -> None:
        release_workers(self.placement.settings)
