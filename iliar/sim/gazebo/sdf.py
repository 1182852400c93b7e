"""The names in our SDF, and its numbers."""

from collections.abc import Iterable

WORLD_NAME = "circuit"  # and that of the model that holds the road and scenery
CAR_NAME = "car"
GZ_NAMESPACE = "http://gazebosim.org/schema"
CLASSIC_MATERIALS = "file://media/materials/scripts/gazebo.material"  # all that Gazebo reads


def words(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.4f}" for number in numbers)
