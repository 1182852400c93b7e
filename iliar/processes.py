"""What any worker process needs."""

import os
import threading
import time


def exit_with_parent(parent_id: int) -> None:
    """A worker must not go on, and write, after its command was killed."""

    def watch() -> None:
        while os.getppid() == parent_id:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
