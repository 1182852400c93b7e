"""donkeycar's own pipeline, trainer and tflite pilot, with the settings of a new car."""

import statistics
import time
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import donkeycar
import numpy as np
from donkeycar import utils
from donkeycar.parts import keras
from donkeycar.parts.interpreter import keras_to_tflite
from donkeycar.pipeline import training
from donkeycar.pipeline.types import TubDataset
from donkeycar.templates import cfg_complete

from benchmarks.speed.timing import items_per_s, median_call_s


def loaded_per_s(tubs: str) -> dict[str, float]:
    """From its cache: as the batches that its trainer gets, and as single images before that."""
    config = _config(AUGMENTATIONS=["BRIGHTNESS", "BLUR"])
    records = TubDataset(config, _paths(tubs)).get_records()
    model = utils.get_model_by_type("linear", config)
    sequence = training.BatchSequence(model, config, records, is_train=True)
    batches = iter(sequence.create_tf_data())

    def straight() -> int:
        return sum(1 for _ in sequence.pipeline)

    def batched() -> int:
        return sum(len(images["img_in"]) for images, _ in islice(batches, len(sequence)))

    straight()
    return {"batched": items_per_s(batched), "singly": items_per_s(straight)}


def trained_per_s(tubs: str, epochs: int) -> float:
    ends_s = []

    class TimedCheckpoint(keras.ModelCheckpoint):
        def on_epoch_end(self, *arguments: Any) -> None:
            super().on_epoch_end(*arguments)
            ends_s.append(time.perf_counter())

    keras.ModelCheckpoint = TimedCheckpoint
    models = Path(f"{tubs}_models")
    models.mkdir()
    config = _config(
        MAX_EPOCHS=epochs, MODELS_PATH=str(models), SHOW_PLOT=False, CREATE_TF_LITE=False
    )
    training.train(config, ",".join(_paths(tubs)), model_type="linear")
    count = config.TRAIN_TEST_SPLIT * len(TubDataset(config, _paths(tubs)).get_records())
    # It rounds an epoch up to whole batches.
    count = np.ceil(count / config.BATCH_SIZE) * config.BATCH_SIZE
    return count / statistics.median(end - begin for begin, end in pairwise(ends_s))


def tflite_ms() -> dict[str, float]:
    config = _config()
    keras_to_tflite(utils.get_model_by_type("linear", config).interpreter.model, "linear.tflite")
    pilot = utils.get_model_by_type("tflite_linear", config)
    pilot.load("linear.tflite")
    # A smooth picture, because noise takes longer to decode than anything a camera sees.
    image = np.indices((config.IMAGE_H, config.IMAGE_W, 3)).sum(axis=0).astype(np.uint8)
    ready = utils.normalize_image(image).astype(np.float32)
    network_s = median_call_s(lambda image: pilot.inference_from_dict({"img_in": image}), [ready])
    jpeg_s = median_call_s(
        lambda jpeg: pilot.run(utils.img_to_arr(utils.binary_to_img(jpeg))),
        [utils.arr_to_binary(image)],
    )
    return {"network": 1000 * network_s, "jpeg": 1000 * jpeg_s}


def _config(**changes: Any) -> Any:
    config = donkeycar.config.Config()
    config.from_object(cfg_complete)
    config.from_dict(changes)
    return config


def _paths(tubs: str) -> list[str]:
    return [str(path) for path in sorted(Path(tubs).iterdir())]
