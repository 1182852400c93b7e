"""What is done for speed must not change what is computed."""

import numpy as np
import onnx
import pytest
import torch

from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.control.policy import Policy, network_inputs
from iliar.learning import assembly, augment
from iliar.learning.batches import Batch
from iliar.learning.checkpoint import Checkpoint
from iliar.learning.export import export_onnx
from iliar.learning.images import stack_views
from iliar.learning.selection import select
from iliar.recording.dataset import open_dataset
from tests.training_fixtures import data  # noqa: F401


@pytest.fixture(scope="module")
def dataset(data):  # noqa: F811
    return open_dataset([data])


def new_network(dataset, model):
    untrained = [] if model == "pilotnet" else ["model.pretrained=false"]
    config = compose(TrainConfig, [f"model={model}", "network.size_px=32", *untrained])
    spec = assembly.specify(dataset, select(dataset, config.data), config.model, config.network)
    return assembly.new_network(config.model, spec, 0).eval()


def test_augmenting_in_parts_gives_what_one_pass_does(monkeypatch):
    settings = compose(TrainConfig, ["augment.blur_share=0.5"]).augment
    images = torch.from_numpy(np.random.default_rng(0).integers(256, size=(17, 9, 8, 8))).byte()

    def augmented(values):
        monkeypatch.setattr(augment, "CACHED_VALUES_PER_THREAD", values)
        batch = Batch(images, torch.ones(17), {"steering_rad": torch.arange(17.0)})
        return augment.Augmentation(settings)(batch, np.random.default_rng(1))

    torch.testing.assert_close(augmented(1000), augmented(10**9))


def test_training_sees_what_the_exported_graph_makes_of_the_frames(dataset):
    network, frames = new_network(dataset, "pilotnet"), dataset.frames(50)
    network.predict = lambda views, _: {"views": views}
    seen = network(*map(torch.tensor, network_inputs(frames, (32, 32)).values()))
    stored = torch.from_numpy(stack_views(frames, network.spec))
    assert (255 * seen[0] - network.spec.crop_stored(stored)).abs().max() < 0.51


@pytest.mark.parametrize("model", ["pilotnet", "resnet9ch", "transformer", "multicam"])
def test_every_model_exports_to_int8(dataset, model, tmp_path):
    samples = [(dataset.frames(row), 10.0) for row in range(0, 160, 10)]
    path = tmp_path / "model.onnx"
    assert export_onnx(Checkpoint(new_network(dataset, model), samples, {}), path, "int8") < 0.05
    assert Policy(path).metadata["precision"] == "int8"
    nodes = onnx.load(path).graph.node
    dequantised = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    convolutions = [node for node in nodes if node.op_type == "Conv"]
    assert convolutions and all(set(node.input[:2]) <= dequantised for node in convolutions)
