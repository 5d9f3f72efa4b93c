"""A folder of images, read as a video."""

import hashlib
import io
import os
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns

from covey.core import limits
from covey.core.errors import CoveyError
from covey.core.video.stills import Stills

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def images_in(folder: Path) -> list[Path]:
    """In natural order, so that img2 comes before img10."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (names sort much faster than paths)
    except OSError as error:
        raise CoveyError(f"{folder} cannot be read: {error.strerror}.") from None
    endings = tuple(IMAGE_SUFFIXES)
    images = [name for name in names if name.lower().endswith(endings) and name[0] != "."]
    if not images:
        raise CoveyError(f"The folder {folder} holds no images.")
    return [folder / name for name in natsorted(sorted(images), alg=ns.IGNORECASE)]


class ImageFolder(Stills):
    """One image a frame."""

    def __init__(self, path: Path, images: list[Path]) -> None:
        self.path, self._files = path, images
        super().__init__(len(images))

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for frame in self.spread(3, range(len(self))):
            digest.update(self._bytes(frame))
        return digest.hexdigest()

    def close(self) -> None:
        """No file stays open."""

    def _name(self, frame: int) -> str:
        return str(self._files[frame])

    def _bytes(self, frame: int) -> bytes:
        try:
            return self._files[frame].read_bytes()
        except OSError as error:
            raise CoveyError(f"{self._files[frame]} cannot be read: {error.strerror}.") from None

    def _decode(self, frame: int) -> np.ndarray | None:
        data = self._bytes(frame)
        _check_stated_size(data, self._files[frame])
        with suppress(cv2.error):
            flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
            picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
            if picture is not None:
                return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        return None


def _check_stated_size(data: bytes, file: Path) -> None:
    """OpenCV cannot read a header alone, and a small file can unpack to gigabytes."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
            limits.check_frame_size(*image.size, file)
    except Image.DecompressionBombError:
        raise CoveyError(
            f"{file} is larger than the {limits.MOST_FRAME_PIXELS // 10**6} megapixels that "
            "Covey reads."
        ) from None
    except (OSError, ValueError, SyntaxError):
        pass  # whether it is damaged is for OpenCV to say
