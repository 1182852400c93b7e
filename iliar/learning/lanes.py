"""Learning from mirrored frames of a drive that may have kept to one side of the road."""

from collections.abc import Mapping

import torch

from iliar.learning.batches import Batch
from iliar.learning.outputs import LineAhead, Named, Output, Shift, Steering


def in_any_lane(
    outputs: Mapping[str, Output], batch: Batch, predicted: Named
) -> tuple[Named, Named]:
    """Predictions and labels in which it does not count where an `other_lane` path starts.

    A mirrored drive in the right lane is one in the left lane. It should teach how the road bends
    and where it points, and nothing of which lane to take.
    """
    assert batch.other_lane is not None
    path_m, labels = predicted[LineAhead.name], batch.labels
    apart_m = (labels[LineAhead.name] - path_m)[:, 0, 1].where(batch.other_lane, 0.0)
    # With its gradient: a label that merely followed the prediction would let both drift away.
    left_m, zeros = apart_m.nan_to_num(), torch.zeros_like(apart_m)
    moved_m = path_m + torch.stack([zeros, left_m], dim=1)[:, None]
    # The steering is that towards the network's own lane; without a line it is unknown.
    shift = Shift(apart_m.detach(), zeros, batch.speed_mps)
    steering_rad = outputs[Steering.name].shift(labels[Steering.name], shift)
    return predicted | {LineAhead.name: moved_m}, labels | {Steering.name: steering_rad}
