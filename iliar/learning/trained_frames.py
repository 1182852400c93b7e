"""The frames that a checkpoint's weights have learnt from, which may not validate a later run."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from iliar.errors import UserError
from iliar.learning.run_folder import RunFolder, checkpoint_in
from iliar.learning.selection import named_rows, select
from iliar.learning.settings import DataSettings
from iliar.recording.dataset import Dataset, open_dataset
from iliar.recording.sidecar import read_sidecar


class TrainedFrames(NamedTuple):
    seen: np.ndarray | None  # `picture_crc32` values; None for new weights
    complete: bool = True  # false if the weights go back to a run whose data is unknown

    def plus(self, dataset: Dataset, rows: np.ndarray) -> dict[str, Any]:
        """What a checkpoint stores once it has also learnt from these rows."""
        pictures = dataset.table.picture_crc32.to_numpy()[rows]
        pictures = np.union1d(pictures, pictures if self.seen is None else self.seen)
        return {"pictures": torch.from_numpy(pictures.astype(np.int64)), "complete": self.complete}


def before(checkpoint: Path | None, dataset: Dataset, settings: DataSettings) -> TrainedFrames:
    """For a run on `dataset` that starts from a valid `checkpoint`, or from none."""
    if checkpoint is None:
        return TrainedFrames(None)
    seen, complete = _trained_on(checkpoint, dataset)
    if complete:
        return TrainedFrames(seen)
    # Any older chunk may have been in the unknown data, unless the user says otherwise.
    sidecars = map(read_sidecar, dataset.chunks)
    is_new = np.array([each is not None and each.format_version > 1 for each in sidecars])
    unseen = is_new[dataset.table.chunk.to_numpy()]
    unseen |= named_rows(dataset, settings.validation_recordings, "data.validation_recordings")
    if not unseen.any():
        raise UserError(
            f"{checkpoint} does not list the frames that it was trained on, and its data was not "
            "found; name recordings that it has not seen, as data.validation_recordings=[FOLDER]."
        )
    return TrainedFrames(np.r_[seen, dataset.table.picture_crc32[~unseen]], complete=False)


def _trained_on(checkpoint: Path, dataset: Dataset) -> tuple[np.ndarray, bool]:
    entry = torch.load(checkpoint, map_location="cpu", weights_only=True)["iliar"]
    if stored := entry.get("trained_frames"):
        return stored["pictures"].numpy(), stored["complete"]
    # Version 0.1 stored none, but its run's config and data give the same split again.
    try:
        run = RunFolder(checkpoint.resolve().parents[1])
        if (best_round := run.read_metrics().get("best_round")) is not None:
            run = RunFolder(run.round(best_round) / "run")
        config, fingerprint = run.read_config(), entry["provenance"]["data_fingerprint"]
        settings = DataSettings.model_validate(config["data"])
        data = dataset if dataset.fingerprint == fingerprint else open_dataset(settings.roots)
        if {data.fingerprint, run.read_metadata().data_fingerprint} == {fingerprint}:
            held_out = select(data, settings).validation
            if len(held_out) != run.read_metrics().get("validation_frames", len(held_out)):
                held_out = held_out[:0]  # today's split is not that run's
            seen = np.delete(data.table.picture_crc32.to_numpy(), held_out)
            if config["start_from"] is None:
                return seen, True
            first = checkpoint_in(Path(config["start_from"]))
            if first.resolve() != checkpoint.resolve():
                earlier, complete = _trained_on(first, dataset)
                return np.r_[seen, earlier], complete
    except (UserError, OSError, ValueError, KeyError):
        pass  # its run or its data has been moved or changed
    return np.zeros(0, np.int64), False
