"""Muon for the small hidden layers, and AdamW for all else.

Muon steps along the nearest orthogonal matrix to the momentum, so that rare features are learnt as
fast as common ones. `torch.optim.Muon` takes neither convolutions nor the remaining parameters.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import torch

from iliar.learning.trainer import gains_from_bf16

MOMENTUM = 0.9
# The quintic Newton-Schulz iteration of Jordan et al., as in torch.optim.Muon.
COEFFICIENTS, ITERATIONS = (3.4445, -4.775, 2.0315), 4
STEP_RMS = 0.5  # of an update, as a share of the learning rate
MAX_WEIGHTS = 300_000  # a larger layer costs more to orthogonalise than to run
# A dead unit's momentum fades into subnormal floats, which Intel processors multiply very
# slowly. This share of the norm, to the fourth power, is still a normal float.
NEGLIGIBLE = 1e-9

_has_bf16 = cache(gains_from_bf16)


class Muon(torch.optim.AdamW):
    """Later parameter groups, which hold pretrained weights, are left to AdamW."""

    def __init__(self, params: Iterable[Any], lr: float, weight_decay: float = 0.0) -> None:
        super().__init__(params, lr, weight_decay=weight_decay)
        # Not as an argument, or in fp16 PyTorch would hand over gradients that are still scaled.
        for group in self.param_groups:
            group["fused"] = True
        *hidden, _output_layer = [p for p in self.param_groups[0]["params"] if p.ndim > 1] or [None]
        self._matrices = [
            each for each in hidden if each is not None and each.numel() <= MAX_WEIGHTS
        ]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for weights in self._matrices:
            if weights.grad is not None:
                self._update(weights, weights.grad)
                weights.grad = None  # so that AdamW passes it over
        super().step()
        return loss

    @torch.no_grad()
    def _update(self, weights: torch.Tensor, gradient: torch.Tensor) -> None:
        group, state = self.param_groups[0], self.state[weights]
        if not state:
            state |= {"step": torch.zeros(()), "momentum": torch.zeros_like(weights)}
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM).flatten(1)
        update = _orthogonalised(ahead.bfloat16() if _has_bf16(ahead.is_cuda) else ahead)
        rate = group["lr"] * STEP_RMS * math.sqrt(max(ahead.shape))
        weights.mul_(1 - rate * group["weight_decay"]).sub_(
            update.reshape(weights.shape), alpha=rate
        )


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = COEFFICIENTS
    matrix = (matrix / (matrix.norm() + 1e-7)).hardshrink(NEGLIGIBLE)
    for _ in range(ITERATIONS):
        square = matrix @ matrix.T
        factor = torch.addmm(square, square, square, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, factor, matrix, beta=linear)
    return matrix
