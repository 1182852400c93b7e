"""Learning from mirrored frames of a drive that may have kept to one side of the road."""

from collections.abc import Mapping

import torch

from iliar.learning.batches import Batch
from iliar.learning.outputs import LineAhead, Named, Output, Shift


def in_chosen_lane(outputs: Mapping[str, Output], batch: Batch, predicted: Named) -> Named:
    """The labels, with each `other_lane` line moved sideways to start where the network's does.

    A mirrored drive in the right lane is one in the left lane. So moved, it teaches how the road
    bends and where it points, and nothing of which lane to take.
    """
    assert batch.other_lane is not None
    apart_m = (batch.labels[LineAhead.name] - predicted[LineAhead.name].detach())[:, 0, 1]
    left_m = apart_m.where(batch.other_lane, 0.0)  # NaN without a line, which then teaches nothing
    shift = Shift(left_m, torch.zeros_like(left_m), batch.speed_mps)
    return {name: outputs[name].shift(labels, shift) for name, labels in batch.labels.items()}
