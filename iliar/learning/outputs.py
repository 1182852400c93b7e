"""What a network can predict. To add an output, subclass `Output` and list it in `OUTPUTS`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import torch

from iliar.control import policy
from iliar.learning.selection import Selection
from iliar.learning.settings import DataSettings
from iliar.recording.dataset import Dataset

if TYPE_CHECKING:
    from iliar.learning.spec import ModelSpec

SLOWEST_SPEED_SHARE = 0.3  # of the usual speed; below it, steering ignores the speed input
SPEED_SHARE_PER_VALUE = 0.25  # of the usual speed
SPEED_LOSS_WEIGHT = 2.0


class LossOptions(NamedTuple):
    criterion: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # from `optimizer.loss`
    too_fast_weight: float


class Output(ABC):
    name: ClassVar[str]  # its key in a batch's labels and in a network's predictions
    onnx_name: ClassVar[str]
    monitored: ClassVar[bool] = False  # whether it counts in `train_loss` and `val_loss`

    def __init__(self, spec: "ModelSpec") -> None:
        self.spec = spec

    @property
    @abstractmethod
    def width(self) -> int:
        """How many of the model's values it takes; 0 if this network does not have it."""

    @abstractmethod
    def labels(self, dataset: Dataset, selection: Selection, settings: DataSettings) -> np.ndarray:
        """One for each row of the dataset, shaped as a prediction; NaN where it is unknown."""

    @staticmethod
    def mirror(labels: torch.Tensor) -> torch.Tensor:
        """The labels of the same frames with left and right swapped."""
        return labels

    @abstractmethod
    def decode(self, values: torch.Tensor, speed_mps: torch.Tensor | None) -> torch.Tensor:
        """From the model's (batch, width) values to predictions in SI units."""

    def loss(
        self, predicted: torch.Tensor, labels: torch.Tensor, options: LossOptions
    ) -> torch.Tensor:
        """The mean over a batch. An unknown label arrives as the prediction itself."""
        return options.criterion(predicted, labels).mean()


class Steering(Output):
    name = "steering_rad"
    onnx_name = policy.STEERING_OUTPUT
    monitored = True

    @property
    def width(self) -> int:
        return 3 if self.spec.settings.speed_input else 1

    def labels(self, dataset: Dataset, selection: Selection, settings: DataSettings) -> np.ndarray:
        """Training labels are averaged within their unbroken run of frames."""
        steering_rad = selection.steering_rad.copy()
        rows = selection.train
        table = dataset.table.iloc[rows].assign(steering_rad=steering_rad[rows])
        runs = ((table.frame.diff() != 1) | (table.recording.diff() != 0)).cumsum()
        by_run = table.steering_rad.groupby(runs)
        steering_rad[rows] = by_run.rolling(settings.smoothing_frames, 1, center=True).mean()
        return steering_rad

    @staticmethod
    def mirror(labels: torch.Tensor) -> torch.Tensor:
        return -labels

    def decode(self, values: torch.Tensor, speed_mps: torch.Tensor | None) -> torch.Tensor:
        if not self.spec.settings.speed_input:
            return values[:, 0]
        usual_mps = self.spec.usual_speed_mps
        assert usual_mps is not None and speed_mps is not None
        # Feedback gains fall as speed rises, so steering is a polynomial in the speed's inverse.
        slowness = usual_mps / speed_mps.clamp(min=SLOWEST_SPEED_SHARE * usual_mps) - 1
        constant, linear, quadratic = values.unbind(1)
        return constant + slowness * (linear + slowness / 2 * quadratic)


class TargetSpeed(Output):
    name = "target_speed_mps"
    onnx_name = policy.TARGET_SPEED_OUTPUT

    @property
    def width(self) -> int:
        return int(self.spec.settings.target_speed and self.spec.usual_speed_mps is not None)

    def labels(self, dataset: Dataset, selection: Selection, settings: DataSettings) -> np.ndarray:
        """The speed that the expert had reached a little later: it is what it was aiming for."""
        table, lead_frames = dataset.table, self.spec.settings.target_speed_lead_frames
        later = table[["recording", "speed_mps"]].shift(-lead_frames)
        return later.speed_mps.where(later.recording == table.recording).to_numpy()

    def decode(self, values: torch.Tensor, speed_mps: torch.Tensor | None) -> torch.Tensor:
        assert self.spec.usual_speed_mps is not None
        return self.spec.usual_speed_mps * (1 + SPEED_SHARE_PER_VALUE * values[:, 0])

    def loss(
        self, predicted: torch.Tensor, labels: torch.Tensor, options: LossOptions
    ) -> torch.Tensor:
        assert self.spec.usual_speed_mps is not None
        error = (predicted - labels) / self.spec.usual_speed_mps
        caution = torch.where(error > 0, options.too_fast_weight, 1.0)
        return SPEED_LOSS_WEIGHT * (caution * error**2).mean()


# In the order of the model's values. Stored checkpoints depend on it, so add at the end.
OUTPUTS: dict[str, type[Output]] = {output.name: output for output in (Steering, TargetSpeed)}
