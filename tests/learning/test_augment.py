import numpy as np
import pytest
import torch
from torchvision.transforms import functional

from iliar.learning.augment import Augmentation, to_unit_range
from iliar.learning.batches import Batch
from iliar.learning.settings import AugmentSettings

IMAGES = torch.randint(70, 150, (6, 9, 8, 10), dtype=torch.uint8, generator=torch.manual_seed(0))
LABELS = torch.arange(1.0, 7.0)


def augmented(**changes):
    nothing = {
        key: 0.0 for key, field in AugmentSettings.model_fields.items() if field.is_required()
    }
    batch = Batch(IMAGES, LABELS, {"steering_rad": LABELS, "target_speed_mps": LABELS})
    batch = Augmentation(AugmentSettings(**nothing | changes))(batch, np.random.default_rng(0))
    assert torch.equal(batch.labels["target_speed_mps"], LABELS)
    return batch.images, batch.labels["steering_rad"]


def test_nothing_asked_is_only_scaling():
    torch.testing.assert_close(augmented(), (to_unit_range(IMAGES), LABELS))


def test_mirroring_swaps_the_side_cameras_and_negates_the_label():
    pixels, labels = augmented(mirror_share=0.5)
    assert 0 < (labels < 0).sum() < 6 and torch.equal(labels.abs(), LABELS)
    for before, after, label in zip(to_unit_range(IMAGES), pixels, labels, strict=True):
        mirrored = torch.cat([before[6:], before[3:6], before[:3]]).flip(2)
        torch.testing.assert_close(after, mirrored if label < 0 else before)


@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation"])
def test_colour_changes_are_torchvisions_with_one_factor_for_all_three_views(name):
    adjust, factors = getattr(functional, f"adjust_{name}"), []
    for before, after in zip(to_unit_range(IMAGES), augmented(**{name: 0.4})[0], strict=True):
        views, after = before.view(3, 3, 8, 10), after.view(3, 3, 8, 10)
        base = adjust(views, 0.0)
        factors.append(float(((after - base) * (views - base)).sum() / ((views - base) ** 2).sum()))
        torch.testing.assert_close(after, adjust(views, factors[-1]), atol=2e-3, rtol=0)
    assert min(factors) >= 0.6 and max(factors) <= 1.4 and np.std(factors) > 0.05


def test_blur_smooths_and_only_a_side_camera_is_ever_blocked():
    assert augmented(blur_share=1.0)[0].std() < 0.99 * to_unit_range(IMAGES).std()
    black = augmented(blocked_side_share=1.0)[0].view(6, 3, -1).amax(dim=2) == 0
    assert (black.sum(dim=1) == 1).all() and not black[:, 1].any()
