"""What the probe plays: cameras, a gamepad, a source of commands, and the car's ears."""

import array
import time

import cv2
import numpy as np
import onnx
from diagnostic_msgs.msg import DiagnosticArray
from harness import until
from onnx import TensorProto, helper, numpy_helper
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Joy
from std_msgs.msg import Float64, Header, UInt8

from iliar.camera import jpeg
from iliar.recording import chunk
from ros_nodes.geometry import to_stamp

CAMERAS = [f"/audibot/{side}_camera/image_raw/compressed" for side in ("left", "front", "right")]
KINDS = {"steering": Float64, "throttle": Float64, "brake": Float64, "gear": UInt8}
STOP_NM = 4000.0
LIVE, FROZEN = "a new picture each time", "the last live picture again"


def grey(level):
    return jpeg.encode(np.full((128, 128, 3), level, np.uint8), 90)


def road_picture(number, size_px=(128, 128)):
    """RGB with content, and different for each number, as a working camera's is."""
    patches = np.random.default_rng(number).integers(30, 220, (8, 8, 3), np.uint8)
    return cv2.resize(patches, size_px[::-1])


class Commands:
    """Listens to the four channels under a name."""

    def __init__(self, bench, name="audibot"):
        self.steering, self.throttle, self.brake, self.gear = (
            bench.listen(kind, f"/{name}/{channel}_cmd") for channel, kind in KINDS.items()
        )

    def until_driven(self, meanwhile=lambda: None):
        now_s = time.time()
        until(lambda: any(self.throttle.since(now_s)) and 0 in self.brake.since(now_s), meanwhile)

    def braked_s(self, since_s):
        """When the controller's own brake was first sent after that time, if it was."""
        sent = zip(self.brake.times_s, self.brake, strict=False)
        return next((at_s for at_s, nm in sent if at_s > since_s and nm % STOP_NM), None)

    def until_stopped(self):
        """Until the mux has repeated its stop ten times, with nothing else in between."""
        now_s = time.time()
        until(
            lambda: (
                self.brake.since(now_s)[-10:] == [STOP_NM] * 10
                and self.throttle.since(now_s)[-10:] == [0.0] * 10
            )
        )


class Diagnostics:
    def __init__(self, bench):
        self._heard = bench.listen(DiagnosticArray, "/diagnostics")

    def until(self, state, reason=""):
        """Returns the status and its values."""
        now_s = time.time()

        def found():
            for message in self._heard.since(now_s):
                values = {pair.key: pair.value for pair in message.status[0].values}
                if values["state"] == state and reason in values["reason"]:
                    return message.status[0], values
            return None

        return until(found)


class Source:
    def __init__(self, bench, name):
        self._publishers = {
            channel: bench.publisher(kind, f"/{name}/{channel}_cmd")
            for channel, kind in KINDS.items()
        }

    def send(self, **values):
        for channel, value in values.items():
            self._publishers[channel].publish(KINDS[channel](data=value))


class Cameras:
    """An image of None is a camera that has stopped."""

    def __init__(self, bench, topics=CAMERAS):
        self.images = [LIVE] * len(topics)
        self.delays_s = [0.0] * len(topics)
        self._number = 0
        self.clock = time.time
        self.publishers = [bench.publisher(CompressedImage, topic) for topic in topics]

    def shoot(self):
        images = list(self.images)
        self._number += FROZEN not in images
        picture = jpeg.encode(road_picture(self._number), 90)
        now_s = self.clock()
        for camera, image, delay_s in zip(self.publishers, images, self.delays_s, strict=True):
            if image is not None:
                header = Header(stamp=to_stamp(now_s - delay_s))
                data = array.array("B", picture if image in (LIVE, FROZEN) else image)
                camera.publish(CompressedImage(header=header, data=data))


class SimulatedTime:
    def __init__(self, bench):
        self.time_s, self.step_s = 0.0, 0.0
        self._publisher = bench.publisher(Clock, "/clock")

    def tick(self):
        self.time_s += self.step_s
        self._publisher.publish(Clock(clock=to_stamp(self.time_s)))


class Gamepad:
    def __init__(self, bench):
        self.axes, self.deadman, self.plugged_in = [0.0, 0.0], 0, True
        self._publisher = bench.publisher(Joy, "/joy")

    def tremble(self):
        """As a thumb does, on the steering axis."""
        self.axes = [self.axes[0] - 1e-4, self.axes[1]]

    def report(self):
        if self.plugged_in:
            self._publisher.publish(Joy(axes=self.axes, buttons=[self.deadman, 0, 0, 0]))


def write_model(file, inputs=("left", "forward", "right"), ballast=0, setup=None, **extra):
    """A model from no framework: steering is left brightness less right, after idle work.

    Each of `extra` is an output with that constant value.
    """
    left, _, right = inputs
    make = helper.make_node
    nodes = [
        make("Sub", [left, right], ["difference"]),
        make("ReduceMean", ["difference"], ["mean"], keepdims=0),
        make("Expand", ["mean", "square"], ["work0"]),
        *(make("MatMul", [f"work{i}", "work0"], [f"work{i + 1}"]) for i in range(ballast)),
        make("ReduceMax", [f"work{ballast}"], ["worked"], keepdims=0),
        make("Min", ["worked", "zero"], ["nothing"]),
        make("Max", ["nothing", "zero"], ["still_nothing"]),
        make("Add", ["mean", "still_nothing"], ["output"]),
    ]
    for name, value in extra.items():
        nodes.append(make("Constant", [], [name], value=numpy_helper.from_array(np.float32(value))))
    constants = [
        helper.make_tensor("square", TensorProto.INT64, [2], [1500 if ballast else 1] * 2),
        helper.make_tensor("zero", TensorProto.FLOAT, [1], [0.0]),
    ]
    graph = helper.make_graph(
        nodes,
        "stranger",
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, 3, 128, 128]) for n in inputs],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("output", *extra)],
        constants,
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {"car_setup": setup.model_dump_json()} if setup else {})
    onnx.save(model, file)
    return file


def recorded(folder):
    """The samples of all chunks under a folder, none of which may be damaged."""
    samples = []
    for path in sorted(folder.rglob("*.bin")):
        contents = chunk.scan(path.read_bytes())
        assert not contents.damage
        with path.open("rb") as file:
            samples += [chunk.read_sample(file, entry.offset) for entry in contents.entries]
    return samples
