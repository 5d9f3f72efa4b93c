"""Video files, through FFmpeg."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from covey.core.errors import CoveyError
from covey.core.video.source import ASSUMED_FPS, Video, check_frame

TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg will render a text file as a film


class VideoFile(Video):
    """Frames are numbered by the packets really in the file, not by what its header claims."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._converter = VideoReformatter()
        self._open()
        try:
            self._index_packets()
            self._restart_at(0)
            first = self._decode(0)
        except CoveyError:
            self.close()
            raise
        self._coded_wh = first.width, first.height
        self._quarter_turns = round(first.rotation / 90) % 4
        self.size_wh = (first.height, first.width) if self._quarter_turns % 2 else self._coded_wh

    def read(self, frame: int) -> np.ndarray:
        check_frame(frame, len(self))
        keyframe = self._keyframes[bisect_right(self._keyframes, frame) - 1]
        if frame < self._position or keyframe > self._position + 1:
            self._restart_at(keyframe)
        rgb = self._converter.reformat(self._decode(frame), *self._coded_wh, format="rgb24")
        return np.ascontiguousarray(np.rot90(rgb.to_ndarray(), self._quarter_turns))

    def spread(self, count: int, frames: range) -> list[int]:
        keyframes = [frame for frame in self._keyframes if frame in frames]
        if len(keyframes) < count / 2:
            return super().spread(count, frames)
        return [keyframes[index] for index in super().spread(count, range(len(keyframes)))]

    def close(self) -> None:
        self._container.close()

    def _open(self) -> None:
        try:
            # An absolute path keeps FFmpeg from reading "name:" as a protocol.
            self._container = av.open(str(self.path.absolute()), metadata_errors="replace")
        except av.FFmpegError as error:
            raise CoveyError(f"{self.path} cannot be read as a video: {error.strerror}.") from None
        streams = self._container.streams.video
        if not streams or not streams[0].codec_context or streams[0].name in TEXT_CODECS:
            self.close()
            raise CoveyError(f"{self.path} holds no video.")
        self._stream = streams[0]

    def _packets(self) -> Iterator[av.Packet]:
        with suppress(av.InvalidDataError, av.EOFError):  # a cut-off tail ends the video
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)

    def _index_packets(self) -> None:
        packets = [(p.pts, p.dts, p.is_keyframe) for p in self._packets() if not p.is_discard]
        if not packets:
            raise CoveyError(f"{self.path} holds no frames.")
        stamps = [pts for pts, _, _ in packets if pts is not None]
        # AVI and raw streams stamp B-frames in decoding order, or not at all.
        reordered_blindly = (
            self._container.format.name == "avi" and self._stream.codec_context.has_b_frames
        )
        self._frame_at: dict[int, int] = {}
        self._seek_stamps: dict[int, int] = {}
        if len(set(stamps)) == len(packets) and self._stream.time_base and not reordered_blindly:
            stamps.sort()
            self._frame_at = {stamp: frame for frame, stamp in enumerate(stamps)}
            self.times_s = (np.array(stamps) - stamps[0]) * float(self._stream.time_base)
            self._seek_stamps = {
                self._frame_at[pts]: pts
                for pts, _, is_keyframe in packets
                if is_keyframe and pts is not None
            }
        else:
            rate = self._stream.guessed_rate or ASSUMED_FPS
            self.times_s = np.arange(len(packets)) / float(rate)
        self._keyframes = sorted({0, *self._seek_stamps})

    def _restart_at(self, keyframe: int) -> None:
        """Decode afresh from a keyframe, or an earlier one where the file seeks past it."""
        for start in reversed(self._keyframes[: bisect_right(self._keyframes, keyframe)]):
            if start:
                self._container.seek(self._seek_stamps[start], stream=self._stream)
            else:
                self.close()
                self._open()
            self._pictures = self._numbered_pictures()
            self._coming = next(self._pictures, None)
            if self._coming and (self._coming[0] <= keyframe or not start):
                self._position, self._current = keyframe, self._coming[1]
                return
        raise CoveyError(f"No frame of {self.path} can be decoded.")

    def _numbered_pictures(self) -> Iterator[tuple[int, av.VideoFrame]]:
        for count, picture in enumerate(self._decoded_pictures()):
            if not self._frame_at:
                yield count, picture
            elif picture.pts in self._frame_at:
                yield self._frame_at[picture.pts], picture

    def _decoded_pictures(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            with suppress(av.InvalidDataError):
                yield from self._stream.decode(packet)
        with suppress(av.InvalidDataError, av.EOFError):
            yield from self._stream.decode(None)

    def _decode(self, frame: int) -> av.VideoFrame:
        """A damaged frame repeats the one before, so that later frames keep their numbers."""
        while self._coming and self._coming[0] <= frame:
            self._current = self._coming[1]
            self._coming = next(self._pictures, None)
        self._position = frame
        return self._current
