import platform
import subprocess
import sys

import numpy as np
import pytest
import torch

from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.learning.augment import Augmentation
from iliar.learning.batches import SAMPLES_AT_ONCE, Batch, _one_ahead, feed_to

FAULTS_OF_TEN_TENSORS = """
import resource, torch
from iliar.learning.batches import reuse_freed_memory
def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(10):
        torch.ones(2**24)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
faults()
fresh = faults()
reuse_freed_memory()
faults(), faults()
print(fresh, faults())
"""


@pytest.mark.parametrize("count", [0, 1, 5])
def test_working_ahead_keeps_every_item_in_order(count):
    assert list(_one_ahead(str, range(count))) == [str(number) for number in range(count)]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_large_tensors_stop_asking_the_kernel_for_pages():
    printed = subprocess.check_output([sys.executable, "-c", FAULTS_OF_TEN_TENSORS], text=True)
    fresh, reused = map(int, printed.split())
    assert reused < fresh / 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_busy_gpu_gets_every_sample_once_as_a_cpu_finishes_it():
    settings = compose(TrainConfig).augment
    images = torch.from_numpy(np.random.default_rng(0).integers(256, size=(2048, 9, 32, 32))).byte()

    def load(rows):
        numbers = torch.tensor(rows + 1.0).float()
        return Batch(images[rows].pin_memory(), numbers, {"steering_rad": numbers})

    def fed(device, count):
        rng, busy = np.random.default_rng(1), torch.ones(4096, 4096, device=device)
        for batch in feed_to(
            torch.device(device),
            load,
            lambda batch: Augmentation(settings)(batch, rng),
            np.array_split(np.arange(2048), count),
        ):
            if device != "cpu":
                busy @ busy  # so that the batch is read long after it was handed over
            yield batch.images.clone(), batch.labels["steering_rad"].clone()

    def in_order(batches):
        views, labels = (torch.cat(parts).cpu() for parts in zip(*batches, strict=True))
        return views[labels.abs().argsort()], labels[labels.abs().argsort()]

    batches = list(fed("cuda:0", 32))
    assert all(len(labels) == 64 and 16 < (labels < 0).sum() < 48 for _, labels in batches)
    torch.testing.assert_close(in_order(batches), in_order(fed("cpu", 2048 // SAMPLES_AT_ONCE)))
