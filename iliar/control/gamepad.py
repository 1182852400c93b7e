"""The first gamepad that is plugged in, read through SDL."""

from iliar.window import controller, pygame

AXIS_RANGE = 32768


class Gamepad:
    """SDL's controller mapping numbers the axes and buttons alike on every make that it knows.

    A device that it has no mapping for, such as a wheel, keeps its own numbers.
    """

    def __init__(self) -> None:
        pygame.joystick.init()
        controller.init()
        self.connect()

    def connect(self) -> None:
        """Call it when a device comes or goes. One with a mapping is preferred."""
        count = pygame.joystick.get_count()
        mapped = [index for index in range(count) if controller.is_controller(index)]
        self._mapped = controller.Controller(mapped[0]) if mapped else None
        self._unmapped = pygame.joystick.Joystick(0) if count and not mapped else None

    def read(self) -> tuple[list[float], list[int]]:
        """Axes, positive to the left and up where SDL's are to the right and down, and buttons."""
        if pad := self._mapped:
            return (
                [-pad.get_axis(axis) / AXIS_RANGE for axis in range(pygame.CONTROLLER_AXIS_MAX)],
                [pad.get_button(button) for button in range(pygame.CONTROLLER_BUTTON_MAX)],
            )
        if device := self._unmapped:
            return (
                [-device.get_axis(axis) for axis in range(device.get_numaxes())],
                [device.get_button(button) for button in range(device.get_numbuttons())],
            )
        return [], []
