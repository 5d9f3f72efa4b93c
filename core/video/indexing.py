"""Making a file's index: from its own table where that proves right, else by reading it through."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import av
import numpy as np

from covey.core import Progress, limits
from covey.core.errors import CoveyError
from covey.core.video.demuxing import Demuxer
from covey.core.video.index import NO_STAMP, FrameIndex
from covey.core.video.timing import ASSUMED_FPS
from covey.core.video.wipes import lost_before

PACKET = np.dtype([(name, np.int64) for name in ("pts", "dts", "position", "bytes", "is_key")])
CHECKED_PACKETS, REPORT_EVERY = 64, 100
MOST_REORDERED_FRAMES = 16
INTERLACED_FIELD_ORDERS = range(2, 6)


def index_file(path: Path, progress: Progress | None = None) -> FrameIndex:
    with closing(Demuxer(path)) as demuxer:
        if (packets := _from_table(demuxer, path)) is not None:
            return _index(packets, demuxer, path)
    return index_by_reading(path, progress)


def index_by_reading(path: Path, progress: Progress | None = None) -> FrameIndex:
    with closing(Demuxer(path)) as demuxer:
        firsts = (packet for packet, starts_frame in with_frame_starts(demuxer) if starts_frame)
        packets = islice(firsts, limits.MOST_FRAMES + 1)
        reported = _reported(packets, path.stat().st_size, progress) if progress else packets
        return _index(_described(reported), demuxer, path)


def _reported(
    packets: Iterable[av.Packet], file_bytes: int, progress: Progress
) -> Iterator[av.Packet]:
    for number, packet in enumerate(packets):
        if number % REPORT_EVERY == 0 and packet.pos is not None:
            progress(packet.pos / file_bytes)
        yield packet


def with_frame_starts(demuxer: Demuxer) -> Iterator[tuple[av.Packet, bool]]:
    """Packets, and whether each begins a frame: camcorders put each field in one of its own."""
    codec, stream = demuxer.stream.codec_context, demuxer.stream
    field_ticks = 0.0
    split = demuxer.is_raw or demuxer.format_name == "mpegts"
    if split and codec.name == "h264" and codec.field_order in INTERLACED_FIELD_ORDERS:
        field_ticks = 0.5 / float((codec.framerate or ASSUMED_FPS) * (stream.time_base or 1))
    awaits_field = False
    for packet in demuxer.packets():
        is_field = 0 < (packet.duration or 0) < 1.5 * field_ticks
        is_second = is_field and awaits_field and not packet.is_keyframe
        awaits_field = is_field and not is_second
        yield packet, not is_second


def _described(packets: Iterable[av.Packet]) -> np.ndarray:
    def known(value: int | None) -> int:
        return NO_STAMP if value is None else value

    shown = (packet for packet in packets if not packet.is_discard)
    return np.fromiter(
        ((known(p.pts), known(p.dts), known(p.pos), p.size, p.is_keyframe) for p in shown), PACKET
    )


def _from_table(demuxer: Demuxer, path: Path) -> np.ndarray | None:
    """MP4 and AVI list every packet, but with its time of decoding, not of showing.

    The one follows from the other if frames are evenly spaced or never reordered. The packets at
    both ends of the file must bear that out, which also catches a cut-off or unfinished file.
    """
    entries = demuxer.stream.index_entries
    limits.check_frame_count(len(entries), path)
    if len(entries) < 2 * CHECKED_PACKETS or any(entry.is_discard for entry in entries):
        return None
    listed = ((0, e.timestamp, e.pos, e.size, e.is_keyframe) for e in entries if e.size)
    table = np.fromiter(listed, PACKET)
    head = _described(islice(demuxer.packets(), CHECKED_PACKETS))
    keys = np.flatnonzero(table["is_key"])
    if not (len(head) and len(keys)) or (head["pts"] == NO_STAMP).any():
        return None
    if demuxer.reorders and (demuxer.format_name == "avi" or np.ptp(np.diff(table["dts"]))):
        return None
    table["pts"] = table["dts"] + head["pts"][0] - table["dts"][0]
    if not demuxer.seek(int(table["pts"][keys[-1]])):
        return None
    ending = table[keys[-1] :]
    tail = _described(islice(demuxer.packets(), len(ending) + 1))
    settled = CHECKED_PACKETS - MOST_REORDERED_FRAMES
    agrees = (
        np.array_equal(head[["bytes", "is_key"]], table[["bytes", "is_key"]][:CHECKED_PACKETS])
        and np.array_equal(np.sort(head["pts"])[:settled], table["pts"][:settled])
        and np.array_equal(tail["bytes"], ending["bytes"])
        and np.array_equal(np.sort(tail["pts"]), ending["pts"])
    )
    return table if agrees else None


def _index(packets: np.ndarray, demuxer: Demuxer, path: Path) -> FrameIndex:
    if not len(packets):
        raise CoveyError(f"{path} holds no frames.")
    limits.check_frame_count(len(packets), path)
    stream, keys = demuxer.stream, np.flatnonzero(packets["is_key"])
    tick_s, stamps = float(stream.time_base or 0), np.sort(packets["pts"])
    is_stamped = bool(tick_s) and _stamps_give_order(packets["pts"], demuxer)
    if is_stamped:
        frames, seek_stamps = stamps.searchsorted(packets["pts"][keys]), packets["pts"][keys]
    else:
        stamps, tick_s = _counted_stamps(packets["dts"], demuxer)
        frames, seek_stamps = keys, packets["dts"][keys]
    keyframes = np.column_stack([frames, seek_stamps, packets["position"][keys]])
    step_s = tick_s * (stamps[-1] - stamps[0]) / max(len(stamps) - 1, 1)
    lacking_s = demuxer.stated_duration_s() - step_s * len(stamps)
    file_bytes, reached = path.stat().st_size, packets["position"].max()
    stops_midway = 0 <= reached < min(file_bytes / 2, file_bytes - 10**6 - packets["bytes"].max())
    wiped_ticks: np.ndarray | int = 0
    if demuxer.counts_frames and len(stamps) > 1:
        lost = lost_before(path, packets["position"], packets["is_key"] > 0, not demuxer.is_raw)
        wiped_ticks = lost.cumsum() * int(np.median(np.diff(stamps)))
    return FrameIndex(
        stamps,
        tick_s,
        is_stamped,
        has_clock=not demuxer.is_raw or bool(stream.codec_context.framerate),  # a Pi's states none
        ends_early=bool(demuxer.gave_up or stops_midway or lacking_s > max(1, 5 * step_s)),
        keyframes=np.asfortranarray(keyframes[np.argsort(frames)]),
        file_bytes=file_bytes,
        packet_bytes=int(packets["bytes"].sum()),
        wiped_ticks=wiped_ticks,
    )


def _stamps_give_order(stamps: np.ndarray, demuxer: Demuxer) -> bool:
    """AVI and raw streams stamp B-frames in decoding order or not at all, and clocks restart."""
    in_decoding_order = demuxer.format_name in ("avi", "asf")
    if demuxer.is_raw or (in_decoding_order and demuxer.reorders):
        return False
    order = np.argsort(stamps, kind="stable")
    moved = np.abs(order - np.arange(len(order))).max()
    distinct = stamps[order[0]] != NO_STAMP and np.diff(stamps[order]).all()
    return bool(distinct and moved <= 4 * MOST_REORDERED_FRAMES)


def _counted_stamps(decoding_stamps: np.ndarray, demuxer: Demuxer) -> tuple[np.ndarray, float]:
    """Times and their tick, from the steps between packets or, lacking those, the stream's rate."""
    stream, known = demuxer.stream, decoding_stamps != NO_STAMP
    steps = np.diff(decoding_stamps)
    usable = known[1:] & known[:-1] & (steps > 0)
    if demuxer.is_raw or not (stream.time_base and usable.any()):
        rate = stream.codec_context.framerate or stream.guessed_rate or ASSUMED_FPS
        return np.arange(len(decoding_stamps)), 1 / float(rate)
    steps[~usable] = usual = int(np.median(steps[usable]))
    # A frame is shown when a packet that much later is decoded.
    delay = min(stream.codec_context.reorder_depth, len(steps))
    steps = np.concatenate([steps[delay:], np.full(delay, usual)])
    return np.concatenate([[0], steps.cumsum()]), float(stream.time_base)
