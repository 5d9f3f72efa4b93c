"""Where a file's frames are, and when."""

import base64
import io
from dataclasses import dataclass
from typing import Self

import numpy as np

NO_STAMP = -(2**62)


@dataclass(frozen=True)
class FrameIndex:
    """Made once for a file, and kept in its project."""

    stamps: np.ndarray
    """Each frame's time in ticks, rising."""
    tick_s: float
    is_stamped: bool
    """Whether pictures carry these stamps. If not, they are numbered by counting."""
    has_clock: bool
    ends_early: bool
    """Whether the file holds clearly less than its header says."""
    keyframes: np.ndarray
    """Columns ``frame, stamp to seek to, byte position``. Counted frames may come a little late."""
    file_bytes: int
    packet_bytes: int
    wiped_ticks: np.ndarray | int = 0
    """For each frame, the time of the earlier ones that were wiped without a trace in `stamps`."""

    @property
    def times_s(self) -> np.ndarray:
        return (self.stamps - self.stamps[0] + self.wiped_ticks) * self.tick_s

    def frame_at(self, stamp: int | None) -> int | None:
        if stamp is None:
            return None
        frame = int(self.stamps.searchsorted(stamp))
        return frame if frame < len(self.stamps) and self.stamps[frame] == stamp else None

    def keyframe_before(self, frame: int) -> int:
        """The row of `keyframes` from which to reach a frame, or -1 for the file's start."""
        return int(self.keyframes[:, 0].searchsorted(frame, "right")) - 1

    def to_text(self) -> str:
        # Arrays are stored as their steps, which compress to almost nothing.
        fields = {
            name: np.diff(value, axis=0, prepend=0) if np.ndim(value) else value
            for name, value in vars(self).items()
        }
        np.savez_compressed(packed := io.BytesIO(), **fields)
        return base64.b64encode(packed.getvalue()).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as packed:
            fields = {
                name: np.asfortranarray(values.cumsum(0)) if values.ndim else values.item()
                for name, values in packed.items()
            }
        return cls(**fields)  # type: ignore[arg-type]
