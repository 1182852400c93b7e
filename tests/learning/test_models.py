import shutil
from pathlib import Path

import onnx
import pytest
import torch
from safetensors.torch import save_file
from torchvision.models import resnet18

from iliar.analysis.saliency import CameraAttention
from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.control.policy import Policy
from iliar.errors import UserError
from iliar.learning import assembly, export
from iliar.learning.checkpoint import load_checkpoint
from iliar.learning.run_folder import RunFolder
from iliar.learning.selection import select
from iliar.recording.dataset import open_dataset
from iliar.workflows.train import train
from tests.chunks import record, sample
from tests.driving import laps
from tests.training_fixtures import own_folder, own_store  # noqa: F401

STORED = Path(__file__).parents[1] / "stored" / "run_v1"
QUICK = (
    "trainer.max_epochs=1 data.validation_gap_frames=0 closing_drive=none tracking.enabled=false"
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return record(tmp_path_factory.mktemp("data"), map(sample, range(20)))


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "resnet18.safetensors"
    save_file(resnet18().state_dict(), path)
    return path


def configured(data, overrides):
    return compose(TrainConfig, [f"data.root={data}", *f"{QUICK} {overrides}".split()])


def network(data, overrides):
    config = configured(data, overrides)
    dataset = open_dataset([data])
    spec = assembly.specify(dataset, select(dataset, config.data), config.model, config.network)
    return assembly.new_network(config.model, spec, 0)


def signature(values):
    return {v.name: [d.dim_value for d in v.type.tensor_type.shape.dim] for v in values}


@pytest.mark.parametrize("model", ["pilotnet", "resnet9ch", "transformer", "multicam"])
def test_each_model_trains_exports_to_the_contract_and_drives(data, weights, model):
    pretrained = "" if model == "pilotnet" else f"model.weights={weights}"
    run = train(configured(data, f"model={model} {pretrained}"))
    assert {"val_loss", "val_mae", "val_r2"} <= run.read_metrics().keys()

    alone = shutil.copy(run.model, "alone.onnx")
    graph = onnx.load(alone).graph
    assert signature(graph.input) == {
        name: [1, 3, 128, 128] for name in ("left", "forward", "right")
    }
    assert signature(graph.output) == {"output": [1], "target_speed": [1], "confidence": [1]}
    assert "BatchNormalization" not in {node.op_type for node in graph.node}
    assert b"site-packages" not in Path(alone).read_bytes()

    policy = Policy(Path(alone))
    assert policy.metadata["data_fingerprint"] == run.read_metadata().data_fingerprint
    shares = CameraAttention(policy).shares(sample(0).frames, 0.0)
    assert shares.sum() == pytest.approx(1) if model == "multicam" else shares is None
    # It has never seen a road, so its confidence would rightly keep it from moving.
    drive = f"controller.model_path={alone} controller.use_confidence=false"
    assert laps(f"{drive} circuit=circuit1 laps=0.003").finished


def test_the_classic_recipe_is_the_classic_one(data, weights):
    config = configured(data, "experiment=classic")
    assert (config.optimizer.target, config.optimizer.lr, config.optimizer.weight_decay) == (
        "torch.optim.Adam",
        1e-4,
        1e-4,
    )
    assert (config.data.batch_size, config.trainer.precision, config.augment.mirror_share) == (
        64,
        "fp32",
        0,
    )
    classic, ours = (
        network(data, f"{k} model.weights={weights}")
        for k in ("experiment=classic", "model=resnet9ch")
    )
    stem = classic.model.trunk.conv1.weight
    assert torch.equal(stem[:, :3], stem[:, 6:]) and torch.allclose(
        stem, 3 * ours.model.trunk.conv1.weight
    )
    assert classic.spec.outputs == 1 and classic.spec.shape == (9, 128, 128)


def test_only_a_model_for_high_speed_takes_the_speed(data):
    policy = Policy(train(configured(data, "network.speed_input=true network.size_px=32")).model)
    slow, fast = (policy.predict(sample(0).frames, speed_mps) for speed_mps in (2.0, 20.0))
    assert slow.steering_rad != fast.steering_rad and slow.target_speed_mps == fast.target_speed_mps


def test_weights_that_cannot_be_had_are_an_error(data):
    with pytest.raises(UserError, match=r"iliar prefetch.*model\.pretrained=false"):
        network(data, "model=resnet9ch model.weights=missing.safetensors")


def test_an_export_that_differs_from_pytorch_is_not_written(monkeypatch):
    checkpoint, trace = load_checkpoint(RunFolder(STORED).best_checkpoint), export._trace

    def trace_then_drift(*arguments):
        model = trace(*arguments)
        checkpoint.network.model.head[-1].bias.data += 0.1
        return model

    monkeypatch.setattr(export, "_trace", trace_then_drift)
    with pytest.raises(UserError, match="differs from PyTorch"):
        export.export_onnx(checkpoint, Path("model.onnx"))
    assert not list(Path().iterdir())


def test_a_checkpoint_cannot_run_code():
    stored = torch.load(RunFolder(STORED).best_checkpoint, weights_only=True)
    stored["iliar"]["model"] = {"_target_": "os.system"}
    torch.save(stored, "names_a_function.ckpt")
    torch.save({"iliar": Path("an object")}, "pickled.ckpt")
    for name, cause in (
        ("names_a_function", "needs the model class"),
        ("pickled", "no iliar checkpoint"),
    ):
        with pytest.raises(UserError, match=cause):
            load_checkpoint(Path(f"{name}.ckpt"))


def test_the_stored_run_of_version_1_opens_whole():
    run = RunFolder(STORED)
    assert run.read_metadata().key and len(run.read_history()) == run.read_metrics()["epochs"]
    checkpoint = load_checkpoint(run.best_checkpoint)
    export.export_onnx(checkpoint, Path("again.onnx"))
    then, now = (
        Policy(path).predict(*checkpoint.samples[0]) for path in (run.model, Path("again.onnx"))
    )
    assert now[:2] == pytest.approx(then[:2], abs=1e-4) and now.path_xy_m is None
