"""Running the network."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from covey.core.boxes import boxes_around

CELL_PX = 32
PLACE_FREQUENCIES = 64
# Every other provider that the runtime offers either runs remotely or needs setting up.
ACCELERATORS = ("CUDAExecutionProvider", "DmlExecutionProvider")


@dataclass(frozen=True)
class Proposals:
    """Boxes in source pixels, with the network's class logits and inner state for each."""

    boxes: np.ndarray
    logits: np.ndarray
    states: np.ndarray

    def take(self, which: np.ndarray) -> "Proposals":
        return Proposals(self.boxes[which], self.logits[which], self.states[which])

    @classmethod
    def joined(cls, parts: list["Proposals"]) -> "Proposals":
        return cls(
            *(
                np.concatenate([getattr(part, name) for part in parts])
                for name in cls.__annotations__
            )
        )


def accelerators() -> list[str]:
    import onnxruntime

    return [name for name in ACCELERATORS if name in onnxruntime.get_available_providers()]


class Detr:
    """One loaded network."""

    def __init__(self, graph: Path) -> None:
        import onnxruntime  # slow to import, and arenas never need it

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Left at 0, it would pin a thread to every core, whatever this process's share.
        options.intra_op_num_threads = cv2.getNumThreads()
        # Between keyframes the cores are wanted for tracking.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # each crop has a shape of its own
        # The integer graph is laid out already, and the runtime's rearranging makes it slower.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        providers = [*accelerators(), "CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(graph, options, providers)

    def propose(
        self,
        picture: np.ndarray,
        region: tuple[int, int, int, int],
        scale: float,
        mirrored: bool = False,
    ) -> Proposals:
        """The network's hundred boxes for a region of a picture, seen at a scale."""
        x, y, width, height = region
        columns, rows = (max(round(side * scale / CELL_PX), 2) for side in (width, height))
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        crop = picture[y : y + height, x : x + width]
        pixels = cv2.resize(crop, (columns * CELL_PX, rows * CELL_PX), interpolation=method)
        pixels = cv2.flip(pixels, 1) if mirrored else pixels
        feed = {"pixels": pixels[None], "places": _places(rows, columns)}
        shares, logits, states = self._session.run(["boxes", "logits", "states"], feed)
        if mirrored:
            shares[:, 0] = 1 - shares[:, 0]
        size = np.array([width, height], float)
        return Proposals(
            boxes_around(shares[:, :2] * size + (x, y), shares[:, 2:] * size), logits, states
        )


@lru_cache(8)
def _places(rows: int, columns: int) -> np.ndarray:
    """DETR's sine encoding of each cell's row and column."""
    periods = 10_000 ** (np.arange(PLACE_FREQUENCIES) / PLACE_FREQUENCIES)
    turns = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    angles = 2 * np.pi * turns[..., None] / periods
    return (
        np.stack([np.sin(angles), np.cos(angles)], axis=-1)
        .reshape(len(turns), -1)
        .astype(np.float32)
    )
