"""Small pictures of single animals."""

import cv2
import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap

from covey.core.boxes import Box

SHARPNESS = 2  # so that they hold up on a dense screen


def cut_out(picture: np.ndarray, box: Box, side_px: int) -> np.ndarray:
    reach, side = int(1.2 * max(box.w, box.h)) + 1, SHARPNESS * side_px
    patch = cv2.getRectSubPix(picture, (reach, reach), (box.x + box.w / 2, box.y + box.h / 2))
    shrinks = reach > side
    return cv2.resize(
        patch, (side, side), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    )


def framed(patch: np.ndarray | None, colour: QColor, side_px: int) -> QPixmap:
    """A patch from `cut_out`, or a blank, in an animal's colour."""
    side = SHARPNESS * side_px
    pixmap = QPixmap(side, side)
    pixmap.fill(colour.darker(150))
    with QPainter(pixmap) as painter:
        if patch is not None:
            image = QImage(patch.data, side, side, 3 * side, QImage.Format.Format_RGB888)
            painter.drawImage(0, 0, image)
        painter.setPen(QPen(colour, 4 * SHARPNESS))
        painter.drawRect(pixmap.rect())
    pixmap.setDevicePixelRatio(SHARPNESS)
    return pixmap
