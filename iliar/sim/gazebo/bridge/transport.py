"""Gazebo's transport, kept to this machine."""

import os
import socket
from pathlib import Path
from typing import Any

from gz.transport import Node


def start_node() -> Any:
    """GZ_IP keeps data on loopback, but discovery would still listen on every interface.

    All nodes of a process share the sockets that the first one opens.
    """
    node = Node()
    for entry in list(Path("/proc/self/fd").iterdir()):
        if entry.is_socket():
            with socket.socket(fileno=os.dup(int(entry.name))) as each:
                if each.family == socket.AF_INET:
                    each.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    return node
