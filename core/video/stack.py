"""A TIFF file of many pages, as microscopes and ImageJ write them."""

import hashlib
import logging
from contextlib import ExitStack
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from covey.core import limits
from covey.core.errors import CoveyError
from covey.core.video.stills import Stills

TIFF_SUFFIXES = {".tif", ".tiff"}
SECONDS_IN = {"sec": 1, "s": 1, "ms": 1e-3, "msec": 1e-3, "min": 60, "hr": 3600, "h": 3600}
PALETTE = 3

logging.getLogger("tifffile").addHandler(logging.NullHandler())


def is_stack(path: Path) -> bool:
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return False
    try:
        with TiffStack(path) as stack:
            return len(stack) > 1
    except CoveyError:
        return False


class TiffStack(Stills):
    """One page a frame."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._open_files = ExitStack()
        self._tiff: Any = None
        self._pillow: Any = None
        try:
            self._prepare()
        except CoveyError:
            self.close()
            raise
        except Exception as error:  # a damaged file makes the library raise all kinds
            self.close()
            raise CoveyError(f"{path} cannot be read as a TIFF stack: {error}.") from None

    def _prepare(self) -> None:
        tiff = self._opened()
        self._first = first = tiff.pages.first
        limits.check_frame_size(first.imagewidth, first.imagelength, self.path)
        imagej = tiff.imagej_metadata or {}
        count = len(tiff.pages)
        if count > 1 and tiff.pages[1].shape != first.shape:  # an image with its thumbnails
            count = 1
        # Past 4 GB, ImageJ describes only the first image and writes the others straight after it.
        self._is_one_block = count == 1 and imagej.get("images", 1) > 1 and first.is_final
        if self._is_one_block:
            room = (tiff.filehandle.size - first.dataoffsets[0]) // first.nbytes
            count = min(imagej["images"], room)
        if tiff.is_imagej or tiff.is_ome:
            self._check_is_plain_sequence(tiff.series[0])
        super().__init__(count)
        step_s = imagej.get("finterval", 0) * SECONDS_IN.get(imagej.get("tunit", "sec"), 0)
        if step_s > 0:
            self.times_s, self.has_clock = np.arange(count) * float(step_s), True

    def _check_is_plain_sequence(self, series: Any) -> None:
        sizes = [n for axis, n in zip(series.axes, series.shape, strict=True) if axis not in "YXS"]
        if sizes and prod(sizes) > max(sizes):
            raise CoveyError(
                f"{self.path} has several channels or slices for each moment; "
                "save one of them as a stack of its own."
            )

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for frame in self.spread(3, range(len(self))):
            digest.update(self._nearest_sound(frame)[1].tobytes())
        return digest.hexdigest()

    def close(self) -> None:
        self._open_files.close()
        self._tiff = self._pillow = None

    def _name(self, frame: int) -> str:
        return f"Page {frame + 1} of {self.path}"

    def _opened(self) -> Any:
        import tifffile

        if self._tiff is None:
            self._tiff = self._open_files.enter_context(tifffile.TiffFile(self.path))
        return self._tiff

    def _decode(self, frame: int) -> np.ndarray | None:
        try:
            picture = self._pixels(frame)
        except CoveyError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno:
                raise CoveyError(f"{self.path} cannot be read: {error.strerror}.") from None
            return None
        if self._first.photometric == PALETTE:
            return (self._first.colormap.T >> 8).astype(np.uint8)[picture]
        if picture.ndim == 3:
            picture = picture[..., :3] if picture.shape[2] >= 3 else picture[..., 0]
        return np.ascontiguousarray(picture)

    def _pixels(self, frame: int) -> np.ndarray:
        import tifffile

        tiff, first = self._opened(), self._first
        if self._is_one_block:
            tiff.filehandle.seek(first.dataoffsets[0] + frame * first.nbytes)
            kind = tiff.byteorder + first.dtype.char
            return tiff.filehandle.read_array(kind, first.size).reshape(first.shape)
        page = tiff.pages[frame].aspage()
        limits.check_frame_size(page.imagewidth, page.imagelength, self.path)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.bitspersample == 12:
            return self._unpacked_by_pillow(frame)
        picture = page.asarray(maxworkers=1)
        return np.moveaxis(picture, 0, -1) if page.axes.startswith("S") else picture

    def _unpacked_by_pillow(self, frame: int) -> np.ndarray:
        """For LZW, JPEG and packed 12-bit pages, which tifffile leaves to a very large package."""
        from PIL import Image

        if self._pillow is None:
            self._pillow = self._open_files.enter_context(Image.open(self.path))
        self._pillow.seek(frame)
        return np.array(self._pillow)
