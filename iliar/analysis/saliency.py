"""Where a network looks, found from outside by blurring parts of its views.

Needing no gradients, it works for any ONNX file that meets the contract.
"""

import cv2
import numpy as np

from iliar.analysis.clip import side_by_side
from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.control.policy import IMAGE_INPUTS, Policy, network_inputs, open_session

CELLS = 6  # along each side of a view
HIGHLIGHT = np.array([255, 40, 200])


def saliency_rad(policy: Policy, frames: Frames, speed_mps: float) -> np.ndarray:
    """(3, CELLS, CELLS): how far the steering moves when that part of that view is blurred."""
    views = jpeg.decode_views(frames, policy.size_px)
    feed = network_inputs(frames, policy.size_px)
    steering_rad = policy.run(feed, speed_mps)[0].item()
    rows, columns = (np.linspace(0, size, CELLS + 1, dtype=int) for size in policy.size_px)
    changes_rad = np.zeros((3, CELLS, CELLS))
    for camera in _present(frames):
        name, view = IMAGE_INPUTS[camera], views[camera]
        blurred = jpeg.to_network_input(cv2.GaussianBlur(view, (0, 0), len(view) / CELLS / 2))
        for row, column in np.ndindex(CELLS, CELLS):
            cell = np.s_[..., rows[row] : rows[row + 1], columns[column] : columns[column + 1]]
            changed = feed[name].copy()
            changed[cell] = blurred[cell]
            moved_rad = policy.run(feed | {name: changed}, speed_mps)[0].item() - steering_rad
            changes_rad[camera, row, column] = abs(moved_rad)
    return np.nan_to_num(changes_rad, posinf=0)


def highlighted(frames: Frames, changes_rad: np.ndarray) -> np.ndarray:
    """The views side by side, tinted where they matter."""
    shares = changes_rad[_present(frames)] / max(changes_rad.max(), 1e-9)
    views = side_by_side(frames)
    size_px = (views.shape[1] // len(shares), len(views))
    tint = np.hstack([cv2.resize(share, size_px) for share in shares])[..., None]
    return (views + 0.7 * tint * (HIGHLIGHT - views)).astype(np.uint8)


def _present(frames: Frames) -> list[int]:
    return [camera for camera, frame in enumerate(frames) if frame]


class CameraAttention:
    """Reads the attention between the three cameras out of a graph that has any."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._names: list[str] = []
        if b"Softmax" not in policy.path.read_bytes():
            return
        import onnx  # slow to load

        model = onnx.shape_inference.infer_shapes(onnx.load(policy.path))
        softmaxes = {node.output[0] for node in model.graph.node if node.op_type == "Softmax"}
        between_cameras = [
            value
            for value in model.graph.value_info
            if value.name in softmaxes
            and [dim.dim_value for dim in value.type.tensor_type.shape.dim[-2:]] == [3, 3]
        ]
        self._names = [value.name for value in between_cameras]
        if self._names:
            model.graph.output.extend(between_cameras)
            self._session = open_session(model.SerializeToString())

    def shares(self, frames: Frames, speed_mps: float) -> np.ndarray | None:
        """What left, centre and right receive, averaged over layers, heads and askers."""
        if not self._names:
            return None
        feed = self._policy.feed(network_inputs(frames, self._policy.size_px), speed_mps)
        weights = self._session.run(self._names, feed)
        return np.concatenate([layer.reshape(-1, 3) for layer in weights]).mean(axis=0)
