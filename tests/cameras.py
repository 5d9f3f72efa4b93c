"""Small videos as different cameras write them. Each frame shows its own number."""

from fractions import Fraction

import av
import numpy as np

FRAMES = 40
WIDTH, HEIGHT = 192, 48
BITS = 12


def numbered(number):
    """The number in binary along the top, over a texture that moves, so that errors show."""
    texture = np.random.default_rng(0).integers(60, 200, (HEIGHT // 4, WIDTH // 4, 3), np.uint8)
    picture = np.roll(texture.repeat(4, 0).repeat(4, 1), number, axis=1)
    picture[:16] = 255 * (number >> np.arange(BITS) & 1).repeat(WIDTH // BITS)[:, None]
    return picture


def number_on(picture):
    columns = ((np.arange(BITS) + 0.5) * picture.shape[1] / BITS).astype(int)
    return int((picture[6, columns, 1] > 128) @ (1 << np.arange(BITS)))


def encode(path, codec="h264", options=None, stamps=range(FRAMES), *, draw=numbered, **how):
    """`how` may give `muxing`, `rate`, `rotation`, `sound`, and any member of the encoder."""
    rate, rotation = how.pop("rate", 25), how.pop("rotation", 0)
    sound = how.pop("sound", None)
    with av.open(str(path), "w", options=how.pop("muxing", {})) as container:
        stream = container.add_stream(codec, rate, options or {})
        stream.height, stream.width = draw(0).shape[:2]
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for name, value in {"thread_count": 1, **how}.items():
            setattr(stream.codec_context, name, value)
        if rotation:
            stream.set_display_rotation(rotation)
        microphone = sound and container.add_stream(sound, 48000, layout="mono")
        for number, stamp in enumerate(stamps):
            if microphone:
                hush = av.AudioFrame.from_ndarray(np.zeros((1, 1920), np.int16), layout="mono")
                hush.sample_rate, hush.pts = 48000, 1920 * number
                container.mux(microphone.encode(hush))
            frame = av.VideoFrame.from_ndarray(draw(number), format="rgb24")
            frame.pts, frame.time_base = stamp, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def _golomb(value):
    return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)


def _padded(bits):
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))


def _unit(header, payload):
    escaped = bytearray()
    for byte in payload:
        if escaped[-2:] == b"\0\0" and byte < 4:
            escaped.append(3)
        escaped.append(byte)
    return b"\0\0\0\1" + bytes([header]) + escaped


def field_coded_packets(frames, keyframe_every=10):
    """H.264 with each field a picture of its own, as AVCHD has it and x264 cannot write.

    Fields are stored uncompressed and 64 lines make a frame. The bottom field is all mid-grey.
    """
    ue, blocks_wide = _golomb, WIDTH // 16
    timing = f"1{1:032b}{50:032b}1"
    sequence = f"{77:08b}{0:08b}{30:08b}{ue(0)}{ue(4)}{ue(2)}{ue(2)}0{ue(blocks_wide - 1)}{ue(1)}"
    sequence += f"00101{'0' * 4}{timing}00001"
    picture = f"{ue(0)}{ue(0)}00{ue(0) * 3}000{ue(0) * 3}0001"
    for number in range(frames):
        top = np.pad(numbered(number)[::2, :, 1].clip(16, 235), ((0, 8), (0, 0)), "edge")
        for is_bottom, field in enumerate([top, np.full_like(top, 126)]):
            is_key = number % keyframe_every == 0 and not is_bottom
            bits = f"{ue(0)}{ue(7)}{ue(0)}{number % keyframe_every:08b}1{is_bottom}"
            bits += f"{ue(number)}00{ue(0)}" if is_key else f"0{ue(0)}"
            payload = b""
            for block in field.reshape(2, 16, blocks_wide, 16).swapaxes(1, 2).reshape(-1, 256):
                payload += _padded(bits + ue(25)) + block.tobytes() + b"\x80" * 128
                bits = ""
            headers = _unit(0x67, _padded(sequence)) + _unit(0x68, _padded(picture))
            coded = _unit(0x65 if is_key else 0x61, payload + b"\x80")
            yield _unit(9, b"\x10") + headers * is_key + coded
