"""iliar's augmented batches, as training draws them."""

import numpy as np
import pytorch_lightning as pl

from benchmarks.speed.timing import items_per_s
from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.learning import assembly
from iliar.learning.augment import augment
from iliar.learning.data import DrivingData
from iliar.learning.fit import gains_from_bf16
from iliar.recording.dataset import open_dataset


def loaded_per_s(root: str, cache_gb: float) -> float:
    """Full-size views, with the classic recipe's augmentations."""
    keys = ["model=resnet9ch", "augment=classic", f"data.cache_gb={cache_gb}"]
    config = compose(TrainConfig, [*keys, f"data.root='{root}'"])
    dataset = open_dataset(config.data.roots)
    spec = assembly.specify(dataset, config.model, config.network)
    data = DrivingData(dataset, config.data, spec, 0)
    data.trainer = pl.Trainer(accelerator="cpu", logger=False)
    data.setup("fit")
    batches, rng = data.train_dataloader(), np.random.default_rng(0)
    return items_per_s(
        lambda: sum(
            len(augment(images, labels[:, 0], config.augment, rng)[0]) for images, labels in batches
        )
    )


def has_bf16() -> bool:
    return gains_from_bf16(on_gpu=False)
