import numpy as np
import onnxruntime as ort
import pytest
import torch

from iliar.control.policy import network_inputs
from iliar.learning import outputs
from iliar.recording.dataset import open_dataset
from iliar.workflows.train import train
from tests.training import TRAIN_ONLY, tiny_config
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401


class Points(outputs.Output):
    """Two points, of which the first is known for half of the frames, and the second for none."""

    name, onnx_name, width = "points_m", "points", 4
    monitored = True

    def labels(self, dataset, selection, settings):
        points_m = np.full((len(dataset.table), 2, 2), np.nan)
        points_m[::2, 0] = [0.5, 0.25]
        return points_m

    @staticmethod
    def mirror(labels):
        return labels * torch.tensor([1, -1])

    def decode(self, values, speed_mps):
        return values.view(-1, 2, 2)


def test_a_new_output_needs_only_its_class_to_be_learnt_and_exported(data, monkeypatch):  # noqa: F811
    monkeypatch.setitem(outputs.OUTPUTS, Points.name, Points)
    keys = "augment.mirror_share=1 optimizer.lr=0.02 model.dropout=0 trainer.max_epochs=25"
    keys += " trainer.patience=null"  # it validates on frames that are not mirrored
    session = ort.InferenceSession(train(tiny_config(data, f"{TRAIN_ONLY} {keys}")).model)
    feed = network_inputs(open_dataset([data]).frames(0), (32, 32))
    (points_m,) = session.run(["points"], feed)
    assert points_m.shape == (1, 2, 2) and np.isfinite(points_m).all()
    assert points_m[0, 0] == pytest.approx([0.5, -0.25], abs=0.15)
