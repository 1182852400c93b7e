"""What a network can predict. To add an output, subclass `Output` and list it in `OUTPUTS`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch.nn import functional

from iliar.camera.bend import Bend
from iliar.control import policy
from iliar.control.recovery import steering_back_per_m
from iliar.learning.selection import Selection
from iliar.learning.settings import DataSettings
from iliar.recording.dataset import Dataset
from iliar.recording.geometry import read_geometry
from iliar.recording.hindsight import steady_steering_rad

if TYPE_CHECKING:
    from iliar.learning.spec import ModelSpec

SLOWEST_SPEED_SHARE = 0.3  # of the usual speed; below it, steering ignores the speed input
SPEED_SHARE_PER_VALUE = 0.25  # of the usual speed
SPEED_LOSS_WEIGHT = 2.0
USUAL_LOCK_RAD = 10.05  # beside a path, any car's steering is learnt as if it had this range
PATH_LOSS_WEIGHT = 6.0
CONFIDENCE_LOSS_WEIGHT = 0.5
# Confidence is taught to be a half where the near path is this far to one side of the truth.
TOLERATED_WHEELBASES = 0.4
NEAR_POINTS = slice(1, 5)

Named = dict[str, torch.Tensor]  # by the name of the output


class LossOptions(NamedTuple):
    criterion: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # from `optimizer.loss`
    too_fast_weight: float


class Shift(NamedTuple):
    """How far warps have moved each sample's car, and how fast it was going."""

    left_m: torch.Tensor
    turn_rad: torch.Tensor
    speed_mps: torch.Tensor


class Output(ABC):
    name: ClassVar[str]  # its key in a batch's labels and in a network's predictions
    onnx_name: ClassVar[str]
    monitored: ClassVar[bool] = False  # whether it counts in `train_loss` and `val_loss`
    blind_label: ClassVar[float] = math.nan  # for pictures that do not show the road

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

    def shift(self, labels: torch.Tensor, shift: Shift) -> torch.Tensor:
        """The labels of the same frames seen from other poses."""
        return labels

    def bend(self, labels: torch.Tensor, bend: Bend, speed_mps: torch.Tensor) -> torch.Tensor:
        """The labels of the same frames with a bend put into the road."""
        return labels

    def widen(self, labels: torch.Tensor, factors: torch.Tensor) -> torch.Tensor:
        """The labels of the same frames in a world that is so many times as wide."""
        return labels

    def move_line(
        self, labels: torch.Tensor, left_m: torch.Tensor, speed_mps: torch.Tensor
    ) -> torch.Tensor:
        """The labels of the same frames for a line whose points lie so much further left."""
        return labels

    def targets(self, labels: Named, predicted: Named) -> torch.Tensor:
        """What to learn from a batch, given all its labels and predictions."""
        return labels[self.name]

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
        rows, steady_rad = selection.train, steering_rad.copy()
        if self.spec.from_hindsight and selection.setup:
            for run in read_geometry(dataset).runs:
                steady_rad[run.rows] = steady_steering_rad(
                    selection.setup.vehicle, run.time_s, steering_rad[run.rows]
                )
        table = dataset.table.iloc[rows].assign(steering_rad=steady_rad[rows])
        runs = ((table.frame.diff() != 1) | (table.recording.diff() != 0)).cumsum()
        by_run = table.steering_rad.groupby(runs)
        steering_rad[rows] = by_run.rolling(settings.smoothing_frames, 1, center=True).mean()
        return steering_rad

    @staticmethod
    def mirror(labels: torch.Tensor) -> torch.Tensor:
        return -labels

    def shift(self, labels: torch.Tensor, shift: Shift) -> torch.Tensor:
        assert self.spec.setup is not None
        vehicle = self.spec.setup.vehicle
        speed_mps = shift.speed_mps.nan_to_num(self.spec.usual_speed_mps or 0.0)
        back_per_m = steering_back_per_m(
            vehicle, speed_mps, shift.left_m, shift.turn_rad, self.spec.from_hindsight
        )
        return self._with_more(labels, back_per_m)

    def bend(self, labels: torch.Tensor, bend: Bend, speed_mps: torch.Tensor) -> torch.Tensor:
        assert self.spec.setup is not None
        vehicle = self.spec.setup.vehicle
        # The curvature over the two wheelbases on which this command will act.
        ahead_m = speed_mps.nan_to_num(self.spec.usual_speed_mps or 0.0) * vehicle.latency_s
        places_m = ahead_m[:, None] + vehicle.wheelbase_m * torch.arange(3, device=labels.device)
        bend_per_m = bend.left_m(places_m).diff(n=2)[:, 0] / vehicle.wheelbase_m**2
        return self._with_more(labels, bend_per_m)

    def widen(self, labels: torch.Tensor, factors: torch.Tensor) -> torch.Tensor:
        assert self.spec.setup is not None
        vehicle = self.spec.setup.vehicle
        curvature_per_m = torch.tan(labels / vehicle.steering_ratio) / vehicle.wheelbase_m
        return self._with_more(labels, (factors - 1) * curvature_per_m)

    def move_line(
        self, labels: torch.Tensor, left_m: torch.Tensor, speed_mps: torch.Tensor
    ) -> torch.Tensor:
        assert self.spec.setup is not None
        step_m = self.spec.setup.vehicle.wheelbase_m
        # From the new line, the car seems to have moved the other way.
        shift = Shift(-left_m[:, 0], (left_m[:, 0] - left_m[:, 1]) / step_m, speed_mps)
        bend_per_m = left_m[:, ::2].diff(n=2)[:, 0] / (2 * step_m) ** 2
        return self._with_more(self.shift(labels, shift), bend_per_m)

    def _with_more(self, labels: torch.Tensor, curvature_per_m: torch.Tensor) -> torch.Tensor:
        assert self.spec.setup is not None
        vehicle = self.spec.setup.vehicle
        added_rad = vehicle.steering_ratio * torch.atan(vehicle.wheelbase_m * curvature_per_m)
        return (labels + added_rad).clamp(-vehicle.max_steering_rad, vehicle.max_steering_rad)

    @property
    def _unit_rad(self) -> float:
        if (scale := self.spec.path_scale) and scale.steering_rad:
            return scale.steering_rad
        setup = self.spec.setup if scale else None
        return setup.vehicle.max_steering_rad / USUAL_LOCK_RAD if setup else 1.0

    def loss(
        self, predicted: torch.Tensor, labels: torch.Tensor, options: LossOptions
    ) -> torch.Tensor:
        return super().loss(predicted / self._unit_rad, labels / self._unit_rad, options)

    def decode(self, values: torch.Tensor, speed_mps: torch.Tensor | None) -> torch.Tensor:
        values = values * self._unit_rad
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


class LineAhead(Output):
    name = "path_xy_m"
    onnx_name = policy.PATH_OUTPUT
    monitored = True

    def __init__(self, spec: "ModelSpec") -> None:
        super().__init__(spec)
        if (scale := spec.path_scale) and spec.setup:
            wheelbase_m, zeros = spec.setup.vehicle.wheelbase_m, [0.0] * len(scale.mean_ahead)
            self._mean_m = wheelbase_m * torch.tensor([scale.mean_ahead, zeros]).T
            self._spread_m = wheelbase_m * torch.tensor([scale.spread_ahead, scale.spread_left]).T
            self._blur = None
            if scale.blur_points:
                blur = gaussian_filter1d(np.eye(len(zeros)), scale.blur_points, axis=0)
                self._blur = torch.tensor(blur, dtype=torch.float32)

    @property
    def width(self) -> int:
        return 2 * len(self.spec.path_scale.mean_ahead) if self.spec.path_scale else 0

    def labels(self, dataset: Dataset, selection: Selection, settings: DataSettings) -> np.ndarray:
        return read_geometry(dataset).lines_ahead_m

    @staticmethod
    def mirror(labels: torch.Tensor) -> torch.Tensor:
        return torch.stack([labels[..., 0], -labels[..., 1]], dim=-1)

    def shift(self, labels: torch.Tensor, shift: Shift) -> torch.Tensor:
        points_m = torch.view_as_complex(labels) - 1j * shift.left_m[:, None]
        return torch.view_as_real(points_m * torch.exp(-1j * shift.turn_rad[:, None]))

    def bend(self, labels: torch.Tensor, bend: Bend, speed_mps: torch.Tensor) -> torch.Tensor:
        ahead_m, left_m = labels.unbind(-1)
        return torch.stack([ahead_m, left_m + bend.left_m(ahead_m)], dim=-1)

    def widen(self, labels: torch.Tensor, factors: torch.Tensor) -> torch.Tensor:
        """The points stay as far apart along the line as they were."""
        points_m = torch.complex(labels[..., 0], factors[:, None] * labels[..., 1])
        wanted_m, along_m = (
            functional.pad(each.diff().abs().cumsum(1), (1, 0))
            for each in (torch.view_as_complex(labels), points_m)
        )
        after = torch.searchsorted(along_m.nan_to_num(math.inf), wanted_m.nan_to_num())
        after = after.clamp(1, along_m.shape[1] - 1)
        (first_m, second_m), (start_m, end_m) = (
            (each.gather(1, after - 1), each.gather(1, after)) for each in (points_m, along_m)
        )
        share = (wanted_m - start_m) / (end_m - start_m).clamp(min=1e-6)
        return torch.view_as_real(first_m + share * (second_m - first_m))

    def move_line(
        self, labels: torch.Tensor, left_m: torch.Tensor, speed_mps: torch.Tensor
    ) -> torch.Tensor:
        points_m = torch.view_as_complex(labels)
        heading_rad = torch.gradient(points_m, dim=1)[0].angle().nan_to_num()
        return torch.view_as_real(points_m + 1j * left_m * torch.exp(1j * heading_rad))

    def decode(self, values: torch.Tensor, speed_mps: torch.Tensor | None) -> torch.Tensor:
        if self._mean_m.device != values.device:
            self._mean_m, self._spread_m = self._mean_m.to(values), self._spread_m.to(values)
        points = values.unflatten(1, (-1, 2))
        if self._blur is not None:
            # Not a matrix product, which mixed precision would round.
            points = (self._blur.to(values.device)[..., None] * points[:, None]).sum(dim=2)
        return self._mean_m + self._spread_m * points

    def loss(
        self, predicted: torch.Tensor, labels: torch.Tensor, options: LossOptions
    ) -> torch.Tensor:
        return PATH_LOSS_WEIGHT * ((predicted - labels) / self._spread_m).abs().mean()


class Confidence(Output):
    """Whether the pictures show the road, and the path that is read from them is right."""

    name = onnx_name = policy.CONFIDENCE_OUTPUT
    blind_label = 0.0

    @property
    def width(self) -> int:
        return int(self.spec.settings.confidence)

    def labels(self, dataset: Dataset, selection: Selection, settings: DataSettings) -> np.ndarray:
        return np.ones(len(dataset.table))

    def targets(self, labels: Named, predicted: Named) -> torch.Tensor:
        if LineAhead.name not in labels or self.spec.setup is None:
            return labels[self.name]
        errors_m = (predicted[LineAhead.name].detach() - labels[LineAhead.name])[:, NEAR_POINTS]
        error_m = errors_m[..., 1].abs().mean(dim=1).nan_to_num()
        share = error_m / (TOLERATED_WHEELBASES * self.spec.setup.vehicle.wheelbase_m)
        return labels[self.name] / (1 + share**4)

    def decode(self, values: torch.Tensor, speed_mps: torch.Tensor | None) -> torch.Tensor:
        return values[:, 0].sigmoid()

    def loss(
        self, predicted: torch.Tensor, labels: torch.Tensor, options: LossOptions
    ) -> torch.Tensor:
        logits = predicted.logit(eps=1e-6)
        return CONFIDENCE_LOSS_WEIGHT * functional.binary_cross_entropy_with_logits(logits, labels)


# In the order of the model's values. Stored checkpoints depend on it, so add at the end.
OUTPUTS: dict[str, type[Output]] = {
    output.name: output for output in (Steering, TargetSpeed, LineAhead, Confidence)
}
