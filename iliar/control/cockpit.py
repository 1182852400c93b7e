"""A window on the three cameras, with the keyboard and the gamepad that belong to it."""

import numpy as np

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.control import keyboard
from iliar.control.base import Task
from iliar.control.teleop import Teleop, TeleopSettings
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from iliar.window import Window, pygame, to_surface

TITLE = "iliar cameras"
SIZE_PX = (960, 380)
CORNER_PX = (20, 40)
BAR_PX = 60
HELP = "Arrows or WASD drive, Space coasts, R reverse, F forward, Esc ends.  Gamepad: hold A."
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
        pygame.joystick.init()
        self._font = pygame.font.Font(None, 24)
        self._teleop = Teleop(task.vehicle, settings)
        self._keyboard = keyboard.Keyboard(task, settings.max_steer, settings.max_throttle)
        self._pad: pygame.joystick.JoystickType | None = None
        self._find_pad()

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
                self._find_pad()
        axes, buttons = [], []
        if pad := self._pad:
            # SDL counts right and down as positive.
            axes = [-pad.get_axis(index) for index in range(pad.get_numaxes())]
            buttons = [pad.get_button(index) for index in range(pad.get_numbuttons())]
        self._teleop.update(time_s, axes, buttons)
        down = pygame.key.get_pressed()
        held = {role for key, role in ROLES.items() if down[key] or key in tapped}
        by_keys = self._keyboard.command(held, speed_mps, self._teleop.gear)
        return self._teleop.command(time_s) or by_keys

    def show(self, frames: Frames, speed_mps: float, status: str) -> None:
        views = to_surface(np.hstack([jpeg.decode(frame) for frame in frames]))
        width_px, height_px = SIZE_PX
        picture = pygame.Surface(SIZE_PX)
        place = views.get_rect().fit((0, 0, width_px, height_px - BAR_PX))
        picture.blit(pygame.transform.smoothscale(views, place.size), place)
        gear = "reverse" if self._teleop.gear == REVERSE else "drive"
        lines = ((f"{speed_mps:5.1f} m/s    {gear}    {status}", "white"), (HELP, "gray60"))
        for number, (text, colour) in enumerate(lines):
            top_px = height_px - BAR_PX + 9 + 25 * number
            picture.blit(self._font.render(text, True, colour), (12, top_px))
        self._window.show(picture)

    def close(self) -> None:
        self._window.close()

    def _find_pad(self) -> None:
        self._pad = pygame.joystick.Joystick(0) if pygame.joystick.get_count() else None
