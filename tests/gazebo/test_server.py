"""The server is private, and ends with whatever started it."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from iliar.config.compose import compose
from iliar.config.schemas import EvaluateConfig
from iliar.errors import UserError
from iliar.road.circuits import load_circuit
from iliar.sim.gazebo.server import find_gazebo
from iliar.vehicle.messages import Command

PATIENCE_S = 120


def build(*overrides):
    config = compose(EvaluateConfig, ["sim=gazebo", "circuit=circuit1", *overrides])
    return config.build_sim(config.build_world(load_circuit(config.circuit), 0))


def children(parent):
    return list(map(int, run("pgrep", "--parent", parent).split()))


def servers_of(parent):
    """Each is the child of a guard."""
    found = [pid for guard in children(parent) for pid in children(guard)]
    return [pid for pid in found if "-m bridge.serve" in run("ps", "-ww", "-o", "args=", pid)]


def run(*command, env=None):
    return subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True).stdout


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    return result


def gone(pid):
    return run("ps", "-o", "state=", pid).strip() in ("", "Z")


def test_two_servers_share_nothing_and_end_after_an_error():
    with pytest.raises(ZeroDivisionError), build() as first, build() as second:
        servers, view = servers_of(os.getpid()), second.frames()
        folders = [Path(f"/proc/{server}/cwd").resolve() for server in servers]
        for _ in range(30):
            first.step(Command(0, 1), 0.05)
        second.place(second.state)
        assert first.frames() != view == second.frames()
        assert second.time_s == 0
        raise ZeroDivisionError
    assert len(servers) == 2
    assert all(map(gone, servers))
    assert not any(folder.exists() for folder in folders)


def test_it_listens_on_loopback_only_and_a_crash_is_told_in_one_line():
    with build() as sim:
        (server,) = servers_of(os.getpid())
        ours = [row.split()[4] for row in run("ss", "-Htulnp").splitlines() if f"={server}," in row]
        assert ours
        assert all(place.startswith(("127.0.0.1", "0.0.0.0%lo:")) for place in ours)
        os.kill(server, signal.SIGKILL)
        with pytest.raises(UserError, match=r"^Gazebo stopped answering \(Killed\)[^\n]*$"):
            sim.step(None, 0.05)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_server_ends_with_the_command(tmp_path, ending):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = subprocess.Popen(
        [sys.executable, "-m", "iliar.evaluate", "sim=gazebo", "laps=100", f"out={tmp_path}/out"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        (server,) = wait_until(lambda: servers_of(command.pid))
        guard = int(run("ps", "-o", "ppid=", server))
        os.killpg(command.pid, ending)
        errors = command.communicate(timeout=PATIENCE_S)[1]
    finally:
        command.kill()
    wait_until(lambda: gone(server) and gone(guard))
    assert not list(scratch.glob("iliar-gazebo-*"))
    assert b"Traceback" not in errors


def test_without_our_car_the_world_runs_and_gz_tools_can_join_it():
    partition = f"iliar_test_{os.getpid()}"
    service = next(find_gazebo().glob("libexec/gz/transport*/gz-transport-service"))
    joined = {"GZ_PARTITION": partition, "GZ_IP": "127.0.0.1"}
    with build("sim.spawn_car=false", f"sim.partition={partition}") as sim:
        sim.step(Command(), 0.5)
        assert sim.time_s == 0.5
        with pytest.raises(UserError, match="spawn_car"):
            sim.frames()
        request = [service, "-s", "/world/circuit/scene/info", "--timeout", "60000", "--req", ""]
        types = ["--reqtype", "gz.msgs.Empty", "--reptype", "gz.msgs.Scene"]
        scene = run(*request, *types, env=joined)
    assert 'name: "ground"' in scene
    assert "base_footprint" not in scene
