"""Pictures on request, from cameras that render only when triggered."""

import queue
from collections.abc import Generator
from typing import Any

from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.image_pb2 import Image

from . import Iterations

WARM_UP_PICTURES = 3


class Cameras:
    def __init__(self, node: Any, car: str, names: list[str]) -> None:
        self._images: list[queue.SimpleQueue[bytes]] = [queue.SimpleQueue() for _ in names]
        for name, images in zip(names, self._images, strict=True):
            node.subscribe(Image, f"/{car}/{name}/image", lambda m, to=images: to.put(m.data))
        self._node, self._last_topics = node, {f"/{car}/{name}/camera_info" for name in names}
        self._trigger = node.advertise(f"/{car}/trigger", Boolean)
        self._echoes: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._echo = node.advertise(f"/{car}/echo", Boolean)
        node.subscribe(Boolean, f"/{car}/echo", self._echoes.put)

    def start(self) -> Iterations:
        while not self._last_topics <= set(self._node.topic_list()):
            yield
        # The passes that build the scene may still be running, and would answer with an old pose.
        for _ in range(WARM_UP_PICTURES):
            yield from self.shoot()

    def shoot(self) -> Generator[None, None, bytes]:
        self._trigger.publish(Boolean(data=True))
        # One thread delivers a process's messages in order: after the echo, the trigger is in.
        self._echo.publish(Boolean(data=True))
        self._echoes.get()
        yield
        return b"".join(images.get() for images in self._images)
