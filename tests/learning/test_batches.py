import platform
import subprocess
import sys

import numpy as np
import pytest
import torch

from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.learning.augment import augment
from iliar.learning.batches import Batch, _one_ahead, feed_to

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
def test_a_busy_gpu_gets_the_batches_that_a_cpu_does():
    settings = compose(TrainConfig).augment
    images = torch.from_numpy(np.random.default_rng(0).integers(256, size=(320, 9, 64, 64))).byte()

    def fed(device):
        rng, busy = np.random.default_rng(1), torch.ones(4096, 4096, device=device)
        for batch in feed_to(
            torch.device(device),
            lambda rows: Batch(images[rows].pin_memory(), torch.tensor(rows).float()),
            lambda batch: Batch(*augment(*batch, settings, rng)),
            np.array_split(np.arange(320), 20),
        ):
            if device != "cpu":
                busy @ busy  # so that the batch is read long after it was handed over
            yield [part.clone() for part in batch]

    torch.testing.assert_close(list(fed("cuda:0")), list(fed("cpu")), check_device=False)
