"""Opening a video file, and its packets."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av

from covey.core import limits
from covey.core.errors import CoveyError

TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg will render a text file as a film
# Stops FFmpeg from decoding a huge frame. It counts padding, so Covey's own check is the exact one.
DECODER_OPTIONS = {"max_pixels": str(limits.MOST_FRAME_PIXELS * 5 // 4)}
MOST_BAD_PACKETS = 1000


class Demuxer:
    """A file's video stream."""

    def __init__(self, path: Path) -> None:
        self._open(path)
        self.format_name = self.container.format.name
        has_table = self.format_name == "avi" and self._table_is_whole()
        if has_table:
            # This flag makes FFmpeg follow the table. Else it counts the chunks that it comes
            # across, and one with a spoilt header shifts every later frame.
            self.close()
            self._open(path, fflags="+sortdts")
        self.is_raw = av.format.Flags.no_timestamps in av.format.Flags(self.container.format.flags)
        self.counts_frames = self.is_raw or (self.format_name == "avi" and not has_table)
        """Whether FFmpeg can time a frame only by counting those before it."""
        self.reorders = self.stream.codec_context.has_b_frames
        self.gave_up = False

    def _open(self, path: Path, **options: str) -> None:
        try:
            # An absolute path keeps FFmpeg from reading "name:" as a protocol.
            self.container = av.open(
                str(path.absolute()), options=DECODER_OPTIONS | options, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            raise CoveyError(f"{path} cannot be read as a video: {error.strerror}.") from None
        try:
            self.stream = self._choose_stream(path)
        except CoveyError:
            self.close()
            raise

    def _table_is_whole(self) -> bool:
        entries = self.stream.index_entries
        return bool(self.stream.frames and len(entries)) and (
            entries[-1].timestamp + 1 >= self.stream.frames
        )

    def _choose_stream(self, path: Path) -> av.VideoStream:
        for stream in self.container.streams.video:
            is_cover = av.stream.Disposition.attached_pic in stream.disposition
            if stream.codec_context and stream.name not in TEXT_CODECS and not is_cover:
                limits.check_frame_size(stream.width, stream.height, path)
                return stream
        raise CoveyError(f"{path} holds no video.")

    def packets(self) -> Iterator[av.Packet]:
        for _ in range(MOST_BAD_PACKETS):
            # A spoilt length field shows as a lack of memory.
            with suppress(av.InvalidDataError, av.error.MemoryError):
                for packet in self.container.demux(self.stream):
                    if self.format_name == "avi" and not self.reorders:
                        packet.pts = packet.dts  # AVI has no other stamp; damage upsets the guess
                    if packet.size:
                        yield packet
                return
        self.gave_up = True

    def stated_duration_s(self) -> float:
        """What the header claims, or 0."""
        stream = self.stream
        if self.format_name == "avi" and stream.time_base:
            return float(stream.frames * stream.time_base)
        if stream.duration and stream.time_base and not self.is_raw:
            return float(stream.duration * stream.time_base)
        is_alone = len(self.container.streams) == 1 and not self.is_raw
        return (self.container.duration or 0) / av.time_base * is_alone

    def seek(self, stamp: int, position: int = -1) -> bool:
        """Go to a keyframe, by its byte position where the format has no index of its own."""
        try:
            if position >= 0 and (self.is_raw or self.format_name == "mpegts"):
                self.container.seek(position, unsupported_byte_offset=True)
            else:
                self.container.seek(stamp, stream=self.stream)
        except av.FFmpegError:
            return False
        return True

    def close(self) -> None:
        self.container.close()
