import numpy as np
import pytest
import torch

from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.control.policy import network_inputs
from iliar.errors import UserError
from iliar.learning import assembly
from iliar.learning.augment import to_unit_range
from iliar.learning.data import DrivingData
from iliar.learning.selection import select
from iliar.recording.dataset import open_dataset
from tests.chunks import foreign_chunk, record, sample


def prepared(root, *overrides):
    config = compose(
        TrainConfig, ["network.size_px=32", "data.validation_gap_frames=2", *overrides]
    )
    dataset = open_dataset([root])
    selection = select(dataset, config.data)
    spec = assembly.specify(dataset, selection, config.model, config.network)
    data = DrivingData(dataset, selection, config.data, config.augment, spec, seed=0)
    data.setup("fit")
    return data, assembly.new_network(config.model, spec, 0).eval()


@pytest.mark.parametrize("cameras", [1, 3])
def test_training_and_the_car_see_the_same_in_frames_of_any_size(tmp_path, cameras):
    samples = [sample(n, cameras=cameras, size_px=(40, 72)) for n in range(40)]
    (tmp_path / "foreign.bin").write_bytes(foreign_chunk(samples))
    data, network = prepared(tmp_path)
    seen = []
    network.model.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    network.predict(to_unit_range(data.load(np.array([7])).images), None)
    network(*map(torch.tensor, network_inputs(samples[7].frames, (32, 32)).values()))
    assert seen[0].shape == (1, 3 * cameras, 12, 16)
    torch.testing.assert_close(*seen, atol=0.06, rtol=0)


def test_the_cache_changes_no_batch_and_validation_is_as_recorded(tmp_path):
    record(tmp_path, map(sample, range(60)))
    keys = ("data.smoothing_frames=5", "data.oversample=3")
    whole, part, none = (prepared(tmp_path, *keys, f"data.cache_gb={gb}")[0] for gb in (1, 2e-5, 0))
    rows = whole.epoch_rows(0)
    for other in (part, none):
        torch.testing.assert_close(other.load(rows), whole.load(rows), equal_nan=True)
    assert not np.allclose(whole.load(rows).labels["steering_rad"], whole.steering_rad[rows])
    (batch,) = none.val_dataloader()
    assert batch.labels["steering_rad"].numpy() == pytest.approx(
        np.sin(none.selection.validation / 7)
    )


def test_the_target_speed_is_a_later_speed_of_the_same_recording(tmp_path):
    for _ in range(2):
        record(tmp_path, map(sample, range(30)))
    labels = prepared(tmp_path)[0].load(np.array([4, 25, 34])).labels
    assert labels["target_speed_mps"].tolist() == pytest.approx([5.24, np.nan, 5.24], nan_ok=True)


def test_a_jpeg_that_only_decoding_shows_broken_is_named_and_weighs_nothing(tmp_path):
    samples = [sample(n) for n in range(40)]
    cut = samples[9].frames.centre[:-150] + b"\xff\xd9"
    samples[9] = samples[9]._replace(frames=samples[9].frames._replace(centre=cut))
    (tmp_path / "foreign.bin").write_bytes(foreign_chunk(samples))
    keys = ("data.validation_recordings=[0-9]",)
    data = prepared(tmp_path, *keys)[0]
    for labels in data.load(np.array([8, 9])).labels.values():
        assert labels.isnan().tolist() == [False, True]
    with pytest.raises(UserError, match=r"foreign\.bin frame 9: broken JPEG"):
        prepared(tmp_path, *keys, "data.max_damaged_share=0.01")
