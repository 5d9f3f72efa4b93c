from fractions import Fraction

import av
import numpy as np
import pytest
from cameras import FRAMES, HEIGHT, WIDTH, encode, field_coded_packets, number_on, numbered

from covey.core.errors import CoveyError
from covey.core.video import container, decoding, indexing, open_video
from covey.core.video.index import FrameIndex
from covey.core.video.timing import frames_after_skips

GROUPS = {"g": "9", "bf": "2", "sc_threshold": "0"}
OPEN_GROUPS = {"x264-params": "keyint=10:bframes=3:b-adapt=0:open-gop=1:scenecut=0"}
HEVC = {"x265-params": "keyint=10:log-level=none:pools=none", "preset": "ultrafast"}
FINE = {"g": "9", "qmax": "4"}
KINDS = {
    "a.mp4": ("h264", GROUPS, {}),
    "open.mp4": ("h264", OPEN_GROUPS, {}),
    "one-group.mp4": ("h264", {"g": "999", "sc_threshold": "0"}, {}),
    "refreshing.mp4": ("h264", {"x264-params": "keyint=10:intra-refresh=1:bframes=0"}, {}),
    "fragments.mp4": ("h264", GROUPS, {"muxing": {"movflags": "frag_keyframe+empty_moov"}}),
    "hevc10.mp4": ("libx265", HEVC, {"pix_fmt": "yuv420p10le"}),
    "Zoë 魚 #1 100%d.mov": ("h264", GROUPS, {}),
    "sound.mp4": ("h264", GROUPS, {"sound": "aac"}),
    "sound.avi": ("h264", GROUPS, {"sound": "pcm_s16le"}),
    "a.mkv": ("h264", GROUPS, {}),
    "h264.avi": ("h264", GROUPS, {}),
    "open.avi": ("h264", OPEN_GROUPS, {}),
    "mpeg4.avi": ("mpeg4", FINE | {"bf": "2"}, {}),
    "plain.avi": ("mpeg4", FINE, {}),
    "mjpeg.avi": ("mjpeg", {"qmax": "4"}, {}),
    "raw.avi": ("rawvideo", {}, {"pix_fmt": "bgr24"}),
    "a.wmv": ("wmv2", FINE, {}),
    "a.mpg": ("mpeg2video", FINE | {"bf": "2"}, {}),
    "a.ts": ("h264", OPEN_GROUPS, {}),
    "interlaced.mts": ("h264", GROUPS | {"flags": "+ildct+ilme"}, {"sound": "ac3"}),
    "pi.h264": ("h264", GROUPS | {"bf": "0"}, {}),
    "a.h264": ("h264", GROUPS, {}),
    "open.h264": ("h264", OPEN_GROUPS, {}),
    "a.hevc": ("libx265", HEVC, {}),
    "a.mjpeg": ("mjpeg", {"qmax": "4"}, {}),
}


def film(folder, name, frames=FRAMES):
    codec, options, how = KINDS[name]
    return encode(folder / name, codec, options, range(frames), **how)


def assert_same_however_reached(path):
    """Gives the pictures as played, and the frames reported as damaged."""
    with open_video(path) as video:
        damaged = set()
        video.on_damage = damaged.add
        played = [picture for _, picture in video.stream(range(len(video)))]
        stored = [FrameIndex.from_text(index.to_text()) for index in video.indexes]
    backwards = range(len(played) - 1, -1, -1)
    for order in (np.random.default_rng(0).permutation(len(played)).tolist(), backwards):
        with open_video(path, stored) as video:
            if order is not backwards:
                video.favour_seeking()
            assert [n for n in order if not np.array_equal(video.read(n), played[n])] == []
    with open_video(path, stored) as video:
        sample = video.spread(15, range(len(video)))
        np.testing.assert_array_equal(video.read_all(sample, np.copy), [played[n] for n in sample])
    return played, damaged


@pytest.mark.parametrize("name", KINDS)
def test_a_frame_is_the_same_however_it_is_reached(tmp_path, name):
    played, damaged = assert_same_however_reached(film(tmp_path, name))
    assert ([number_on(picture) for picture in played], damaged) == ([*range(FRAMES)], set())
    with open_video(tmp_path / name) as video:
        np.testing.assert_allclose(video.times_s, np.arange(FRAMES) / 25, atol=1e-3)


@pytest.mark.parametrize("name", sorted(set(KINDS) - {"one-group.mp4"}))
def test_a_seek_decodes_only_from_a_keyframe_nearby(tmp_path, name, monkeypatch):
    decoded, decode = [], decoding.Run._decode
    with open_video(film(tmp_path, name, 150)) as video:
        monkeypatch.setattr(decoding.Run, "_decode", lambda *a: decoded.append(1) or decode(*a))
        for frame in (149, 100, 119, 71):
            decoded.clear()
            assert number_on(video.read(frame)) == frame
            assert len(decoded) < 50


@pytest.mark.parametrize("name", ["a.mp4", "plain.avi", "mjpeg.avi"])
def test_a_files_own_table_spares_reading_it_through(tmp_path, name, monkeypatch):
    path = film(tmp_path, name, 150)
    read_through = indexing.index_by_reading(path)
    monkeypatch.delattr(indexing, "index_by_reading")
    listed = indexing.index_file(path)
    assert listed.packet_bytes == read_through.packet_bytes
    np.testing.assert_array_equal(listed.stamps, read_through.stamps)
    np.testing.assert_array_equal(listed.keyframes[:, :2], read_through.keyframes[:, :2])


def test_a_known_index_is_used_unless_the_file_has_changed(tmp_path, monkeypatch):
    with open_video(film(tmp_path, "a.mkv")) as video:
        indexes = video.indexes
    with monkeypatch.context() as patched:
        patched.delattr(container, "index_file")
        open_video(tmp_path / "a.mkv", indexes).close()
    with open_video(film(tmp_path, "a.mkv", 7), indexes) as video:
        assert len(video) == 7


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.avi"])
@pytest.mark.parametrize("b_frames", ["0", "2"])
def test_times_come_from_timestamps(tmp_path, name, b_frames):
    stamps = [*range(70), *range(80, 150)]
    with open_video(encode(tmp_path / name, "mpeg4", FINE | {"bf": b_frames}, stamps)) as video:
        np.testing.assert_allclose(video.times_s, np.array(stamps) / 25)
        assert [number_on(video.read(frame)) for frame in (139, 70, 69)] == [139, 70, 69]


def test_a_raw_stream_has_a_clock_only_if_it_states_its_rate(tmp_path):
    with open_video(encode(tmp_path / "a.h264", rate=25)) as video:
        assert (video.has_clock, video.fps) == (True, pytest.approx(25))
    with open_video(film(tmp_path, "a.mjpeg")) as video:
        assert not video.has_clock


def test_a_clock_that_starts_again_does_not_shuffle_frames(tmp_path):
    first = encode(tmp_path / "1.ts", "h264", GROUPS).read_bytes()
    second = encode(tmp_path / "2.ts", "h264", GROUPS, draw=lambda n: numbered(FRAMES + n))
    (tmp_path / "both.ts").write_bytes(first + second.read_bytes())
    played, _ = assert_same_however_reached(tmp_path / "both.ts")
    assert [number_on(picture) for picture in played] == [*range(2 * FRAMES)]


@pytest.mark.parametrize("name", ["fields.h264", "fields.mts"])
def test_two_fields_make_one_frame_without_combing(tmp_path, name):
    (raw := tmp_path / "fields.h264").write_bytes(b"".join(field_coded_packets(FRAMES)))
    with av.open(str(raw)) as source, av.open(str(tmp_path / "fields.mts"), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for field, packet in enumerate(p for p in source.demux() if p.size):
            packet.stream, packet.time_base = stream, Fraction(1, 50)
            packet.pts, packet.dts, packet.duration = field, field, 1
            output.mux(packet)
    played, damaged = assert_same_however_reached(tmp_path / name)
    assert ([number_on(picture) for picture in played], damaged) == ([*range(FRAMES)], set())
    assert np.ptp(played[5][:14], axis=0).max() < 8  # the other field is grey
    with open_video(tmp_path / name) as video:
        assert video.fps == pytest.approx(25)


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_rotation_tag_is_obeyed(tmp_path, degrees):
    def sideways(number):
        return np.ascontiguousarray(np.rot90(numbered(number), -degrees // 90))

    with open_video(encode(tmp_path / "a.mp4", draw=sideways, rotation=degrees)) as video:
        assert (video.size_wh, number_on(video.read(13))) == ((WIDTH, HEIGHT), 13)


@pytest.mark.parametrize(
    ("aspect", "size_wh"), [("4/3", (256, 48)), ("8/9", (192, 54)), ("1280/1281", (192, 48))]
)
def test_pixels_are_made_square_by_stretching(tmp_path, aspect, size_wh):
    with open_video(encode(tmp_path / "a.mp4", sample_aspect_ratio=Fraction(aspect))) as video:
        picture = video.read(13)
        assert (video.size_wh, picture.shape[1::-1], number_on(picture)) == (size_wh, size_wh, 13)
        assert video.stored_size_wh == (WIDTH, HEIGHT)


def test_frames_that_a_trim_has_hidden_stay_hidden(tmp_path):
    played, damaged = assert_same_however_reached(
        encode(tmp_path / "a.mp4", "h264", GROUPS, range(-4, 150))
    )
    assert ([number_on(picture) for picture in played], damaged) == ([*range(4, 154)], set())


def test_twelve_bits_in_a_sixteen_bit_video_get_the_full_contrast(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as output:
        stream = output.add_stream("ffv1", 25, width=WIDTH, height=HEIGHT, pix_fmt="gray16le")
        for number in range(9):
            deep = numbered(number)[..., 1].astype(np.uint16) * 16
            output.mux(stream.encode(av.VideoFrame.from_ndarray(deep, format="gray16le")))
        output.mux(stream.encode(None))
    with open_video(tmp_path / "a.mkv") as video:
        np.testing.assert_array_equal(video.read(5)[..., 0], numbered(5)[..., 1])


def test_an_odd_size_is_kept(tmp_path):
    path = encode(tmp_path / "a.avi", "mjpeg", draw=lambda n: numbered(n)[:47, :191].copy())
    with open_video(path) as video:
        picture = video.read(9)
    assert (picture.shape, picture.flags.c_contiguous) == ((47, 191, 3), True)
    assert number_on(picture) == 9


def test_an_ordinary_file_gives_exactly_ffmpegs_pixels(tmp_path):
    with open_video(film(tmp_path, "a.mp4")) as video, av.open(str(video.path)) as plain:
        for frame, picture in enumerate(plain.decode()):
            np.testing.assert_array_equal(video.read(frame), picture.to_ndarray(format="rgb24"))


@pytest.mark.parametrize(
    "name", ["mjpeg.avi", "h264.avi", "a.mkv", "fragments.mp4", "a.ts", "a.h264", "a.wmv"]
)
def test_a_cut_off_file_gives_the_frames_that_it_has(tmp_path, name):
    path = film(tmp_path, name, 150)
    path.write_bytes(path.read_bytes()[: -path.stat().st_size // 4])
    played, _ = assert_same_however_reached(path)
    assert 70 < len(played) < 150
    assert [number_on(picture) for picture in played[:-4]] == [*range(len(played) - 4)]


def spoil(path, packet_number, keep_bytes):
    """Overwrite a packet after its first bytes."""
    with av.open(str(path)) as source:
        packet = [bytes(p) for p in source.demux()][packet_number]
    data = path.read_bytes()
    start = data.rindex(packet[-40:]) + min(len(packet), 40) - len(packet) + keep_bytes
    junk = b"\xff" * (len(packet) - keep_bytes)
    path.write_bytes(data[:start] + junk + data[start + len(junk) :])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "mjpeg.avi", "plain.avi", "mpeg4.avi"])
@pytest.mark.parametrize("packet", [0, 18, 19, 21, FRAMES - 1])
def test_a_lost_frame_is_reported_and_shifts_nothing(tmp_path, name, packet):
    spoil(path := film(tmp_path, name), packet, keep_bytes=0)
    played, damaged = assert_same_however_reached(path)
    assert damaged and all(abs(frame - packet) < 12 for frame in damaged)
    sound = sorted(set(range(FRAMES)) - damaged - set(range(packet - 2, packet + 3)))
    assert [number_on(played[frame]) for frame in sound] == sound


@pytest.mark.parametrize("name", ["a.mp4", "h264.avi", "a.h264", "pi.h264", "plain.avi"])
def test_a_half_spoilt_keyframe_is_reported_and_shifts_nothing(tmp_path, name):
    spoil(path := film(tmp_path, name), 18, keep_bytes=300)
    played, damaged = assert_same_however_reached(path)
    assert 18 in damaged
    assert [number_on(picture) for picture in played[27:]] == [*range(27, FRAMES)]


@pytest.mark.parametrize("name", ["mjpeg.avi", "plain.avi", "h264.avi", "a.mkv", "a.ts", "a.wmv"])
def test_a_wiped_stretch_of_the_file_shifts_no_later_time(tmp_path, name):
    data = bytearray(film(tmp_path, name, 150).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4000] = bytes(4000)
    (tmp_path / name).write_bytes(data)
    with open_video(tmp_path / name) as video:
        damaged = frames_after_skips(video.times_s).tolist()
        video.on_damage = damaged.append
        *_, last = (number_on(video.read(frame)) for frame in range(len(video)))
        assert (last, video.times_s[-1]) == (149, pytest.approx(149 / 25))
        assert damaged


def without_table(path):
    """An AVI file as a recorder leaves it when it loses power."""
    data = path.read_bytes()
    return bytearray(data[: data.rindex(b"idx1")] if path.suffix == ".avi" else data)


UNSTAMPED = "pi.h264", "a.h264", "a.hevc", "a.mjpeg", "mjpeg.avi", "plain.avi", "sound.avi"


@pytest.mark.parametrize("name", UNSTAMPED)
@pytest.mark.parametrize("share", [0, 0.02, 0.1])
def test_frames_wiped_from_a_file_without_stamps_are_counted(tmp_path, name, share):
    data = without_table(film(tmp_path, name, 150))
    length = round(share * len(data))
    data[len(data) // 2 : len(data) // 2 + length] = bytes(length)
    (tmp_path / name).write_bytes(data)
    with open_video(tmp_path / name) as video:
        stored = FrameIndex.from_text(video.indexes[0].to_text())
        last = len(video) - 1
        assert (number_on(video.read(last)), stored.times_s[last]) == (149, pytest.approx(149 / 25))
        assert len(frames_after_skips(video.times_s)) == (last < 149)


def test_flat_pictures_are_not_taken_for_a_wipe(tmp_path):
    def draw(number):
        picture = np.full((720, 960, 3), 128, np.uint8)
        picture[:HEIGHT, :WIDTH] = numbered(number)
        return np.tile(numbered(number), (15, 5, 1)) if number != 20 else picture

    with open_video(encode(tmp_path / "a.mjpeg", "mjpeg", draw=draw)) as video:
        np.testing.assert_allclose(video.times_s, np.arange(FRAMES) / 25)


def test_a_file_that_shrinks_while_open_is_an_error_and_not_damage(tmp_path):
    with open_video(path := film(tmp_path, "raw.avi")) as video:
        with path.open("r+b") as file:
            file.truncate(path.stat().st_size // 2)
        with pytest.raises(CoveyError, match="has become shorter"):
            video.read(FRAMES - 1)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "h264.avi", "a.ts", "a.h264", "a.wmv"])
def test_random_damage_gives_frames_or_a_clear_error(tmp_path, name):
    whole = np.frombuffer(film(tmp_path, name).read_bytes(), np.uint8)
    random, opened = np.random.default_rng(1), 0
    for _ in range(12):
        spoilt = whole.copy()
        spoilt[random.integers(len(whole), size=20)] = random.integers(256, size=20)
        (tmp_path / name).write_bytes(spoilt.tobytes())
        try:
            with open_video(tmp_path / name) as video:
                assert (np.diff(video.times_s) > 0).all()
                for frame in random.integers(len(video), size=10).tolist():
                    assert video.read(frame).shape[1::-1] == video.size_wh
                opened += 1
        except CoveyError as error:
            assert name in str(error)
    assert opened


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.mp4", b""), ("a.mp4", b"junk" * 99), ("a.txt", b"text\n" * 999), ("a.tif", b"II*\0junk")],
    ids=range(4),
)
def test_what_is_not_a_video_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CoveyError, match=name):
        open_video(tmp_path / name)


def test_a_sample_of_a_video_with_few_keyframes_keeps_close_behind_them(tmp_path):
    path = encode(tmp_path / "a.mp4", "h264", {"g": "20", "sc_threshold": "0"}, range(120))
    with open_video(path) as video:
        sample = np.array(video.spread(21, range(120)))
    assert (len(sample), set(sample // 20)) == (21, set(range(6)))
    assert (sample % 20).max() <= 6
