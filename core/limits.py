"""The most that Covey takes. Each is well above real use, and input past it is refused at once."""

from covey.core.errors import CoveyError

MOST_FRAME_SIDE_PX = 16_384
MOST_FRAME_PIXELS = 80_000_000  # an 8K frame has 33 million, and a 61-megapixel photograph fits
MOST_FRAMES = 20_000_000  # over a week at 30 frames a second
MOST_ANIMALS = 100_000  # identities in one project
MOST_IMPORT_BYTES = 4_000_000_000


def check_frame_size(width_px: int, height_px: int, source: object) -> None:
    if max(width_px, height_px) > MOST_FRAME_SIDE_PX or width_px * height_px > MOST_FRAME_PIXELS:
        raise CoveyError(
            f"{source} has frames of {width_px} × {height_px} pixels; Covey reads up to "
            f"{MOST_FRAME_SIDE_PX:,} a side and {MOST_FRAME_PIXELS // 10**6} megapixels."
        )


def check_frame_count(frame_count: int, source: object) -> None:
    if frame_count > MOST_FRAMES:
        raise CoveyError(f"{source} has more than the {MOST_FRAMES:,} frames that Covey reads.")
