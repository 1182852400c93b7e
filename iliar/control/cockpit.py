"""A window on the cameras, with the keyboard and the gamepad that belong to it."""

import numpy as np

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.control import keyboard
from iliar.control.base import Task
from iliar.control.gamepad import Gamepad
from iliar.control.teleop import Teleop, TeleopSettings
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from iliar.window import Window, pygame, to_surface

TITLE = "iliar cameras"
SIZE_PX = (960, 380)
CORNER_PX = (20, 40)
BAR_PX = 60
HELP = "Arrows or WASD drive, Space coasts, R reverse, F forward, Esc ends.  Gamepad: hold A."
PAD_LOST = "the gamepad may be lost: move a stick to drive on"
ROLES = {
    pygame.K_LEFT: keyboard.LEFT,
    pygame.K_a: keyboard.LEFT,
    pygame.K_RIGHT: keyboard.RIGHT,
    pygame.K_d: keyboard.RIGHT,
    pygame.K_UP: keyboard.GO,
    pygame.K_w: keyboard.GO,
    pygame.K_DOWN: keyboard.BRAKE,
    pygame.K_s: keyboard.BRAKE,
    pygame.K_SPACE: keyboard.HOLD,
}
GEARS = {pygame.K_f: DRIVE, pygame.K_r: REVERSE}


class Cockpit:
    def __init__(self, task: Task, settings: TeleopSettings) -> None:
        self._window = Window(TITLE, SIZE_PX, CORNER_PX)
        pygame.font.init()
        self._font = pygame.font.Font(None, 24)
        self._teleop = Teleop(task.vehicle, settings)
        self._keyboard = keyboard.Keyboard(task, settings.max_steer, settings.max_throttle)
        self._pad = Gamepad()
        self.pad_lost = False  # the last command was the brake for a lost pad, so it is no label

    @property
    def closed(self) -> bool:
        return self._window.closed

    def command(self, time_s: float, speed_mps: float) -> Command | None:
        """What the person asks for now, or None if their hands are off."""
        tapped = set()
        for event in self._window.events():
            if event.type == pygame.KEYDOWN:
                tapped.add(event.key)
                self._teleop.gear = GEARS.get(event.key, self._teleop.gear)
            elif event.type in (pygame.JOYDEVICEADDED, pygame.JOYDEVICEREMOVED):
                self._pad.connect()
        self._teleop.update(time_s, *self._pad.read())
        down = pygame.key.get_pressed()
        held = {role for key, role in ROLES.items() if down[key] or key in tapped}
        by_keys = self._keyboard.command(held, speed_mps, self._teleop.gear)
        by_pad = self._teleop.command(time_s)
        self.pad_lost = self._teleop.lost and by_keys is None
        return (by_keys or by_pad) if self._teleop.lost else (by_pad or by_keys)

    def show(self, frames: Frames, speed_mps: float, status: str) -> None:
        views = to_surface(np.hstack([jpeg.decode(frame) for frame in frames if frame]))
        width_px, height_px = SIZE_PX
        picture = pygame.Surface(SIZE_PX)
        place = views.get_rect().fit((0, 0, width_px, height_px - BAR_PX))
        picture.blit(pygame.transform.smoothscale(views, place.size), place)
        gear = "reverse" if self._teleop.gear == REVERSE else "drive"
        status = PAD_LOST if self.pad_lost else status
        lines = ((f"{speed_mps:5.1f} m/s    {gear}    {status}", "white"), (HELP, "gray60"))
        for number, (text, colour) in enumerate(lines):
            top_px = height_px - BAR_PX + 9 + 25 * number
            picture.blit(self._font.render(text, True, colour), (12, top_px))
        self._window.show(picture)

    def close(self) -> None:
        self._window.close()
