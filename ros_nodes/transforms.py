"""The latest pose of one frame in another, from TF's messages."""

import numpy as np
from geometry_msgs.msg import Transform
from tf2_msgs.msg import TFMessage


class Transforms:
    def __init__(self) -> None:
        self._links: dict[str, tuple[str, Transform]] = {}  # by child

    @property
    def frames(self) -> list[str]:
        return sorted({*self._links, *(parent for parent, _ in self._links.values())})

    def add(self, message: TFMessage) -> set[str]:
        """Returns the frames that it moved."""
        links = {
            each.child_frame_id.lstrip("/"): (each.header.frame_id.lstrip("/"), each.transform)
            for each in message.transforms
        }
        self._links |= links
        return set(links)

    def ancestry(self, frame: str) -> list[str]:
        """From the frame itself up to its root."""
        line = [frame]
        while line[-1] in self._links and (parent := self._links[line[-1]][0]) not in line:
            line.append(parent)
        return line

    def pose(self, frame: str, reference: str) -> tuple[float, float, float] | None:
        """x, y and heading, or None if no transforms join the two."""
        if self.ancestry(frame)[-1] != self.ancestry(reference)[-1]:
            return None
        matrix = np.linalg.solve(self._in_root(reference), self._in_root(frame))
        return matrix[0, 3], matrix[1, 3], np.arctan2(matrix[1, 0], matrix[0, 0])

    def _in_root(self, frame: str) -> np.ndarray:
        matrix = np.eye(4)
        for child in self.ancestry(frame)[:-1]:
            matrix = _to_matrix(self._links[child][1]) @ matrix
        return matrix


def _to_matrix(transform: Transform) -> np.ndarray:
    turn, shift = transform.rotation, transform.translation
    cross = np.array([[0, -turn.z, turn.y], [turn.z, 0, -turn.x], [-turn.y, turn.x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * turn.w * cross + 2 * cross @ cross
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
