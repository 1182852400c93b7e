"""Lightning's `Trainer`, set up from the config for the hardware at hand."""

import logging
import sys

import joblib
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ProgressBar

from iliar.component import instantiate
from iliar.errors import UserError
from iliar.learning.callbacks import AtomicCheckpointIO, History, KeepSigtermHandler, RunCheckpoint
from iliar.learning.distributed import Cluster
from iliar.learning.recipe import Recipe, TrainerSettings
from iliar.learning.run_folder import RunFolder
from iliar.learning.threads import AdaptiveThreads
from iliar.learning.wander import RemoveWander

log = logging.getLogger(__name__)


def new_trainer(recipe: Recipe, run: RunFolder, cluster: Cluster, history: History) -> pl.Trainer:
    settings, logs, on_gpu = recipe.trainer, run.path / "logs", uses_gpu(recipe.trainer)
    callbacks = [instantiate(f"callbacks.{name}", keys) for name, keys in recipe.callbacks.items()]
    if settings.patience and not any(isinstance(each, EarlyStopping) for each in callbacks):
        callbacks += [
            EarlyStopping("val_loss", patience=settings.patience, check_on_train_epoch_end=False)
        ]
    callbacks += [
        AdaptiveThreads(cluster.processes_sharing_cores),
        RemoveWander(),
        KeepSigtermHandler(),
        history,
        RunCheckpoint(
            run.best_checkpoint,
            history,
            monitor=None if recipe.keeps_last_epoch else "val_loss",
            save_weights_only=True,
            save_on_train_epoch_end=False,
        ),
        RunCheckpoint(run.last_checkpoint, history, save_on_train_epoch_end=True),
    ]
    loggers = [
        instantiate(f"logger.{name}", keys, defaults={"save_dir": logs})
        for name, keys in recipe.logger.items()
    ]
    has_bar = sys.stdout.isatty() or any(isinstance(each, ProgressBar) for each in callbacks)
    defaults = {
        "strategy": "ddp" if cluster.size > 1 else "auto",
        "default_root_dir": logs,
        "enable_progress_bar": has_bar,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "use_distributed_sampler": False,
    }
    return instantiate(
        "trainer",
        defaults | settings.trainer_keys,
        accelerator="cuda" if on_gpu else "cpu",
        precision=_precision(settings, on_gpu),
        callbacks=callbacks,
        logger=loggers or False,
        plugins=[cluster, AtomicCheckpointIO()],
    )


def check_devices(settings: TrainerSettings, processes: int) -> None:
    """Before so many `processes` start here, each of which would load the data."""
    gpus, cores = torch.cuda.device_count(), joblib.cpu_count()
    wants_gpu = settings.accelerator == "gpu" or (settings.accelerator == "auto" and gpus > 0)
    if wants_gpu and gpus < settings.devices:
        raise UserError(
            f"trainer.devices={settings.devices}, but PyTorch sees {gpus} CUDA GPUs; "
            "ask for fewer, or use trainer.accelerator=cpu."
        )
    if not wants_gpu and processes > 2 * cores:
        raise UserError(
            f"trainer.devices={settings.devices} would start that many processes on {cores} "
            "core(s); ask for fewer. One process uses all the cores."
        )


def uses_gpu(settings: TrainerSettings) -> bool:
    if settings.accelerator == "cpu" or not torch.cuda.is_available():
        return False
    try:
        # A card for which this build has no kernels is "available" too, until one has to run.
        torch.ones(1, device="cuda").add(1).item()
    except Exception as error:  # its type differs between builds
        reason = str(error).partition("\n")[0]
        problem = f"PyTorch {torch.__version__} cannot use this GPU ({reason})"
        if settings.accelerator == "gpu":
            raise UserError(
                f"{problem}; get another build from pytorch.org, or use trainer.accelerator=cpu."
            ) from error
        log.warning("%s, so training uses the CPU; pytorch.org has other builds.", problem)
        return False
    return True


def gains_from_bf16(on_gpu: bool) -> bool:
    """Only where the hardware does it natively: emulated, it is slower than fp32."""
    if on_gpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def _precision(settings: TrainerSettings, on_gpu: bool) -> str:
    auto = "bf16-mixed" if gains_from_bf16(on_gpu) else "32-true"
    names = {"auto": auto, "fp32": "32-true", "bf16": "bf16-mixed"}
    return names.get(settings.precision, settings.precision)
