import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from cameras import encode
from PIL import Image

from covey.core import limits
from covey.core.errors import CoveyError
from covey.core.video import open_video

# Each file below would unpack to more than the room that this leaves.
CAPPED = """
import resource, sys
import PIL.Image, tifffile
from covey.core.errors import CoveyError
from covey.core.video import open_video
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        open_video(path)
    except CoveyError as error:
        print(error)
"""


def huge_png(folder, side_px):
    folder.mkdir()
    Image.new("RGB", (8, 8)).save(path := folder / "0.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side_px, side_px)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_huge_frames_are_refused_before_they_are_unpacked(tmp_path):
    tifffile.imwrite(stack := tmp_path / "a.tif", np.zeros((2, 8, 8), np.uint16))
    with tifffile.TiffFile(stack, mode="r+") as tiff:
        for name in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages.first.tags[name].overwrite(30_000)
    (film := tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1\nFRAME\n" + bytes(99))
    paths = [stack, film, huge_png(tmp_path / "a", 10_000), huge_png(tmp_path / "b", 30_000)]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, timeout=120
    )
    assert (done.stderr, done.stdout.count("80 megapixels")) == ("", len(paths))


@pytest.mark.parametrize("names", [["a.mp4"], ["a.h264"], ["a.mkv", "b.mkv"]])
def test_too_many_frames_are_refused(tmp_path, monkeypatch, names):
    paths = [encode(tmp_path / name) for name in names]
    monkeypatch.setattr(limits, "MOST_FRAMES", 40 * len(names))
    open_video(paths).close()
    monkeypatch.setattr(limits, "MOST_FRAMES", 40 * len(names) - 1)
    with pytest.raises(CoveyError, match=r"more than the .* frames"):
        open_video(paths)
