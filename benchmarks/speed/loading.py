"""iliar's augmented batches, as training draws them."""

import cProfile
import pstats
from pathlib import Path

import pytorch_lightning as pl

from benchmarks.speed.timing import items_per_s
from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.learning import assembly
from iliar.learning.data import DrivingData
from iliar.learning.selection import select
from iliar.learning.trainer import gains_from_bf16
from iliar.recording.dataset import open_dataset
from iliar.workflows.train import train


def training_data(root: str, *overrides: str, accelerator: str = "cpu") -> DrivingData:
    """Full-size views, as `resnet9ch` gets them."""
    config = compose(TrainConfig, ["model=resnet9ch", f"data.root='{root}'", *overrides])
    dataset = open_dataset(config.data.roots)
    selection = select(dataset, config.data)
    spec = assembly.specify(dataset, selection, config.model, config.network)
    data = DrivingData(dataset, selection, config.data, config.augment, spec, 0)
    data.trainer = pl.Trainer(accelerator=accelerator, devices=1, logger=False)
    data.setup("fit")
    return data


def loaded_per_s(root: str, cache_gb: float) -> float:
    batches = training_data(root, "augment=classic", f"data.cache_gb={cache_gb}").train_dataloader()
    return items_per_s(lambda: sum(len(batch.images) for batch in batches))


def warp_share(root: str) -> float:
    """Of the time in training epochs of `iliar train`, by a profiler's cumulative times."""
    words = (f"data.root='{root}'", "trainer.max_epochs=3", "closing_drive=none", "overwrite=true")
    with cProfile.Profile() as profile:
        train(compose(TrainConfig, [*words, "tracking.enabled=false"]))
    times_s = {
        (Path(file).stem, function): cumulative_s
        for (file, _, function), (*_, cumulative_s, _) in pstats.Stats(profile).stats.items()
    }
    epochs_s = times_s["training_epoch_loop", "advance"]
    return times_s["viewpoints", "__call__"] / epochs_s


def has_bf16() -> bool:
    return gains_from_bf16(on_gpu=False)
