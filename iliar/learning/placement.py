"""Which of a run's processes this one is. Finding out needs no torch."""

import os
from dataclasses import dataclass

from iliar.errors import UserError
from iliar.learning.settings import TrainerSettings


@dataclass(frozen=True)
class Placement:
    """Process 0 leads: it alone writes, exports, drives and tracks."""

    rank: int
    devices: int  # processes on each node
    nodes: int
    by_srun: bool  # or else the leader starts the others
    meeting_file: str = ""  # where the processes of a single node find each other

    @property
    def size(self) -> int:
        return self.devices * self.nodes


def place(settings: TrainerSettings) -> Placement:
    tasks = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))
    nodes = int(os.environ.get("SLURM_STEP_NUM_NODES", 1))
    if tasks == 1 and settings.num_nodes == 1:
        return Placement(0, settings.devices, 1, by_srun=False)
    if (tasks, nodes) != (settings.devices * settings.num_nodes, settings.num_nodes):
        raise UserError(
            f"trainer.devices={settings.devices} and trainer.num_nodes={settings.num_nodes} do not "
            f"fit the {tasks} task(s) on {nodes} node(s) that were started; use `srun --nodes="
            f"{settings.num_nodes} --ntasks-per-node={settings.devices}`, as slurm/ddp.sbatch does."
        )
    return Placement(int(os.environ["SLURM_PROCID"]), settings.devices, nodes, by_srun=True)
