"""The paths that a network sees in recorded frames, and how near they are to the labels."""

import math

import numpy as np
import torch

from iliar.learning.data import DrivingData
from iliar.learning.network import Network
from iliar.learning.outputs import LineAhead
from iliar.recording.geometry import read_geometry


@torch.no_grad()
def predict_paths_m(network: Network, data: DrivingData, rows: np.ndarray) -> np.ndarray:
    """One for each row of the dataset; NaN but for `rows`."""
    paths_m = np.full_like(read_geometry(data.dataset).lines_ahead_m, np.nan)
    device = next(network.parameters()).device
    modes = {part: part.training for part in network.modules()}
    network.eval()
    for part in np.array_split(rows, math.ceil(len(rows) / data.settings.batch_size)):
        batch = data.plain(data.load(part).apply(lambda each: each.to(device)))
        paths_m[part] = network.predict(batch.images, batch.speed_mps)[LineAhead.name].cpu().numpy()
    for layer, training in modes.items():
        layer.training = training
    return paths_m


def validation_path_r2(network: Network, data: DrivingData) -> float:
    """R² of how far to the side the paths lead. NaN if too few frames have a whole label."""
    labels_m, rows = read_geometry(data.dataset).lines_ahead_m[..., 1], data.selection.validation
    rows = rows[np.isfinite(labels_m[rows]).all(axis=1)]
    if len(rows) < 2 or not (variance := labels_m[rows].var(axis=0).mean()):
        return math.nan
    errors_m = predict_paths_m(network, data, rows)[rows, :, 1] - labels_m[rows]
    return float(1 - (errors_m**2).mean() / variance)
