"""Gazebo's window. It is called as a library so that its sockets, too, stay on loopback."""

import ctypes
import sys
from typing import Any

from gz.msgs.cameratrack_pb2 import CameraTrack

from .transport import start_node

# gz::sim::gui::runGui(argc, argv, config, engine)
RUN_GUI = "_ZN2gz3sim3v103gui6runGuiERiPPcPKcS7_"
FOLLOW_GAIN = 0.5


def follow_car(node: Any) -> None:
    """The SDF names what the window's camera follows, but only a message starts it."""
    track = node.advertise("/gui/track", CameraTrack)

    def on_status(status: Any) -> None:
        if status.track_mode != CameraTrack.FOLLOW:
            gains = {"follow_pgain": FOLLOW_GAIN, "track_pgain": FOLLOW_GAIN}
            track.publish(CameraTrack(track_mode=CameraTrack.FOLLOW, **gains))

    node.subscribe(CameraTrack, "/gui/currently_tracked", on_status)


def main() -> None:
    node = start_node()
    follow_car(node)
    argc, argv = ctypes.c_int(1), (ctypes.c_char_p * 2)(b"gz-sim-gui")
    library = ctypes.CDLL(f"{sys.prefix}/lib/libgz-sim-gui.so", ctypes.RTLD_GLOBAL)
    library[RUN_GUI](ctypes.byref(argc), argv, None, None)


if __name__ == "__main__":
    main()
