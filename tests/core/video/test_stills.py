import cv2
import numpy as np
import pytest
import tifffile
from cameras import number_on, numbered
from PIL import Image

from covey.core.errors import CoveyError
from covey.core.video import open_video

ORDER = [11, 0, 5, 4, 6]


def deep(number, black=900, white=1400):
    """As dim as a scientific camera's frame, with one hot pixel."""
    picture = (black + numbered(number)[..., 1] / 255 * (white - black)).astype(np.uint16)
    picture[30, 30] = 65535
    return picture


def numbers(video, frames=ORDER):
    return [number_on(video.read(frame)) for frame in frames]


def test_a_folder_is_read_in_natural_order_without_its_litter(tmp_path):
    (folder := tmp_path / "Zoë 魚").mkdir()
    for number in range(12):
        name = f"IMG{number}.PNG" if number % 2 else f"img{number}.png"
        Image.fromarray(numbered(number)).save(folder / name)
    for litter in ("Thumbs.db", "._img1.png"):
        (folder / litter).write_bytes(b"litter")
    with open_video(folder) as video:
        assert (numbers(video, range(len(video))), video.has_clock) == ([*range(12)], False)
        np.testing.assert_array_equal(video.read(3), numbered(3))


def test_a_damaged_image_is_reported_and_keeps_its_place(tmp_path):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"{number}.png"), numbered(number))
    for number, content in {0: b"", 5: b"junk", 6: (tmp_path / "6.png").read_bytes()[:99]}.items():
        (tmp_path / f"{number}.png").write_bytes(content)
    with open_video(tmp_path) as video:
        damaged = []
        video.on_damage = damaged.append
        assert (numbers(video, [6, 0, 1, 5, 6, 7]), damaged) == ([4, 1, 1, 4, 4, 7], [6, 0, 5, 6])
        (tmp_path / "9.png").unlink()
        with pytest.raises(CoveyError, match=r"9\.png cannot be read"):
            video.read(9)


def with_pillow(path, pictures, compression):
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, compression=compression)


def as_files(path, pictures):
    path.mkdir()
    for number, picture in enumerate(pictures):
        tifffile.imwrite(path / f"{number}.tif", picture)


def as_stacks(path, pictures):
    path.mkdir()
    tifffile.imwrite(path / "part2.tif", pictures[:5])
    tifffile.imwrite(path / "part10.tif", pictures[5:])


WRITERS = {
    "plain": tifffile.imwrite,
    "big-endian": lambda path, pictures: tifffile.imwrite(path, pictures, byteorder=">"),
    "deflate": lambda path, pictures: tifffile.imwrite(path, pictures, compression="zlib"),
    "bigtiff": lambda path, pictures: tifffile.imwrite(path, pictures, bigtiff=True),
    "ome": lambda path, pictures: tifffile.imwrite(path, pictures, ome=True),
    "float": lambda path, pictures: tifffile.imwrite(path, pictures.astype(np.float32) / 1e5),
    "huge imagej": lambda path, pictures: tifffile.imwrite(
        path, pictures, imagej=True, truncate=True, byteorder=">", metadata={"axes": "TYX"}
    ),
    "lzw": lambda path, pictures: with_pillow(path, pictures, "tiff_lzw"),
    "folder": as_files,
    "folder of stacks": as_stacks,
}


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(("black", "white"), [(0, 4095), (900, 1400), (20000, 60000)])
def test_deep_pixels_get_the_full_contrast(tmp_path, kind, black, white):
    WRITERS[kind](tmp_path / "a.TIF", np.array([deep(n, black, white) for n in range(12)]))
    with open_video(tmp_path / "a.TIF") as video:
        assert (len(video), numbers(video)) == (12, ORDER)
        error = np.abs(video.read(7)[..., 0].astype(int) - numbered(7)[..., 1])
        assert np.sort(error, axis=None)[-2] <= 1


def test_a_black_first_frame_does_not_set_the_contrast(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([deep(n, 0, 4095 * (n > 0)) for n in range(12)]))
    with open_video(tmp_path / "a.tif") as video:
        assert abs(video.read(7)[40, 40, 0] - float(numbered(7)[40, 40, 1])) <= 1


@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_a_colour_stack_keeps_its_colours(tmp_path, planes):
    pictures = np.array([numbered(number) for number in range(5)])
    stored = pictures if planes == "contig" else np.moveaxis(pictures, -1, 1)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", planarconfig=planes)
    with open_video(tmp_path / "a.tif") as video:
        np.testing.assert_array_equal(video.read(3), pictures[3])


def test_imagejs_frame_interval_is_the_clock(tmp_path):
    facts = {"axes": "TYX", "finterval": 2, "tunit": "min"}
    pictures = np.array([deep(number) for number in range(5)])
    tifffile.imwrite(tmp_path / "a.tif", pictures, imagej=True, metadata=facts)
    with open_video(tmp_path / "a.tif") as video:
        assert (video.has_clock, video.times_s.tolist()) == (True, [0, 120, 240, 360, 480])


def test_channels_are_not_taken_for_moments(tmp_path):
    pictures = np.zeros((5, 2, 8, 8), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", pictures, imagej=True, metadata={"axes": "TCYX"})
    with pytest.raises(CoveyError, match="several channels or slices"):
        open_video(tmp_path / "a.tif")


def test_a_cut_off_stack_gives_the_pages_that_it_has(tmp_path):
    with_pillow(path := tmp_path / "a.tif", [deep(number) for number in range(12)], None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 5 // 8])
    with open_video(path) as video:
        assert 7 <= len(video) <= 8
        assert numbers(video, range(7)) == [*range(7)]
