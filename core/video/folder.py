"""A folder of images, read as a video."""

from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns

from covey.core.errors import CoveyError
from covey.core.video.source import ASSUMED_FPS, Video, check_frame

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


class ImageFolder(Video):
    """The folder's images in natural order, so that img2 comes before img10."""

    has_clock = False

    def __init__(self, path: Path) -> None:
        self.path = path
        images = (
            file
            for file in path.iterdir()
            if file.suffix.lower() in IMAGE_SUFFIXES and not file.name.startswith(".")
        )
        self._files = natsorted(images, key=lambda file: file.name, alg=ns.IGNORECASE)
        if not self._files:
            raise CoveyError(f"The folder {path} holds no images.")
        self.times_s = np.arange(len(self._files)) / ASSUMED_FPS
        first = self._decode(0)
        self.size_wh = first.shape[1], first.shape[0]
        # A 12-bit camera fills only the darkest sixteenth of a 16-bit file.
        self._white = 2 ** max(8, int(first.max()).bit_length()) - 1

    def read(self, frame: int) -> np.ndarray:
        check_frame(frame, len(self))
        picture = self._decode(frame)
        if picture.shape[1::-1] != self.size_wh:
            raise CoveyError(f"{self._files[frame]} differs in size from the folder's first image.")
        if picture.dtype != np.uint8:
            picture = cv2.convertScaleAbs(picture, alpha=255 / self._white)
        return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)

    def close(self) -> None:
        """No file stays open."""

    def _decode(self, frame: int) -> np.ndarray:
        file = self._files[frame]
        try:
            data = np.fromfile(file, np.uint8)
        except OSError as error:
            raise CoveyError(f"{file} cannot be read: {error.strerror}.") from None
        picture = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH) if data.size else None
        if picture is None:
            raise CoveyError(f"{file} is damaged or is not an image.")
        return picture
