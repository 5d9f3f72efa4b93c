"""Writing pictures as a video."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np


def write_video(path: Path, pictures: Iterable[np.ndarray], fps: float, quality: int = 18) -> None:
    """H.264 with a keyframe each second, so it scrubs well. Lower `quality` numbers are finer."""
    with av.open(str(path), "w") as container:
        options = {"crf": str(quality), "preset": "veryfast", "g": str(max(round(fps), 1))}
        stream = container.add_stream("h264", Fraction(fps).limit_denominator(1001), options)
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.height, stream.width = picture.shape[:2]
                odd = stream.width % 2 or stream.height % 2
                stream.pix_fmt = "yuv444p" if odd else "yuv420p"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode(None))
