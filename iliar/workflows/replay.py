"""Play saved drives on the dashboard."""

import logging
import time
from contextlib import closing
from pathlib import Path

from iliar.analysis.dashboard_window import REFRESH_S, DashboardWindow
from iliar.analysis.drive_log import load_drives
from iliar.pacing import Pacer
from iliar.vehicle.parameters import Vehicle

LAST_PICTURE_S = 1.0

log = logging.getLogger(__name__)


def replay(path: Path, vehicle: Vehicle, pace: float) -> None:
    drives = load_drives(path)
    with closing(DashboardWindow(vehicle)) as window:
        for drive in drives:
            log.info("Playing %s: %.0f s", drive.road.name, drive["time_s"][-1])
            window.set_road(drive.road)
            pacer, due_s = Pacer(pace), 0.0
            for time_s, telemetry in drive.telemetry():
                window.add(time_s, telemetry)
                if time_s >= due_s or time_s == drive["time_s"][-1]:
                    due_s = time_s + REFRESH_S * pace
                    pacer.wait_until(time_s)
                    if not window.refresh():
                        return
            time.sleep(LAST_PICTURE_S / pace)
