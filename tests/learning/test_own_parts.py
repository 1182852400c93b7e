"""Why each part of our own stands in for Lightning's. If a stock one passes, remove ours."""

import ipaddress
import os
import shutil
import signal
import tempfile
from pathlib import Path

import psutil
import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.demos.boring_classes import BoringModel
from pytorch_lightning.plugins import TorchCheckpointIO

from iliar.learning import training
from iliar.learning.callbacks import AtomicCheckpointIO, History, KeepSigtermHandler, RunCheckpoint
from iliar.learning.run_folder import RunFolder
from iliar.recording.dataset import open_dataset
from tests.training import tiny_config
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore")
QUIET = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
SHORT = {"limit_train_batches": 2, "limit_val_batches": 1, "accelerator": "cpu", **QUIET}


class GetsWorse(BoringModel):
    def validation_step(self, *_):
        self.log("val_loss", 1.0 + self.current_epoch)


class Terminate(pl.Callback):
    def on_train_batch_start(self, *_):
        os.kill(os.getpid(), signal.SIGTERM)


def listening():
    sockets = psutil.Process().net_connections()
    return [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]


class NoteListening(pl.Callback):
    def on_train_start(self, trainer, _):
        Path(f"rank_{trainer.global_rank}").write_text(" ".join(listening()))


@pytest.mark.parametrize("stock", [True, False])
def test_only_the_stock_checkpoint_loses_the_best_weights_of_a_moved_run(stock):
    def fit(folder, epochs, resume=None):
        best, history = Path(folder, "best.ckpt"), History(Path("history.json"))
        if resume:
            history.load(resume)
        keeper = RunCheckpoint(best, history, monitor="val_loss")
        if stock:
            keeper = ModelCheckpoint(folder, "best", "val_loss", enable_version_counter=False)
        trainer = pl.Trainer(max_epochs=epochs, callbacks=[history, keeper], **SHORT)
        trainer.fit(GetsWorse(), ckpt_path=resume)
        return best

    fit("first", 1)
    shutil.move("first", "moved")
    best = fit("moved", 2, shutil.copy("moved/best.ckpt", "last.ckpt"))
    assert torch.load(best, weights_only=True)["epoch"] == (1 if stock else 0)


@pytest.mark.parametrize("writer", [TorchCheckpointIO, AtomicCheckpointIO])
def test_only_the_stock_writer_overwrites_in_place_so_that_a_kill_tears_it(writer, monkeypatch):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == os.stat(".").st_dev:
        pytest.skip("needs a temporary folder on another file system, as cluster nodes have")
    monkeypatch.setattr(tempfile, "tempdir", "/dev/shm")
    path = Path("last.ckpt").resolve()
    path.write_text("earlier")
    os.link(path, "same_file")
    writer().save_checkpoint({"epoch": 1}, path)
    assert (Path("same_file").read_bytes() == b"earlier") == (writer is AtomicCheckpointIO)


def test_only_the_stock_handler_of_sigterm_exits_as_if_training_had_finished():
    before = signal.signal(signal.SIGTERM, lambda *_: None)  # submitit ignores it too
    try:
        options = {"max_epochs": 1, "enable_checkpointing": False, **SHORT}
        with pytest.raises(SystemExit) as stop:
            pl.Trainer(callbacks=[Terminate()], **options).fit(BoringModel())
        assert not stop.value.code
        ours = pl.Trainer(callbacks=[KeepSigtermHandler(), Terminate()], **options)
        ours.fit(BoringModel())
        assert ours.global_step == 2
    finally:
        signal.signal(signal.SIGTERM, before)


def test_only_the_stock_rendezvous_listens_beyond_loopback(data):  # noqa: F811
    store = torch.distributed.TCPStore("127.0.0.1", 0, 1, is_master=True)
    assert any(ipaddress.ip_address(address).is_unspecified for address in listening())
    del store
    keys = (
        f"trainer.devices=2 trainer.max_epochs=1 +callbacks.note._target_={__name__}.NoteListening"
    )
    config = tiny_config(data, keys)
    with training.prepare(config, open_dataset([data]), RunFolder(Path("run")), "") as job:
        job.fit()
    addresses = [a for rank in (0, 1) for a in Path(f"rank_{rank}").read_text().split()]
    assert addresses and all(ipaddress.ip_address(each).is_loopback for each in addresses)
