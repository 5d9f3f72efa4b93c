"""Seeking, stepping and playing."""

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from covey.app.model.frame_reader import FrameReader
from covey.core.video import Video

FASTEST_FPS = 60  # a faster video plays at its own pace by skipping frames


class Playhead(QObject):
    """The frame that is wanted. Its picture arrives a little later, from the reader."""

    sought = Signal()
    arrived = Signal(int, object)
    started_or_stopped = Signal()
    failed = Signal(str)

    def __init__(self, video: Video) -> None:
        super().__init__()
        self.frame = self._arrived = 0
        self.loop: range | None = None
        """Frames to play over and over, instead of the whole video once."""
        self._whole, self._stride = range(len(video)), max(round(video.pace_fps / FASTEST_FPS), 1)
        self._reader = FrameReader(video)
        self._reader.delivered.connect(self._arrive)
        self._reader.failed.connect(self._fail)
        interval_ms = round(1000 / min(video.pace_fps, FASTEST_FPS))
        self._timer = QTimer(self, interval=interval_ms, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    def close(self) -> None:
        self.blockSignals(True)
        self._timer.stop()
        self._reader.close()

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def seek(self, frame: int) -> None:
        self.frame = int(np.clip(frame, 0, self._whole[-1]))
        self._reader.request(self.frame, self.is_playing)
        self.sought.emit()

    def step(self, frames: int) -> None:
        self.play(False)
        self.seek(self.frame + frames)

    def play(self, playing: bool) -> None:
        if playing == self.is_playing:
            return
        if playing:
            frames = self.loop or self._whole
            self.seek(frames[0] if self.frame == frames[-1] else self.frame)
            self._timer.start()
        else:
            self._timer.stop()
        self.started_or_stopped.emit()

    def _advance(self) -> None:
        if self._arrived != self.frame:
            return
        last = (self.loop or self._whole)[-1]
        if self.frame < last:
            self.seek(min(self.frame + self._stride, last))
        elif self.loop:
            self.seek(self.loop[0])
        else:
            self.play(False)

    def _arrive(self, frame: int, picture: np.ndarray) -> None:
        self._arrived = frame
        self.arrived.emit(frame, picture)

    def _fail(self, message: str) -> None:
        self.frame = self._arrived
        self.play(False)
        self.failed.emit(message)
