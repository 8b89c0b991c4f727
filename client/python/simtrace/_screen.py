"""The `rgb_array` and `human` render modes."""

from typing import Any

from numpy.typing import NDArray

from simtrace._batch import Batch
from simtrace.settings import Settings

RENDER_MODES = ["rgb_array", "human"]
FRAMES_PER_SECOND = 30
_WINDOW_WIDTH = 960


class Screen:
    def __init__(self, mode: str | None, settings: Settings) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise ValueError(f"render_mode must be rgb_array or human, not {mode!r}")
        self.steps_per_second = FRAMES_PER_SECOND / settings.frame_skip
        self._mode = mode
        self._window: Any = None
        if mode == "human":
            try:
                import pygame
            except ImportError as error:
                raise ImportError("render_mode='human' needs: pip install pygame-ce") from error
            self._pygame, self._clock = pygame, pygame.time.Clock()

    def render(self, batch: Batch) -> NDArray[Any] | None:
        self.refresh(batch)
        return batch.first_camera_rgb() if self._mode == "rgb_array" else None

    def refresh(self, batch: Batch) -> None:
        """In `human` mode, shows the first seat's view, at the speed of simulated time."""
        if self._mode != "human":
            return
        pygame, rgb = self._pygame, batch.first_camera_rgb()
        height, width = rgb.shape[-3:-1]
        if self._window is None:
            pygame.display.init()
            pygame.display.set_caption("SimTrace")
            scale = max(_WINDOW_WIDTH // max(width, height), 1)
            self._window = pygame.display.set_mode((width * scale, height * scale))
        first = rgb.reshape(-1, height, width, 3)[0]
        picture = pygame.image.frombuffer(first.data, (width, height), "RGB")
        self._window.blit(pygame.transform.scale(picture, self._window.get_size()), (0, 0))
        pygame.event.pump()
        self._clock.tick(self.steps_per_second)
        pygame.display.flip()

    def close(self) -> None:
        if self._window is not None:
            self._pygame.display.quit()
        self._window = None
