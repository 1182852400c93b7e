"""A desktop window that shows pictures."""

import os

import numpy as np

from iliar.errors import UserError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
# Or else SDL turns a request to terminate into an event, which a busy program never reads.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
# The gamepad must keep working, and its deadman let go, while another window has the focus.
os.environ.setdefault("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")

import pygame
from pygame._sdl2 import controller

__all__ = ["Window", "controller", "pygame", "require_screen", "to_surface"]


def require_screen() -> None:
    advice = "set DISPLAY (ssh -X does), or use `iliar evaluate`, which needs none"
    try:
        pygame.display.init()
    except pygame.error as error:
        raise UserError(f"Cannot open a window ({error}); {advice}.") from error
    # Without a screen SDL draws into memory and says nothing.
    unseen = pygame.display.get_driver() in ("offscreen", "dummy")
    if unseen and "SDL_VIDEODRIVER" not in os.environ:
        raise UserError(f"There is no screen to open a window on; {advice}.")


class Window:
    """One for each process, because it takes all the events."""

    def __init__(self, title: str, size_px: tuple[int, int], corner_px: tuple[int, int]) -> None:
        require_screen()
        self._window = pygame.Window(title, size_px, corner_px, resizable=True)
        self._window.get_surface()  # the first call may make the window anew
        self.closed = False

    def events(self) -> list[pygame.event.Event]:
        """What has happened since the last call. Escape and the close button set `closed`."""
        events = pygame.event.get()
        self.closed |= any(
            event.type in (pygame.QUIT, pygame.WINDOWCLOSE)
            or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE)
            for event in events
        )
        return events

    def show(self, picture: pygame.Surface) -> None:
        """As large as fits."""
        screen = self._window.get_surface()
        place = picture.get_rect().fit(screen.get_rect())
        screen.fill("black")
        screen.blit(pygame.transform.smoothscale(picture, place.size), place)
        self._window.flip()

    def close(self) -> None:
        self._window.destroy()


def to_surface(image: np.ndarray) -> pygame.Surface:
    """From (height, width, 3) uint8 RGB."""
    return pygame.image.frombytes(image.tobytes(), (image.shape[1], image.shape[0]), "RGB")
