"""An ONNX file that meets the contract, run on JPEG frames."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime as ort
from pydantic import ValidationError

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.car_setup import CarSetup
from iliar.errors import UserError

IMAGE_INPUTS = ("left", "forward", "right")
SPEED_INPUT = "speed"
STEERING_OUTPUT = "output"
TARGET_SPEED_OUTPUT = "target_speed"
PATH_OUTPUT = "path"
CONFIDENCE_OUTPUT = "confidence"
OUTPUTS = (STEERING_OUTPUT, TARGET_SPEED_OUTPUT, PATH_OUTPUT, CONFIDENCE_OUTPUT)
SETUP_KEY = "car_setup"  # in the metadata, as JSON
CONTRACT_SIZE_PX = (128, 128)


class Prediction(NamedTuple):
    steering_rad: float
    target_speed_mps: float | None = None
    path_xy_m: np.ndarray | None = None  # (N, 2), in the car's frame
    confidence: float = math.nan


def network_inputs(frames: Frames, size_px: tuple[int, int]) -> dict[str, np.ndarray]:
    views = jpeg.decode_views(frames, size_px)
    return dict(zip(IMAGE_INPUTS, map(jpeg.to_network_input, views), strict=True))


def open_session(model: Path | bytes, threads: int = 1) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return ort.InferenceSession(model, options, ["CPUExecutionProvider"])


class Policy:
    def __init__(self, path: Path, threads: int = 1) -> None:
        """`path` is the file, or a folder with a `model.onnx` in it."""
        if path.is_dir():
            path /= "model.onnx"
        if not path.is_file():
            raise UserError(
                f"There is no model at {path}; make one with `iliar demo`, or with "
                "`iliar collect`, `iliar train` and `iliar export`."
            )
        self.path = path
        try:
            self._session = open_session(path, threads)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise self._refusal(f"it does not load ({error})") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._inputs = {node.name: node for node in self._session.get_inputs()}
        self.uses_speed = SPEED_INPUT in self._inputs
        self.size_px = self._check_inputs()
        self._black = np.zeros((1, 3, *self.size_px), np.float32)  # what a missing camera shows
        self._outputs = self._check_outputs()
        self.predicts_path = PATH_OUTPUT in self._outputs
        self.setup = self._read_setup()
        self._check_a_run()

    def predict(self, frames: Frames, speed_mps: float = 0.0) -> Prediction:
        """Raises `BrokenImage` if a frame does not decode."""
        return self.predict_views(jpeg.decode_views(frames, self.size_px), speed_mps)

    def predict_views(self, views: list[np.ndarray], speed_mps: float) -> Prediction:
        """From left, centre and right as RGB, at `size_px`."""
        images = {
            name: jpeg.to_network_input(view) if view.max() else self._black
            for name, view in zip(IMAGE_INPUTS, views, strict=True)
        }
        results = dict(zip(self._outputs, self.run(images, speed_mps), strict=True))
        path = results.pop(PATH_OUTPUT, None)
        numbers = {name: result.item() for name, result in results.items()}
        return Prediction(
            numbers[STEERING_OUTPUT],
            numbers.get(TARGET_SPEED_OUTPUT),
            None if path is None else path.reshape(-1, 2),
            numbers.get(CONFIDENCE_OUTPUT, math.nan),
        )

    def run(self, images: dict[str, np.ndarray], speed_mps: float) -> list[np.ndarray]:
        return self._session.run(self._outputs, self.feed(images, speed_mps))

    def feed(self, images: dict[str, np.ndarray], speed_mps: float) -> dict[str, np.ndarray]:
        feed = dict(images)
        if self.uses_speed:
            shape = [1] * len(self._inputs[SPEED_INPUT].shape)
            feed[SPEED_INPUT] = np.full(shape, speed_mps, np.float32)
        return feed

    def _check_inputs(self) -> tuple[int, int]:
        if self._inputs.keys() - {SPEED_INPUT} != set(IMAGE_INPUTS):
            raise self._refusal(f"its inputs are {list(self._inputs)}, not {list(IMAGE_INPUTS)}")
        sizes_px = set()
        for node in (self._inputs[name] for name in IMAGE_INPUTS):
            # A dimension that the model leaves open takes the contract's value.
            pairs = zip(node.shape, (1, 3, *CONTRACT_SIZE_PX), strict=False)
            shape = [size if isinstance(size, int) else usual for size, usual in pairs]
            if node.type != "tensor(float)" or len(node.shape) != 4 or shape[:2] != [1, 3]:
                raise self._refusal(
                    f"input {node.name} is {node.type} {node.shape}, not float32 [1, 3, 128, 128]"
                )
            sizes_px.add((shape[2], shape[3]))
        if len(sizes_px) > 1:
            raise self._refusal("its three images differ in size")
        return sizes_px.pop()

    def _check_outputs(self) -> list[str]:
        names = [node.name for node in self._session.get_outputs()]
        if STEERING_OUTPUT not in names:
            raise self._refusal(f"its outputs are {names}, without '{STEERING_OUTPUT}'")
        return [name for name in OUTPUTS if name in names]

    def _read_setup(self) -> CarSetup | None:
        try:
            text = self.metadata.get(SETUP_KEY)
            return CarSetup.model_validate_json(text) if text else None
        except ValidationError as error:
            raise self._refusal(f"the {SETUP_KEY} in its metadata is damaged") from error

    def _check_a_run(self) -> None:
        grey = np.full((1, 3, *self.size_px), 0.5, np.float32)
        try:
            results = self.run(dict.fromkeys(IMAGE_INPUTS, grey), 0.0)
        except Exception as error:
            raise self._refusal(f"it does not run ({error})") from error
        for name, result in zip(self._outputs, results, strict=True):
            shape, size = np.shape(result), np.size(result)
            fits, wanted = size == 1, "one float"
            if name == PATH_OUTPUT:
                fits, wanted = shape[-1:] == (2,) and size >= 4, "floats for two or more x, y pairs"
            if not fits or np.asarray(result).dtype.kind != "f":
                raise self._refusal(f"its '{name}' has shape {shape}, not {wanted}")

    def _refusal(self, reason: str) -> UserError:
        reason = " ".join(reason.split())
        return UserError(
            f"{self.path} breaks the ONNX contract: {reason}; write it with `iliar export`."
        )
