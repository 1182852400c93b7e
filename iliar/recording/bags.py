"""ROS bags, read without ROS."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from iliar.errors import UserError


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").is_file() and any(map(is_bag, path.glob("*.*")))
    return path.name.lower().removesuffix(".zstd").endswith((".bag", ".db3", ".mcap"))


@contextmanager
def opened_bag(path: Path, advice: str) -> Iterator[Any]:
    """A `rosbags` reader. Whatever goes wrong while it is open is told with `advice`."""
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            yield reader
    except UserError:
        raise
    except Exception as error:  # each storage format fails in its own way
        raise UserError(
            f"Cannot read {path} ({' '.join(str(error).split())}); {advice}."
        ) from error


def twist_of(message: Any) -> Any:
    """Odometry and TwistStamped wrap a Twist."""
    while hasattr(message, "twist"):
        message = message.twist
    return message
