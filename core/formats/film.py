"""An MP4 of the video with boxes, identities and trails drawn on."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np

from covey.core.colours import animal_rgb
from covey.core.errors import CoveyError
from covey.core.formats.selection import Selection
from covey.core.project import ROW
from covey.core.video import Video
from covey.core.video.timing import ASSUMED_FPS
from covey.core.video.writing import write_video

TRAIL_S, MOST_TRAIL_FRAMES = 2.0, 120
PLAYABLE_FPS = 1, 240
QUALITY = 20
FONT, BLACK, WHITE = cv2.FONT_HERSHEY_SIMPLEX, (0, 0, 0), (255, 255, 255)
SUBPIXEL_BITS = 4
FARTHEST_PX = 1e6  # OpenCV's coordinates are 32 bits wide


def write(chosen: Selection, path: Path) -> None:
    if not chosen.wanted.any():
        raise CoveyError("There are no tracks to export.")
    with chosen.project.open_video() as video:
        footage, (slowest, fastest) = chosen.project.footage, PLAYABLE_FPS
        fps = footage.fps if slowest <= footage.fps <= fastest else ASSUMED_FPS
        try:
            with closing(_pictures(chosen, video, fps)) as pictures:
                write_video(path, pictures, fps, QUALITY)
        except av.FFmpegError as error:
            raise CoveyError(f"The video cannot be written: {error.strerror}.") from None


def _pictures(chosen: Selection, video: Video, fps: float) -> Generator[np.ndarray, None, None]:
    project = chosen.project
    width, height = project.size_wh
    scale = max(max(width, height) / 1280, 0.75)
    trail_frames = min(round(TRAIL_S * fps), MOST_TRAIL_FRAMES)
    recent = np.empty(0, ROW)
    for frame, rows in chosen.frames(chosen.wanted):
        recent = np.concatenate([recent[recent["frame"] > frame - trail_frames], rows])
        # Most players take only even sizes. The copy also spares the reader's own picture.
        picture = cv2.copyMakeBorder(
            video.read(frame), 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE
        )
        trails_xy = project.camera.as_seen_on(frame, recent["frame"], recent["centroid"])
        _draw_trails(picture, recent, trails_xy, rows["animal"], scale)
        for row in rows:
            _draw_box(picture, row, scale)
        for animal, hidden, box in zip(rows["animal"], rows["hidden"], rows["box"], strict=True):
            words = [str(animal), *chosen.names[animal].name.split(), "(hidden)" * int(hidden)]
            _draw_tag(picture, " ".join(words).strip(), box[:2], BLACK, animal_rgb(animal), scale)
        clock = f"  {project.times_s[frame]:.2f} s" if project.has_clock else ""
        _draw_tag(picture, f"frame {frame}{clock}", (0, height), WHITE, BLACK, scale)
        yield picture


def _draw_trails(
    picture: np.ndarray, recent: np.ndarray, points_xy: np.ndarray, shown: np.ndarray, scale: float
) -> None:
    """A trail starts after the animal's last gap, for nobody knows where it went meanwhile."""
    animals, frames, points = recent["animal"].copy(), recent["frame"], _fixed(points_xy)
    for animal in shown.tolist():
        own = np.flatnonzero(animals == animal)
        unbroken = own[frames[own] - np.arange(len(own)) == frames[own[-1]] - len(own) + 1]
        corners = cv2.approxPolyDP(points[unbroken], 2**SUBPIXEL_BITS / 2, closed=False)
        _draw_line(picture, corners, False, animal_rgb(animal), round(scale))


def _draw_box(picture: np.ndarray, row: np.void, scale: float) -> None:
    x, y, w, h = row["box"]
    corners = _fixed([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])
    colour = animal_rgb(row["animal"])
    _draw_line(picture, corners, True, colour, 1 if row["hidden"] else max(round(1.5 * scale), 2))


def _fixed(points_xy: object) -> np.ndarray:
    """OpenCV's fixed-point form, in which a pixel's centre is a whole number."""
    points = np.clip(np.asarray(points_xy, float) - 0.5, -FARTHEST_PX, FARTHEST_PX)
    return (points * 2**SUBPIXEL_BITS).round().astype(np.int32)


def _draw_line(
    picture: np.ndarray, points: np.ndarray, closed: bool, colour: tuple[int, ...], width_px: int
) -> None:
    """The dark edge keeps a thin line in sight, for video stores colour coarsely."""
    edge_px = min(2 * width_px, width_px + 2)
    cv2.polylines(picture, [points], closed, BLACK, edge_px, cv2.LINE_8, SUBPIXEL_BITS)
    cv2.polylines(picture, [points], closed, colour, width_px, cv2.LINE_AA, SUBPIXEL_BITS)


def _draw_tag(
    picture: np.ndarray,
    text: str,
    bottom_left: Sequence[float],
    ink: tuple[int, ...],
    paper: tuple[int, ...],
    scale: float,
) -> None:
    size, pad = 0.5 * scale, round(2 * scale)
    (text_w, text_h), _ = cv2.getTextSize(text, FONT, size, 1)
    w, h = text_w + 2 * pad, text_h + 2 * pad
    x = round(max(min(bottom_left[0], picture.shape[1] - w), 0))
    y = round(min(max(bottom_left[1], h), picture.shape[0]))
    cv2.rectangle(picture, (x, y - h), (x + w, y), paper, cv2.FILLED)
    cv2.putText(picture, text, (x + pad, y - 2 * pad), FONT, size, ink, 1, cv2.LINE_AA)
