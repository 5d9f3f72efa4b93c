"""Frames as JPEG files, for training sets."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from covey.core.formats.selection import Selection

JPEG_QUALITY = 95


def picture_name(frame: int) -> str:
    """As CVAT names a video's frames, from 0."""
    return f"frame_{frame:06d}.jpg"


@contextmanager
def picture_saver(chosen: Selection) -> Iterator[Callable[[int, Path], None]]:
    """A function that saves a frame to a path. One picture is packed while the next is decoded."""
    with chosen.project.open_video() as video, ThreadPoolExecutor(1, "covey-jpeg") as packer:
        pending: list[Future[None]] = []

        def save(frame: int, path: Path) -> None:
            pending.append(packer.submit(_write_jpeg, video.read(frame), chosen.size_wh, path))
            if len(pending) > 2:
                pending.pop(0).result()

        yield save
        for last in pending:
            last.result()


def _write_jpeg(picture: np.ndarray, size_wh: tuple[int, int], path: Path) -> None:
    if picture.shape[1::-1] != size_wh:
        picture = cv2.resize(picture, size_wh, interpolation=cv2.INTER_AREA)
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    _, packed = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(packed.tobytes())
