from pathlib import Path

import pytest
import timm
import torch
from safetensors.torch import save_file

from iliar.config.compose import compose
from iliar.config.training import PrefetchConfig, TrainConfig
from iliar.control.policy import Policy
from iliar.errors import UserError
from iliar.learning import assembly
from iliar.recording.dataset import open_dataset
from iliar.workflows.prefetch import prefetch
from iliar.workflows.train import train
from tests.training import TRAIN_ONLY
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401


@pytest.fixture
def configured(data):  # noqa: F811
    keys = f"data.root={data} model=timm network.size_px=32 trainer.max_epochs=1 {TRAIN_ONLY}"
    return lambda overrides: compose(TrainConfig, f"{keys} {overrides}".split())


def new_network(config):
    return assembly.assemble(config, open_dataset(config.data.roots), "")[0]


def test_a_backbone_by_name_is_prefetched_trained_from_those_weights_and_exported(configured):
    source = timm.create_model("test_resnet")
    save_file(source.state_dict(), "source.safetensors")
    keys = ["model=timm", "model.name=test_resnet", "model.weights=source.safetensors"]
    for _ in range(2):
        prefetch(compose(PrefetchConfig, [*keys, "out=weights"]))
    config = configured("model.name=test_resnet model.weights=weights/test_resnet.safetensors")
    model = new_network(config).model
    assert torch.equal(model.backbone.layer1[0].conv1.weight, source.layer1[0].conv1.weight)
    assert len(model.pretrained_parameters()) == len(list(model.parameters())) - 2
    assert Policy(train(config).model).metadata["model"].endswith("TimmModel")


def test_a_backbone_with_a_fixed_input_size_is_fitted_to_the_views(configured):
    save_file(timm.create_model("test_vit").state_dict(), "vit.safetensors")
    network = new_network(configured("model.name=test_vit model.weights=vit.safetensors"))
    assert network(*torch.rand(3, 1, 3, 32, 32))[0].shape == (1,)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("model.name=resnet19", "timm has no model.name=resnet19"),
        ("model.name=resnet18.no_such_tag", "timm has no model.name"),
        ("model.name=local-dir:resnet18", "timm has no model.name"),
        ("model.name=test_resnet model.weights=text.safetensors", "has no weights of test_resnet"),
    ],
)
def test_an_unknown_name_or_wrong_weights_are_named(configured, overrides, message):
    Path("text.safetensors").write_text("no weights")
    with pytest.raises(UserError, match=message):
        new_network(configured(overrides))
