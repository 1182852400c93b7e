"""What a real lens makes of a known scene, worked out without OpenCV's own mapping."""

import numpy as np

# Where the scene's bright spots are, as tangents of the angles right of and below the axis.
SPOTS = np.array([(-1.2, -0.7), (1.3, 0.8), (0.1, -0.2), (-0.9, 0.6)])


def photograph(lens, size_px):
    """RGB, of this height and width."""
    radii = np.hypot(*SPOTS.T)
    if lens.model == "equidistant":
        angles_rad = np.arctan(radii)
        stretch = angles_rad * (1 + lens.coefficients[0] * angles_rad**2) / radii
    else:
        stretch = 1 + lens.coefficients[0] * radii**2 + lens.coefficients[1] * radii**4
    places_px = SPOTS * stretch[:, None] * lens[2:4] + lens[4:6]
    rows, columns = (np.indices(size_px) + 0.5) * lens.width_px / size_px[1] - 0.5
    spread_px = lens.focal_x_px / 50
    light = sum(np.exp(-((np.hypot(columns - x, rows - y) / spread_px) ** 2)) for x, y in places_px)
    return np.repeat((255 * light)[..., None], 3, axis=2).astype(np.uint8)


def worst_error_px(rgb, rig):
    """How far the spots are from where an ideal pinhole camera would show them."""
    assert rgb.shape == (rig.height_px, rig.width_px, 3)
    rows, columns = np.indices(rgb.shape[:2])
    errors_px = []
    for x, y in SPOTS * rig.focal_px + [(rig.width_px - 1) / 2, (rig.height_px - 1) / 2]:
        light = rgb[..., 1] * (np.hypot(columns - x, rows - y) < 10) * (rgb[..., 1] > 40)
        assert light.any()
        errors_px.append(
            np.hypot(np.average(columns, weights=light) - x, np.average(rows, weights=light) - y)
        )
    return max(errors_px)
