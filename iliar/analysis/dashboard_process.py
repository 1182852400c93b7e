"""The dashboard's window in a process of its own, fed without ever waiting for it."""

import multiprocessing
import os
import queue
import signal
import time
from contextlib import suppress
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Event

from iliar.road.path import Road
from iliar.vehicle.messages import Telemetry
from iliar.vehicle.parameters import Vehicle

MAX_WAITING = 200
NICENESS = 10
OPENING_S = 20.0


class DashboardProcess:
    """If the window is slow, frozen or closed, telemetry is dropped and the drive goes on."""

    def __init__(self, vehicle: Vehicle, road: Road) -> None:
        context = multiprocessing.get_context("spawn")
        self._queue: Queue[tuple[float, Telemetry]] = context.Queue(MAX_WAITING)
        self._queue.cancel_join_thread()
        self._opened = context.Event()
        arguments = (vehicle, road, self._queue, self._opened)
        self.process = context.Process(target=_show, args=arguments, daemon=True)
        self.process.start()

    def wait_until_open(self) -> None:
        deadline_s = time.monotonic() + OPENING_S
        while self.process.is_alive() and time.monotonic() < deadline_s:
            if self._opened.wait(0.1):
                return

    def add(self, time_s: float, telemetry: Telemetry) -> None:
        with suppress(queue.Full):
            self._queue.put_nowait((time_s, telemetry))

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self._queue.close()


def _show(
    vehicle: Vehicle, road: Road, feed: "Queue[tuple[float, Telemetry]]", opened: Event
) -> None:
    from iliar.analysis.dashboard_window import REFRESH_S, DashboardWindow

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the process that drives
    window = DashboardWindow(vehicle)
    window.set_road(road)
    window.refresh()
    opened.set()
    os.nice(NICENESS)
    parent = multiprocessing.parent_process()
    while window.refresh() and parent is not None and parent.is_alive():
        time.sleep(REFRESH_S)
        with suppress(queue.Empty):
            for _ in range(MAX_WAITING):
                window.add(*feed.get(timeout=0.005))
