"""The processes that train one network with DDP. Only rank 0 writes, exports, drives and tracks.

Lightning's launcher repeats the command line, which would repeat a whole sweep or demo, and its
rendezvous listens on every interface. On one node, these meet in a file and talk on loopback.
"""

import multiprocessing
import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from multiprocessing.process import BaseProcess
from pathlib import Path

import torch
from pytorch_lightning.plugins.environments import LightningEnvironment, SLURMEnvironment
from torch import distributed

from iliar.errors import UserError
from iliar.learning.recipe import TrainerSettings
from iliar.processes import exit_with_parent

# Rank 0 may have to wait for another job, and to index and decode the data.
RENDEZVOUS_TIMEOUT = timedelta(days=1)
EXIT_TIMEOUT_S = 30


def global_rank(settings: TrainerSettings) -> int:
    """Of a process that the user or srun started."""
    tasks = (_slurm("STEP_NUM_TASKS", 1), _slurm("STEP_NUM_NODES", 1))
    if not _started_by_srun() and settings.num_nodes == 1:
        return 0
    if tasks != (settings.devices * settings.num_nodes, settings.num_nodes):
        raise UserError(
            f"trainer.devices={settings.devices} and trainer.num_nodes={settings.num_nodes} do not "
            f"fit the {tasks[0]} task(s) on {tasks[1]} node(s) that were started; use `srun "
            f"--nodes={settings.num_nodes} --ntasks-per-node={settings.devices}`, as "
            "slurm/ddp.sbatch does."
        )
    return _slurm("PROCID")


def release_workers(settings: TrainerSettings) -> None:
    """For rank 0: let srun's other tasks exit when there is nothing to train."""
    if _started_by_srun():
        cluster = Cluster(settings, 0)
        cluster.broadcast_run(None)
        cluster.wait_until_ready()


class Cluster(LightningEnvironment):
    creates_processes_externally = True

    def __init__(self, settings: TrainerSettings, rank: int, store_file: str = "") -> None:
        super().__init__()
        self.rank, self.size = rank, settings.devices * settings.num_nodes
        # srun gives each task cores of its own.
        self.processes_sharing_cores = 1 if _started_by_srun() else self.size
        self._settings, self._workers = settings, list[BaseProcess]()
        step = "-".join(str(_slurm(key)) for key in ("JOB_ID", "STEP_ID", "RESTART_COUNT"))
        self._store_file = store_file or f"{tempfile.gettempdir()}/iliar-{step}"

    def local_rank(self) -> int:
        return self.rank % self._settings.devices

    def node_rank(self) -> int:
        return self.rank // self._settings.devices

    @contextmanager
    def spawn_workers(self, work: Callable[["Cluster"], None]) -> Iterator[None]:
        """For rank 0: call `work` in a new process for each other device, unless srun has."""
        with tempfile.TemporaryDirectory() as scratch:
            try:
                for rank in range(1, self.processes_sharing_cores):
                    self._store_file = f"{scratch}/store"
                    arguments = (work, Cluster(self._settings, rank, self._store_file), os.getpid())
                    worker = multiprocessing.get_context("spawn").Process(
                        target=_run_worker, args=arguments
                    )
                    worker.start()
                    self._workers.append(worker)
                yield
                for each in self._workers:
                    each.join(EXIT_TIMEOUT_S)
            finally:
                for each in self._workers:
                    each.kill()
                    each.join()

    def broadcast_run(self, path: Path | None) -> Path | None:
        """Rank 0 tells the others its run's folder, or that there is nothing to train."""
        if self.size == 1:
            return path
        self._store: distributed.Store
        if self._settings.num_nodes > 1:
            slurm = SLURMEnvironment(auto_requeue=False)
            self._store = distributed.TCPStore(
                slurm.main_address, slurm.main_port, self.size, self.rank == 0, RENDEZVOUS_TIMEOUT
            )
        else:
            self._store = distributed.FileStore(self._store_file, self.size)
            self._store.set_timeout(RENDEZVOUS_TIMEOUT)
        if self.rank == 0:
            self._store.set("run", str(path or ""))
        text = self._store.get("run").decode()
        return Path(text) if text else None

    def wait_until_ready(self) -> None:
        """Rank 0 waits for the others, and notices if one that it started has failed."""
        self._store.set(f"ready {self.rank}", "")
        while self.rank == 0 and not self._store.check([f"ready {n}" for n in range(self.size)]):
            if any(worker.exitcode is not None for worker in self._workers):
                raise UserError("A training process ended early; see its message above.")
            time.sleep(0.05)

    @contextmanager
    def process_group(self, on_gpu: bool) -> Iterator[None]:
        if self.size == 1:
            yield
            return
        self.wait_until_ready()
        self._store.wait(["ready 0"])  # which can take longer than a process group would wait
        if self._settings.num_nodes == 1:
            for backend in ("GLOO", "NCCL"):
                os.environ.setdefault(f"{backend}_SOCKET_IFNAME", socket.if_indextoname(1))
        if on_gpu:
            torch.cuda.set_device(self.local_rank())
        distributed.init_process_group(
            "nccl" if on_gpu else "gloo", store=self._store, rank=self.rank, world_size=self.size
        )
        yield
        # Not after an error: it would wait for the others, which wait for this one.
        distributed.destroy_process_group()


def _slurm(key: str, default: int = 0) -> int:
    return int(os.environ.get(f"SLURM_{key}", default))


def _started_by_srun() -> bool:
    return _slurm("STEP_NUM_TASKS") > 1


def _run_worker(work: Callable[[Cluster], None], cluster: Cluster, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # rank 0 answers Ctrl-C for all
    exit_with_parent(parent)
    work(cluster)
