"""The part of a run that needs torch: from a dataset to an exported network and its scores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from iliar import files
from iliar.config.training import TrainConfig
from iliar.learning import assembly
from iliar.learning.checkpoint import describe, load_checkpoint
from iliar.learning.data import DrivingData
from iliar.learning.fit import History, fit, uses_gpu
from iliar.learning.module import Learner
from iliar.learning.placement import Placement
from iliar.learning.run_folder import RunFolder, checkpoint_in
from iliar.learning.team import Team
from iliar.recording.dataset import Dataset, open_dataset
from iliar.workflows.run_key import identify


class Lesson:
    """Making one finds what is wrong with the weights or the data, and writes nothing."""

    def __init__(self, config: TrainConfig, dataset: Dataset, run: RunFolder, team: Team) -> None:
        self._config, self._run, self._team = config, run, team
        self._name = identify(config, dataset)[0]
        if config.start_from is None:
            spec = assembly.specify(dataset, config.model, config.network)
            self._network = assembly.new_network(config.model, spec, config.seed)
        else:
            self._network = assembly.trained_network(
                checkpoint_in(config.start_from), config.model, config.network
            )
        self._data = DrivingData(
            dataset, config.data, config.augment, self._network.spec, config.seed
        )
        self._data.setup("fit")

    def learn(self) -> dict[str, Any]:
        """Train, export the best epoch, and return its metrics."""
        from iliar.analysis.pages import figure_png
        from iliar.analysis.steering_histogram import steering_histogram
        from iliar.learning.export import export_onnx

        data, run = self._data, self._run
        before_rad, after_rad, validation_rad = (
            data.steering_rad[rows]
            for rows in (data.selection.train, data.epoch_rows(0), data.selection.validation)
        )
        histogram = steering_histogram(before_rad, after_rad, self._config.data.turn_rad)
        files.write_bytes(run.histogram, figure_png(histogram))
        history = self.fit()
        checkpoint = load_checkpoint(run.best_checkpoint)
        difference_rad = export_onnx(checkpoint, run.model)
        best_epoch = int(checkpoint.provenance["epoch"])
        error_of_mean = ((validation_rad - before_rad.mean()) ** 2).mean()
        return {
            **history[best_epoch],
            "val_r2_of_mean": 1 - error_of_mean / (validation_rad.var() or float("nan")),
            "best_epoch": best_epoch,
            "epochs": len(history),
            "train_frames": len(before_rad),
            "balanced_frames": len(after_rad),
            "validation_frames": len(validation_rad),
            "damaged_frames": data.dataset.lost_count,
            "onnx_max_difference_rad": difference_rad,
        }

    def fit(self) -> History:
        config, network = self._config, self._network
        provenance = {
            "run": self._name,
            "model": config.model.target,
            "data_fingerprint": self._data.dataset.fingerprint,
            "recipe": config.model_dump_json(include={"seed", "network", "augment", "optimizer"}),
        }
        samples = assembly.sample_frames(self._data)
        description = describe(config.model, network.spec, samples, provenance)
        learner = Learner(network.train(), config.optimizer, config.seed, description)
        return fit(learner, self._data, config.trainer, self._run, self._team)


@contextmanager
def prepared(
    config: TrainConfig, dataset: Dataset, run: RunFolder, placement: Placement
) -> Iterator[Lesson]:
    """For the leading process. The others prepare at the same time."""
    uses_gpu(config.trainer)
    team = Team(placement)
    with team.recruited(partial(assist, config, run)):
        yield Lesson(config, dataset, run, team)


def assist(config: TrainConfig, run: RunFolder, placement: Placement) -> None:
    """For any other process: it only computes its share of the gradients."""
    Lesson(config, open_dataset(config.data.roots), run, Team(placement)).fit()
