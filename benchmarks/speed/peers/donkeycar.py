"""donkeycar's own pipeline, trainer and tflite pilot, with the settings of a new car."""

import json
from itertools import islice
from pathlib import Path
from typing import Any

import donkeycar
import numpy as np
import tensorflow as tf
from donkeycar import utils
from donkeycar.parts.interpreter import keras_to_tflite
from donkeycar.parts.tub_v2 import Tub
from donkeycar.pipeline import training
from donkeycar.pipeline.types import TubDataset
from donkeycar.templates import cfg_complete
from PIL import Image

from benchmarks.speed.timing import items_per_s, median_call_s

AUGMENTATIONS = ["BRIGHTNESS", "BLUR"]  # all that it has
FULL_THROTTLE = cfg_complete.MODEL_CATEGORICAL_MAX_THROTTLE_RANGE
TOLERANCE_RAD = 1e-3


def loaded_per_s(tubs: str) -> dict[str, float]:
    """From its cache: as the batches that its trainer gets, and as single images before that."""
    config = _config(AUGMENTATIONS=AUGMENTATIONS)
    records = TubDataset(config, [tubs]).get_records()
    model = utils.get_model_by_type("linear", config)
    sequence = training.BatchSequence(model, config, records, is_train=True)
    batches = iter(sequence.create_tf_data())

    def straight() -> int:
        return sum(1 for _ in sequence.pipeline)

    def batched() -> int:
        return sum(len(images["img_in"]) for images, _ in islice(batches, len(sequence)))

    straight()
    return {"batched": items_per_s(batched), "singly": items_per_s(straight)}


def write_tub(log: str) -> None:
    """From what `recordings.write_plain_log` wrote. Its largest values become the full range."""
    frames, lock_rad, top_mps = _read_log(log)
    names, types = ["cam/image_array", "user/angle", "user/throttle"], ["image_array", "float"]
    tub = Tub(f"{log}/tub", names, [*types, "float"])
    for name, steering_rad, speed_mps in frames:
        values = (_picture(log, name), steering_rad / lock_rad, FULL_THROTTLE * speed_mps / top_mps)
        tub.write_record(dict(zip(names, values, strict=True)))
    tub.close()


def train(log: str, model_type: str) -> float:
    """Until it stops by itself. Returns the time of day at which it saved the weights it kept."""
    config = _config(
        AUGMENTATIONS=AUGMENTATIONS, MODELS_PATH=log, SHOW_PLOT=False, CREATE_TF_LITE=False
    )
    weights = Path(log, f"{model_type}.keras")
    training.train(config, f"{log}/tub", str(weights), model_type)
    return weights.stat().st_mtime


def export(log: str, model_type: str, path: str) -> None:
    """The trained pilot as a file that meets iliar's contract, checked against the pilot itself."""
    import onnx.reference
    import tf2onnx

    config, (frames, lock_rad, top_mps) = _config(), _read_log(log)
    pilot = utils.get_model_by_type(model_type, config)
    pilot.load(f"{log}/{model_type}.keras")
    shape = (1, 3, config.IMAGE_H, config.IMAGE_W)
    inputs = [tf.TensorSpec(shape, name=name) for name in ("left", "forward", "right")]

    @tf.function(input_signature=inputs)
    def drive(left: Any, forward: Any, right: Any) -> dict[str, Any]:
        picture = tf.transpose(forward + 0 * (left + right), (0, 2, 3, 1))  # keeps all three inputs
        angle, throttle = pilot.interpreter.model(picture, training=False)
        if model_type == "categorical":
            angle = tf.cast(tf.argmax(angle, 1), tf.float32) * 2 / (angle.shape[1] - 1) - 1
            step = pilot.throttle_range / throttle.shape[1]
            throttle = tf.cast(tf.argmax(throttle, 1), tf.float32) * step
        return {
            "output": tf.reshape(angle, [1]) * lock_rad,
            "target_speed": tf.reshape(throttle, [1]) * top_mps / FULL_THROTTLE,
        }

    model, _ = tf2onnx.convert.from_function(drive, inputs, output_path=path)
    exported = onnx.reference.ReferenceEvaluator(model)
    for name, *_ in frames[:: len(frames) // 3]:
        picture = _picture(log, name)
        planes = picture.transpose(2, 0, 1)[None].astype(np.float32) / 255
        (steering_rad,) = exported.run(["output"], {each.name: planes for each in inputs})
        if abs(steering_rad.item() - pilot.run(picture)[0] * lock_rad) > TOLERANCE_RAD:
            raise RuntimeError(f"The ONNX file steers unlike donkeycar's {model_type} pilot.")


def tflite_ms(log: str) -> float:
    """From the camera's array to angle and throttle, as in its vehicle loop."""
    config = _config()
    keras_to_tflite(utils.get_model_by_type("linear", config).interpreter.model, "linear.tflite")
    pilot = utils.get_model_by_type("tflite_linear", config)
    pilot.load("linear.tflite")
    return 1000 * median_call_s(pilot.run, [_picture(log, name) for name, *_ in _read_log(log)[0]])


def _config(**changes: Any) -> Any:
    config = donkeycar.config.Config()
    config.from_object(cfg_complete)
    config.from_dict(changes)
    return config


def _read_log(log: str) -> tuple[list[tuple[str, float, float]], float, float]:
    """Each frame's file, steering and speed; the largest steering; and the top speed."""
    frames = json.loads(Path(log, "frames.json").read_text())
    return frames, max(abs(each[1]) for each in frames), max(each[2] for each in frames)


def _picture(log: str, name: str) -> np.ndarray:
    size_px = (cfg_complete.IMAGE_W, cfg_complete.IMAGE_H)
    return np.asarray(Image.open(Path(log, name)).resize(size_px))
