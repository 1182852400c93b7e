"""The processes that train one network together, with DDP.

Lightning's own launcher repeats the command line, which would repeat a whole sweep or demo, and
its rendezvous listens on every interface. On one node, these meet in a file and talk on loopback.
"""

import multiprocessing
import os
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from multiprocessing.process import BaseProcess
from pathlib import Path

import torch
from pytorch_lightning.plugins.environments import LightningEnvironment, SLURMEnvironment
from torch import distributed

from iliar.errors import UserError
from iliar.learning.placement import Placement

# The leader may have to wait for another job, and to index and decode the data.
MEETING_TIMEOUT = timedelta(days=1)
EXIT_TIMEOUT_S = 30
TRAIN, GO_HOME = b"train", b"go home"


class Team(LightningEnvironment):
    def __init__(self, placement: Placement) -> None:
        super().__init__()
        self.placement = placement
        self._started: list[BaseProcess] = []

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return self.placement.rank % self.placement.devices

    def node_rank(self) -> int:
        return self.placement.rank // self.placement.devices

    @contextmanager
    def recruited(self, assist: Callable[[Placement], None]) -> Iterator[None]:
        """For the leader: run `assist` in a new process for each other device, unless srun has."""
        if self.placement.by_srun or self.placement.size == 1:
            yield
            return
        all_threads = torch.get_num_threads()
        threads = max(1, all_threads // self.placement.size)
        with tempfile.TemporaryDirectory() as scratch:
            self.placement = replace(self.placement, meeting_file=f"{scratch}/meeting")
            try:
                torch.set_num_threads(threads)
                for rank in range(1, self.placement.size):
                    arguments = (assist, replace(self.placement, rank=rank), threads)
                    process = multiprocessing.get_context("spawn").Process(
                        target=_assist, args=arguments
                    )
                    process.start()
                    self._started.append(process)
                yield
                for started in self._started:
                    started.join(EXIT_TIMEOUT_S)
            finally:
                torch.set_num_threads(all_threads)
                for started in self._started:
                    started.kill()
                    started.join()

    @contextmanager
    def gathered(self, on_gpu: bool) -> Iterator[bool]:
        """Wait until all are ready. Yields false if the leader found nothing to train."""
        if self.placement.size == 1:
            yield True
            return
        store = self._meet(TRAIN)
        if store is None:
            yield False
            return
        if self.placement.nodes == 1:
            loopback = socket.if_indextoname(1)
            os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)
            os.environ.setdefault("NCCL_SOCKET_IFNAME", loopback)
        if on_gpu:
            torch.cuda.set_device(self.local_rank())
        distributed.init_process_group(
            "nccl" if on_gpu else "gloo",
            store=store,
            rank=self.placement.rank,
            world_size=self.placement.size,
        )
        yield True
        # Not after an error: it would wait for the others, which wait for this one.
        distributed.destroy_process_group()

    def dismiss(self) -> None:
        """For the leader: release srun's other tasks when there is nothing to train."""
        self._meet(GO_HOME)

    def _meet(self, order: bytes) -> distributed.Store | None:
        store, rank = self._open_store(), self.placement.rank
        if rank == 0:
            store.set("order", order.decode())
            while not store.check([f"heard {other}" for other in range(1, self.placement.size)]):
                if any(process.exitcode is not None for process in self._started):
                    raise UserError("A training process ended early; see its message above.")
                time.sleep(0.05)
        else:
            order = store.get("order")
            store.set(f"heard {rank}", "")
        return store if order == TRAIN else None

    def _open_store(self) -> distributed.Store:
        place = self.placement
        if place.nodes > 1:
            slurm = SLURMEnvironment(auto_requeue=False)
            return distributed.TCPStore(
                slurm.main_address, slurm.main_port, place.size, place.rank == 0, MEETING_TIMEOUT
            )
        store = distributed.FileStore(place.meeting_file or _srun_meeting_file(), place.size)
        store.set_timeout(MEETING_TIMEOUT)
        return store


def _srun_meeting_file() -> str:
    step = (os.environ.get(f"SLURM_{key}", "0") for key in ("JOB_ID", "STEP_ID", "RESTART_COUNT"))
    return str(Path(tempfile.gettempdir(), "-".join(["iliar", *step])))


def _assist(assist: Callable[[Placement], None], placement: Placement, threads: int) -> None:
    def end_with_leader() -> None:
        leader = multiprocessing.parent_process()
        assert leader is not None
        leader.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the leader answers Ctrl-C for all
    threading.Thread(target=end_with_leader, daemon=True).start()
    torch.set_num_threads(threads)
    assist(placement)
