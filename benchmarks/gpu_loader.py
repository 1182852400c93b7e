"""Whether `resnet9ch` on a GPU is bound by the network or by its loader.

python benchmarks/gpu_loader.py FOLDER_OF_CHUNKS
"""

import statistics
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
import pytorch_lightning as pl
import torch

from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.learning import assembly
from iliar.learning.augment import augment
from iliar.learning.data import DrivingData
from iliar.recording.dataset import open_dataset

Pair = tuple[torch.Tensor, torch.Tensor]


def measure(root: str, batch_size: int) -> None:
    keys = ["model=resnet9ch", "model.pretrained=false", "data.cache_gb=8"]
    config = compose(TrainConfig, [*keys, f"data.root={root}", f"data.batch_size={batch_size}"])
    dataset, gpu = open_dataset(config.data.roots), torch.device("cuda")
    spec = assembly.specify(dataset, config.model, config.network)
    network = assembly.new_network(config.model, spec, 0).to(gpu, memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    data = DrivingData(dataset, config.data, spec, 0)
    data.trainer = pl.Trainer(accelerator="cuda", devices=1, logger=False)
    data.setup("fit")
    batches, rng = data.train_dataloader(), np.random.default_rng(0)

    def loaded() -> Iterator[Pair]:
        for batch in batches:
            images, labels = data.transfer_batch_to_device(batch, gpu, 0)
            yield augment(images, labels[:, 0], config.augment, rng)

    def rate(pairs: Iterable[Pair]) -> float:
        torch.cuda.synchronize()
        count, started_s = 0, time.perf_counter()
        for views, steering_rad in pairs:
            with torch.autocast("cuda", torch.bfloat16):
                loss = (network.predict(views, None)[0] - steering_rad).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            count += len(views)
        torch.cuda.synchronize()
        return count / (time.perf_counter() - started_s)

    resident = next(loaded())
    rate(loaded())
    rates = [(rate(loaded()), rate(repeat(resident, len(batches)))) for _ in range(3)]
    ours, there = map(statistics.median, zip(*rates, strict=True))
    print(
        f"{torch.cuda.get_device_name()}, batch {batch_size}: {ours:.0f} samples/s loaded and "
        f"augmented, {there:.0f} on a finished batch already there: {ours / there:.0%}"
    )


if __name__ == "__main__":
    for size in (64, 256):
        measure(sys.argv[1], size)
