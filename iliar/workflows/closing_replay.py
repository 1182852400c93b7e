"""What ends a run on data from outside the simulator: `score` on its held-out stretches."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from iliar.analysis.ranking import REPLAY_ORDER
from iliar.config.compose import compose
from iliar.config.score import ScoreConfig
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.keys import short_key
from iliar.learning.run_folder import RunFolder, checkpoint_in
from iliar.learning.selection import select
from iliar.recording.dataset import Dataset
from iliar.workflows import score
from iliar.workflows.lifecycle import set_aside_drive
from iliar.workflows.recorded_world import with_stand_in_car

KEY_LENGTH = 12  # version 0.1's keys are shorter


@dataclass(frozen=True)
class ClosingReplay:
    config: ScoreConfig
    training: TrainConfig
    dataset: Dataset

    def is_missing(self, run: RunFolder) -> bool:
        return run.read_metrics().get("drive_key") != self._key(self._held_out())

    def run(self, run: RunFolder) -> dict[str, Any]:
        """Score `run.model`, and return what that adds to the run's metrics."""
        config, held_out = (
            self.config.model_copy(update={"model_path": run.model}),
            self._held_out(),
        )
        dataset = with_stand_in_car(self.dataset, config.build_task().setup)
        set_aside_drive(run)
        metrics = score.write_score(config, dataset, held_out, run.drive, held_out=True)
        score.log_score(config, metrics, run.drive)
        del metrics["unseen"]  # the same again
        return {"score": metrics, "drive_key": self._key(held_out)}

    def _held_out(self) -> np.ndarray:
        """A mask of the frames that validate the run."""
        training, seen = self.training, None
        if training.start_from is not None:
            from iliar.learning import trained_frames  # it loads torch

            start = checkpoint_in(training.start_from)
            seen = trained_frames.before(start, self.dataset, training.data).seen
        rows = select(self.dataset, training.data, seen).validation
        return np.isin(np.arange(len(self.dataset.table)), rows)

    def _key(self, held_out: np.ndarray) -> str:
        """The same for replays whose scores can be compared."""
        table = self.dataset.table[held_out]
        setups = {
            each.model_dump_json()
            for chunk in set(table.chunk)
            if (each := self.dataset.setups[chunk])
        }
        controller = self.config.controller.model_dump(mode="json")
        parts = [sorted(table.crc32.tolist()), sorted(setups), controller, REPLAY_ORDER]
        return short_key(json.dumps(parts, sort_keys=True), KEY_LENGTH)


def plan_replay(config: TrainConfig, dataset: Dataset) -> ClosingReplay:
    own = ["model_path=model.onnx", f"workers={json.dumps(config.workers)}"]
    try:
        scoring = compose(ScoreConfig, [*own, *config.closing_drive.overrides])
    except UserError as error:
        raise UserError(f"For the closing replay: {error}") from error
    sim = scoring.sim.changed(root=config.data.root, exclude=config.data.exclude)
    return ClosingReplay(scoring.model_copy(update={"sim": sim}), config, dataset)
