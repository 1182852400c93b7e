"""A private Gazebo server in a child process, and the requests to it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Callable
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from iliar.errors import UserError

HERE = Path(__file__).resolve().parent
LOCATION_VARIABLE = "ILIAR_GAZEBO"
DEFAULT_LOCATION = HERE.parents[2] / ".venv-gazebo"
WORLD_FILE = "world.sdf"
REPLY_TIMEOUT_S = 300.0


def find_gazebo() -> Path:
    prefix = Path(os.environ.get(LOCATION_VARIABLE) or DEFAULT_LOCATION).expanduser().resolve()
    if not any(prefix.glob("lib/python3*/site-packages/gz/math*")):
        raise UserError(
            f"Gazebo is not installed in {prefix}; run `make gazebo` in iliar's source folder, "
            f"and set {LOCATION_VARIABLE} to the .venv-gazebo that it makes there."
        )
    return prefix


def installed_systems() -> set[str]:
    libraries = find_gazebo().glob("lib/gz-sim*/plugins/libgz-sim-*-system.so")
    return {each.stem.removeprefix("libgz-sim-").removesuffix("-system") for each in libraries}


class Server:
    """Runs the world that `write_world` puts at the path given, in a folder of its own."""

    def __init__(
        self, write_world: Callable[[Path], None], partition: str | None, gui: bool
    ) -> None:
        prefix = find_gazebo()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the server
        self._connection, far_end = Pipe()
        folder = Path(tempfile.mkdtemp(prefix="iliar-gazebo-"))
        python, descriptor = [str(prefix / "bin/python"), "-s", "-P", "-m"], str(far_end.fileno())
        server = [*python, "bridge.serve", descriptor, str(folder / WORLD_FILE)]
        # With no display, the cameras render through EGL and need no window system.
        commands: list[tuple[list[str], dict[str, str]]] = [(server, {"DISPLAY": ""})]
        if gui:
            commands.append(([*python, "bridge.window"], {}))
        try:
            write_world(folder / WORLD_FILE)
            self._guard = subprocess.Popen(
                [*python, "bridge.guard", folder, descriptor, json.dumps(commands)],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[far_end.fileno()],
                env=_environment(prefix, folder, partition),
                cwd=folder,
                process_group=0,  # Ctrl-C is for the parent, which then stops the guard
            )
        except BaseException:
            shutil.rmtree(folder)
            raise
        finally:
            far_end.close()

    def ask(self, request: Any) -> bytes:
        try:
            self._connection.send_bytes(json.dumps(request, default=float).encode())
            if not self._connection.poll(REPLY_TIMEOUT_S):
                raise TimeoutError
            return self._connection.recv_bytes()
        except (EOFError, OSError) as error:
            raise UserError(
                f"Gazebo stopped answering ({self._complaint()}); check any models in your own "
                "world, or else the installation with `make test-gazebo`."
            ) from error

    def stop(self) -> None:
        if not self._connection.closed:
            self._connection.close()
            self._guard.communicate(b"x")
            self._log.close()

    def _complaint(self) -> str:
        self._log.seek(0)
        log = re.sub(r"\x1b\[[\d;]*m", "", self._log.read().decode(errors="replace"))
        errors = re.findall(
            r"(?:\[error\] \[.*?\]|^\w+Error:|^Ended:|what\(\):) *(.+)", log, re.MULTILINE
        )
        return errors[0][:300] if errors else f"nothing for {REPLY_TIMEOUT_S:g} s"


def _environment(prefix: Path, folder: Path, partition: str | None) -> dict[str, str]:
    # Another Gazebo, or ROS, must not lend its libraries and settings to this one.
    foreign = ("GZ_", "LD_", "QT_", "QML", "PYTHON")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return {
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),  # compiled shaders
        "XAUTHORITY": str(Path.home() / ".Xauthority"),
        "__EGL_VENDOR_LIBRARY_DIRS": str(prefix / "share/glvnd/egl_vendor.d"),
        **kept,
        "HOME": str(folder),  # Gazebo writes logs and settings there
        "QT_QPA_PLATFORM": "xcb",  # Gazebo's window cannot draw on Wayland
        "PYTHONPATH": str(HERE),
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": partition or f"iliar_{uuid.uuid4().hex}",
        "OGRE2_RESOURCE_PATH": str(prefix / "lib/OGRE-Next"),
    }
