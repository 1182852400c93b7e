"""The installed nodes as processes, and a probe that talks to them over DDS on loopback."""

import itertools
import os
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

REPOSITORY = Path(__file__).parents[2]
PACKAGE = "iliar_solution"
PATIENCE_S = 90.0  # only a failing test waits this long
# Each bench has its own domain, away from the low numbers that real cars use.
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
DOMAINS = (60 + 20 * WORKER + number % 20 for number in itertools.count(os.getpid()))

os.environ.update(
    RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
    ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
    FASTRTPS_DEFAULT_PROFILES_FILE=str(REPOSITORY / "launch/loopback.xml"),
)


def colcon_build(workspace, *options):
    """Returns the prefix under which the package is installed."""
    command = ["colcon", "build", "--base-paths", REPOSITORY, *options]
    result = subprocess.run(command, cwd=workspace, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return workspace / "install" / PACKAGE


def until(condition, meanwhile=lambda: None):
    """The condition's first true value. `meanwhile` is called at about 20 Hz."""
    deadline_s = time.monotonic() + PATIENCE_S
    turns = itertools.count()
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "It never happened."
        if next(turns) % 10 == 0:
            meanwhile()
        time.sleep(0.005)
    return value


class Process:
    def __init__(self, command, environment, folder, log):
        self.name = Path(command[0]).name
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                command, env=environment, cwd=folder, stdout=file, stderr=subprocess.STDOUT
            )

    @property
    def output(self):
        return self._log.read_text()

    def says(self, text, meanwhile=lambda: None):
        until(lambda: self.popen.poll() is not None or text in self.output, meanwhile)
        assert text in self.output
        return self

    def signal(self, number):
        self.popen.send_signal(number)

    def wait(self):
        return self.popen.wait(PATIENCE_S)


class Heard(list):
    """A topic's messages, or their data. `times_s` says when each was sent."""

    def __init__(self):
        super().__init__()
        self.times_s = []

    def since(self, time_s):
        return [value for value, at_s in zip(self, self.times_s, strict=False) if at_s > time_s]


class Bench:
    def __init__(self, prefix, folder):
        self.prefix, self.folder = prefix, folder
        domain = next(DOMAINS)
        self.environment = os.environ | {
            "AMENT_PREFIX_PATH": os.pathsep.join([str(prefix), sys.prefix]),
            "PYTHONPATH": sysconfig.get_path("purelib", vars={"base": prefix}),
            "ROS_DOMAIN_ID": str(domain),
            "ROS_LOG_DIR": str(folder),
            "SDL_VIDEODRIVER": "dummy",
        }
        self.processes = []
        self._context = rclpy.Context()
        self._context.init(args=[], initialize_logging=False, domain_id=domain)
        self.node = rclpy.create_node("probe", context=self._context, enable_rosout=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._closing = threading.Event()
        self._threads = []
        self.repeat(lambda: self._executor.spin_once(0.05), 0)

    def start(self, executable, *remaps, **parameters):
        command = [self.prefix / "lib" / PACKAGE / executable, "--ros-args"]
        for remap in remaps:
            command += ["-r", remap]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        return self.spawn(command, self.environment)

    def spawn(self, command, environment):
        log = self.folder / f"{len(self.processes)}.log"
        self.processes.append(Process(command, environment, self.folder, log))
        return self.processes[-1]

    def listen(self, kind, topic, qos=1000):
        heard = Heard()

        def receive(message, info):
            heard.times_s.append(info["source_timestamp"] / 1e9)
            heard.append(message.data if hasattr(message, "data") else message)

        self.node.create_subscription(kind, topic, receive, qos)
        return heard

    def publisher(self, kind, topic, qos=QoSProfile(depth=10)):  # noqa: B008
        return self.node.create_publisher(kind, topic, qos)

    def repeat(self, action, period_s=0.05):
        def work():
            while not self._closing.wait(period_s):
                action()

        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def set_parameter(self, node, name, value):
        client = self.node.create_client(SetParameters, f"/{node}/set_parameters")
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        # An answer is lost if it is sent before the node has discovered this client.
        calls = []
        until(client.service_is_ready)
        answered = until(
            lambda: [call for call in calls if call.done()],
            lambda: calls.append(client.call_async(request)),
        )
        return answered[0].result().results[0]

    def close(self):
        self._closing.set()
        for thread in self._threads:
            thread.join()
        for process in self.processes:
            process.signal(signal.SIGCONT)
            process.signal(signal.SIGTERM)
        for process in self.processes:
            try:
                process.wait()
            finally:
                process.popen.kill()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()
