"""The programs that run under Gazebo's own Python. They import nothing from the rest of iliar."""

from collections.abc import Iterator

Iterations = Iterator[None]  # each `yield` lets the server run one iteration
