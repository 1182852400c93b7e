"""The gamepad is a virtual one of SDL's own, so everything above the kernel is real."""

import ctypes
import re
from contextlib import closing
from pathlib import Path

import pytest

from iliar.control.cockpit import Cockpit
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from iliar.window import controller, pygame
from tests.driving import configured, task

MAPS = Path("/proc/self/maps")
UNKNOWN_DEVICE, GAME_CONTROLLER = 0, 1
UP_OR_LEFT = -32768

pytestmark = pytest.mark.skipif(not MAPS.exists(), reason="finds pygame's SDL through /proc")


class VirtualPad:
    """Its axes and buttons go by the device's own numbers."""

    def __init__(self, kind):
        self._sdl = ctypes.CDLL(re.search(r"/\S*pygame\S*/libSDL2-\S+", MAPS.read_text())[0])
        self._sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        self.index = self._sdl.SDL_JoystickAttachVirtual(kind, 4, 6, 0)
        self._device = ctypes.c_void_p(self._sdl.SDL_JoystickOpen(self.index))

    def push(self, *axes):
        for axis in axes:
            self._sdl.SDL_JoystickSetVirtualAxis(self._device, axis, UP_OR_LEFT)

    def hold(self, *buttons):
        for button in range(6):
            self._sdl.SDL_JoystickSetVirtualButton(self._device, button, button in buttons)

    def unplug(self):
        self._sdl.SDL_JoystickDetachVirtual(self.index)


@pytest.fixture
def cockpit(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with closing(Cockpit(task(), configured().teleop)) as cockpit:
        if pygame.joystick.get_count():
            pytest.skip("a real gamepad is plugged in")
        yield cockpit
    controller.quit()
    pygame.quit()


@pytest.mark.parametrize("kind", [UNKNOWN_DEVICE, GAME_CONTROLLER])
def test_a_gamepad_drives_while_a_is_held_and_until_it_is_unplugged(cockpit, kind):
    pad = VirtualPad(kind)
    assert cockpit.command(0.0, 0.0) is None
    pad.push(0, 1)
    assert cockpit.command(0.05, 0.0) is None
    pad.hold(0)
    assert cockpit.command(0.1, 0.0) == Command(6.0, 1.0, 0.0)
    pad.hold(0, 1)
    assert cockpit.command(0.15, 0.0).gear == REVERSE
    pad.unplug()
    assert cockpit.command(0.2, 0.0) is None


def test_a_make_with_other_numbers_has_the_same_controls(cockpit):
    pad = VirtualPad(GAME_CONTROLLER)
    mapping = {"leftx": "a2", "lefty": "a3", "a": "b1", "b": "b2", "y": "b4", "x": "b0"}
    controller.Controller(pad.index).set_mapping(mapping)
    assert cockpit.command(0.0, 0.0) is None
    pad.push(2, 3)
    pad.hold(0)
    assert cockpit.command(0.05, 0.0) is None
    pad.hold(1, 2)
    assert cockpit.command(0.1, 0.0) == Command(6.0, 1.0, 0.0, REVERSE)
    pad.hold(1, 4)
    assert cockpit.command(0.15, 0.0).gear == DRIVE


def test_a_lost_pad_brakes_and_the_keyboard_can_still_drive(cockpit):
    pad = VirtualPad(GAME_CONTROLLER)
    cockpit.command(0.0, 0.0)
    pad.push(1)
    pad.hold(0)
    assert cockpit.command(0.0, 0.0) == Command(0.0, 1.0, 0.0)
    assert cockpit.command(2.0, 0.0) == Command(0.0, 0.0, 4000.0) and cockpit.pad_lost
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_UP))
    assert cockpit.command(2.05, 0.0).throttle > 0 and not cockpit.pad_lost
    assert cockpit.command(2.1, 0.0).brake_nm == 4000
