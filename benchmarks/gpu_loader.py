"""Whether `resnet9ch` on a GPU is bound by the network or by its loader.

python -m benchmarks.gpu_loader FOLDER_OF_CHUNKS
"""

import statistics
import sys
import time
from collections.abc import Iterable
from itertools import repeat

import torch

from benchmarks.speed.loading import training_data
from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.learning import assembly
from iliar.learning.batches import Batch


def measure(root: str, batch_size: int) -> None:
    keys = ("data.cache_gb=8", f"data.batch_size={batch_size}")
    data = training_data(root, *keys, accelerator="cuda")
    model = compose(TrainConfig, ["model=resnet9ch", "model.pretrained=false"]).model
    network = assembly.new_network(model, data.spec, 0).to(
        "cuda", memory_format=torch.channels_last
    )
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)

    def rate(batches: Iterable[Batch]) -> float:
        torch.cuda.synchronize()
        count, started_s = 0, time.perf_counter()
        for batch in batches:
            with torch.autocast("cuda", torch.bfloat16):
                predicted = network.predict(batch.images, batch.speed_mps)
                error_rad = predicted["steering_rad"] - batch.labels["steering_rad"].nan_to_num()
                loss = error_rad.square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            count += len(batch.images)
        torch.cuda.synchronize()
        return count / (time.perf_counter() - started_s)

    epoch = data.train_dataloader()
    resident = next(iter(epoch)).apply(torch.Tensor.contiguous)
    rate(epoch)
    rates = [(rate(epoch), rate(repeat(resident, len(epoch)))) for _ in range(3)]
    ours, there = map(statistics.median, zip(*rates, strict=True))
    print(
        f"{torch.cuda.get_device_name()}, batch {batch_size}: {ours:.0f} samples/s loaded and "
        f"augmented, {there:.0f} on a finished batch already there: {ours / there:.0%}"
    )


if __name__ == "__main__":
    for size in (64, 256):
        measure(sys.argv[1], size)
