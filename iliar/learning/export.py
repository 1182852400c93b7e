"""One self-contained ONNX file to the contract, checked against PyTorch before it appears."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import onnx
import torch

import iliar
from iliar import files
from iliar.control import policy
from iliar.control.policy import Policy, network_inputs, open_session
from iliar.errors import UserError
from iliar.learning.checkpoint import Checkpoint
from iliar.learning.outputs import Steering
from iliar.learning.threads import torch_threads

Precision = Literal["fp32", "int8"]

OPSET = 18
FP32_TOLERANCE = 1e-3
# RMS, as a share of the outputs' own spread, or of a gentle turn if they have none.
INT8_TOLERANCE = 0.15
GENTLE_TURN_RAD = 0.3
CHECKED_FRAMES = 16

Feed = dict[str, np.ndarray]


def export_onnx(checkpoint: Checkpoint, path: Path, precision: Precision = "fp32") -> float:
    """Returns the largest difference from PyTorch in steering, in radians."""
    spec = checkpoint.network.spec
    size_px = (spec.settings.size_px, spec.settings.size_px)
    feeds = [network_inputs(frames, size_px) for frames, _ in checkpoint.samples]
    if spec.settings.speed_input:
        for feed, (_, speed_mps) in zip(feeds, checkpoint.samples, strict=True):
            feed[policy.SPEED_INPUT] = np.array([speed_mps], np.float32)

    with _quiet(), torch_threads(1):
        model = _trace(checkpoint, feeds[0])
        if precision == "int8":
            model = _quantise(model, feeds)
    details = {"precision": precision, "iliar_version": iliar.__version__}
    if spec.setup is not None:
        details[policy.SETUP_KEY] = spec.setup.model_dump_json()
    onnx.helper.set_model_props(model, {**checkpoint.provenance, **details})
    with files.atomic_path(path) as partial:
        partial.write_bytes(model.SerializeToString())
        Policy(partial)  # which checks the contract
        return _compare(checkpoint, partial, feeds[:CHECKED_FRAMES], precision)


def _trace(checkpoint: Checkpoint, feed: Feed) -> onnx.ModelProto:
    program = torch.onnx.export(
        checkpoint.network,
        tuple(torch.tensor(array) for array in feed.values()),
        input_names=list(feed),
        output_names=[output.onnx_name for output in checkpoint.network.outputs.values()],
        opset_version=OPSET,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    # The exporter notes the source file of every node, which would give away local paths.
    graph = model.graph
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del item.metadata_props[:]
    return model


def _quantise(model: onnx.ModelProto, feeds: list[Feed]) -> onnx.ModelProto:
    """Static int8 for the convolutional trunk. The head costs little and is the most sensitive."""
    from onnxruntime import quantization

    class Samples(quantization.CalibrationDataReader):
        remaining = iter(feeds)

        def get_next(self) -> Feed | None:
            return next(self.remaining, None)

    kinds = [node.op_type for node in model.graph.node]
    if "Conv" not in kinds:
        raise UserError("This model has no convolution to quantise; use precision=fp32.")
    trunk = model.graph.node[kinds.index("Conv") :]
    trunk_kinds = {"Conv", "Relu", "Add", "MaxPool"}
    last = next((i for i, node in enumerate(trunk) if node.op_type not in trunk_kinds), len(trunk))
    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch, "fp32.onnx"), Path(scratch, "int8.onnx")
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            result,
            Samples(),
            nodes_to_quantize=[node.name for node in trunk[:last]],
            per_channel=True,
            # Seven-bit weights, or processors without VNNI overflow and steer differently.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(result)


def _compare(checkpoint: Checkpoint, path: Path, feeds: list[Feed], precision: Precision) -> float:
    network, session = checkpoint.network, open_session(path)
    with torch.no_grad(), torch_threads(1):
        expected = [network(*map(torch.tensor, feed.values())) for feed in feeds]
    actual = [session.run(None, feed) for feed in feeds]
    largest_errors = {}
    for index, name in enumerate(network.outputs):
        wanted = np.array([results[index].numpy() for results in expected])
        errors = np.abs(np.array([results[index] for results in actual]) - wanted)
        largest_errors[name] = float(errors.max())
        if precision == "fp32":
            agrees = (errors <= FP32_TOLERANCE * (1 + np.abs(wanted))).all()
            remedy = "check that training converged"
        else:
            scale = max(np.sqrt((wanted**2).mean()), GENTLE_TURN_RAD)
            agrees = np.sqrt((errors**2).mean()) <= INT8_TOLERANCE * scale
            remedy = "use precision=fp32"
        if not agrees:
            raise UserError(
                f"The {precision} ONNX model's {name} differs from PyTorch by up to "
                f"{errors.max():.3g} on real frames, so it was not written; {remedy}."
            )
    return largest_errors[Steering.name]


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter's and quantiser's advice is for their developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
