"""The gamepad is a virtual one of SDL's own, so everything above the kernel is real."""

import ctypes
import re
from contextlib import closing
from pathlib import Path

import pytest

from iliar.control.cockpit import Cockpit
from iliar.vehicle.messages import REVERSE, Command
from iliar.window import pygame
from tests.driving import configured, task

MAPS = Path("/proc/self/maps")


@pytest.mark.skipif(not MAPS.exists(), reason="finds pygame's SDL through /proc")
def test_a_gamepad_drives_while_a_is_held_and_until_it_is_unplugged(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    sdl = ctypes.CDLL(re.search(r"/\S*pygame\S*/libSDL2-\S+", MAPS.read_text())[0])
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    with closing(Cockpit(task(), configured().teleop)) as cockpit:
        if pygame.joystick.get_count():
            pytest.skip("a real gamepad is plugged in")
        index = sdl.SDL_JoystickAttachVirtual(0, 2, 4, 0)
        pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))
        assert cockpit.command(0.0, 0.0) is None
        for axis in (0, 1):
            sdl.SDL_JoystickSetVirtualAxis(pad, axis, -32768)  # left, and up
        assert cockpit.command(0.05, 0.0) is None
        sdl.SDL_JoystickSetVirtualButton(pad, 0, 1)
        assert cockpit.command(0.1, 0.0) == Command(6.0, 1.0, 0.0)
        sdl.SDL_JoystickSetVirtualButton(pad, 1, 1)
        assert cockpit.command(0.15, 0.0).gear == REVERSE
        sdl.SDL_JoystickDetachVirtual(index)
        assert cockpit.command(0.2, 0.0) is None
    pygame.quit()
