"""What iliar's commands and their worker processes need."""

import atexit
import gc
import os
import threading
import time
from functools import cache

OBJECTS_BETWEEN_COLLECTIONS = 50_000


@cache
def collect_garbage_rarely() -> None:
    """PyTorch, MLflow and Numba make so many objects that searching them takes seconds."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # These run in reverse order: one last search, in place of the several of Python's own exit.
    atexit.register(gc.freeze)
    atexit.register(gc.collect)


def exit_with_parent(parent_id: int) -> None:
    """A worker must not go on, and write, after its command was killed."""

    def watch() -> None:
        while os.getppid() == parent_id:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
