import pytest
import torch

from iliar.learning.assembly import assemble
from iliar.learning.contrast import LocalContrast
from iliar.recording.dataset import open_dataset
from tests.training import record, tiny_config


@pytest.mark.parametrize(("vehicle", "used"), [("audibot", True), ("small_car", False)])
def test_it_is_the_default_except_on_simulated_model_tracks(tmp_path, vehicle, used):
    data = record(tmp_path, f"vehicle={vehicle}")
    network, *_ = assemble(tiny_config(data), open_dataset([data]), "test")
    assert isinstance(network.contrast, LocalContrast) == used


def test_an_edge_looks_the_same_in_deep_shadow():
    stripes = (torch.arange(64) % 8 < 2).float().expand(1, 3, 24, 64) * 4
    shaded = stripes * torch.where(torch.arange(64) < 32, 1.0, 0.3) - 1
    seen, in_shade = map(LocalContrast(24, 64), (stripes, shaded))
    assert (seen - in_shade)[..., 44:].abs().max() < 0.05 * seen.abs().max()


def test_a_view_does_not_change_its_neighbours_and_a_blank_one_stays_blank():
    views = torch.randn(2, 9, 16, 20, generator=torch.Generator().manual_seed(0))
    blocked = views.index_fill(1, torch.arange(3), 0.7)
    before, after = map(LocalContrast(16, 20), (views, blocked))
    assert torch.equal(before[:, 3:], after[:, 3:]) and after[:, :3].abs().max() < 1e-4
