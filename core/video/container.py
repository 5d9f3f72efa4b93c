"""Video files, through FFmpeg."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from itertools import chain, groupby, islice
from pathlib import Path

import av
import numpy as np

from covey.core import Progress, limits
from covey.core.cores import on_all_cores, sharer_count, thread_count
from covey.core.errors import CoveyError
from covey.core.video.decoding import Numbered, Run
from covey.core.video.demuxing import DECODER_OPTIONS, Demuxer
from covey.core.video.depth import CONTRAST_FRAMES, levels_of
from covey.core.video.index import FrameIndex
from covey.core.video.indexing import index_file
from covey.core.video.source import Video, check_frame
from covey.core.video.upright import Uprighter

# With keyframes this close, the start of each gap covers the video well, and saves decoding.
WIDEST_KEYFRAME_GAP, WALKED_SHARE = 0.21, 0.3
FINGERPRINT_PACKETS = 4  # at each of three places


class VideoFile(Video):
    """Frames are numbered by the packets really in the file, not by what its header claims."""

    def __init__(
        self, path: Path, index: FrameIndex | None = None, progress: Progress | None = None
    ) -> None:
        self.path = path
        self._demuxer: Demuxer | None = None
        self._run: Run | None = None
        self._current: Numbered | None = None
        self._coming: Numbered | None = None
        self._position, self._threads = 0, 1
        self._is_careful, self._is_strict = False, True
        with self._explained():
            if index is None or index.file_bytes != path.stat().st_size:
                index = index_file(path, progress)
            self._index, self.times_s, self.has_clock = index, index.times_s, index.has_clock
            first = self._first_picture()
            self._upright = Uprighter(first, self._opened().stream.sample_aspect_ratio)
            self.size_wh = self._upright.square_size_wh
            limits.check_frame_size(*self.size_wh, path)
            if first.format.name.startswith("gray16"):
                sampled = (
                    self._decode(n)[0] for n in self.spread(CONTRAST_FRAMES, range(len(self)))
                )
                self._upright.levels = levels_of(p.to_ndarray(format="gray16le") for p in sampled)

    def _first_picture(self) -> av.VideoFrame:
        with suppress(CoveyError):
            return self._decode(0)[0]
        self._is_strict = False  # some cameras break a rule of JPEG in every frame
        self.close()
        return self._decode(0)[0]

    @property
    def indexes(self) -> list[FrameIndex | None]:
        return [self._index]

    @property
    def stored_size_wh(self) -> tuple[int, int]:
        return self._upright.stored_size_wh

    def read(self, frame: int) -> np.ndarray:
        check_frame(frame, len(self))
        with self._explained():
            picture, is_damaged = self._decode(frame)
            if is_damaged:
                self._check_still_there()
                self._report_damage(frame)
            return self._upright(picture, self.size_wh)

    def spread(self, count: int, frames: range) -> list[int]:
        keyframes = np.union1d(0, self._index.keyframes[:, 0])
        keyframes = keyframes[(keyframes >= frames.start) & (keyframes < frames.stop)]
        if len(keyframes) >= count / 2:
            return keyframes[super().spread(count, range(len(keyframes)))].tolist()
        gaps = np.diff([frames.start, *keyframes, frames.stop])
        if gaps.max() > len(frames) * WIDEST_KEYFRAME_GAP:
            return super().spread(count, frames)
        shares = np.linspace(0, WALKED_SHARE, -(-count // len(keyframes)))
        near = np.unique(keyframes[:, None] + (gaps[1:, None] * shares).astype(int))
        return near[super().spread(count, range(len(near)))].tolist()

    def read_all(
        self, frames: list[int], prepare: Callable[[np.ndarray], np.ndarray]
    ) -> list[np.ndarray]:
        """Each core takes some of the keyframes, and the frames that follow them."""
        runs = [list(run) for _, run in groupby(frames, self._index.keyframe_before)]
        count = min(sharer_count(), len(runs))

        def read(part: int) -> list[np.ndarray]:
            own = runs[part * len(runs) // count : (part + 1) * len(runs) // count]
            with self._twin() as reader:
                if len(runs) <= 2 * count:  # too few to share out evenly
                    reader.favour_seeking()
                return [prepare(reader.read(frame)) for run in own for frame in run]

        return list(chain.from_iterable(on_all_cores(read, range(count))))

    def fingerprint(self) -> str:
        """Of compressed pictures, so that neither new tags nor another decoder changes it."""
        digest = hashlib.sha256(str(self._index.packet_bytes).encode())
        keyframes = self._index.keyframes
        with self._explained():
            self._run = None
            demuxer = self._opened()
            for row in sorted({0, len(keyframes) // 2, len(keyframes) - 1}):
                if len(keyframes) and demuxer.seek(*keyframes[row, 1:].tolist()):
                    for packet in islice(demuxer.packets(), FINGERPRINT_PACKETS):
                        digest.update(bytes(packet))
        return digest.hexdigest()

    def favour_seeking(self) -> None:
        self._threads = thread_count()
        self.close()

    def close(self) -> None:
        if self._demuxer:
            self._demuxer.close()
        self._demuxer = self._run = self._current = self._coming = None

    def _twin(self) -> "VideoFile":
        """A second reader, which need not learn again what this one knows."""
        twin = copy(self)
        twin._demuxer, twin._upright, twin.on_damage = None, self._upright.twin(), None
        twin.close()
        return twin

    def _opened(self) -> Demuxer:
        if self._demuxer is None:
            self._demuxer = Demuxer(self.path)
            codec = self._demuxer.stream.codec_context
            codec.options = dict(DECODER_OPTIONS)
            if codec.name == "mjpeg" and self._is_strict:  # else it leaves old pixels, unreported
                codec.options["err_detect"] = "explode"
            # With threads on slices, FFmpeg neither notices nor conceals damage.
            codec.thread_type = "FRAME"
            codec.thread_count = 1 if self._is_careful else self._threads
        return self._demuxer

    def _decode(self, frame: int) -> tuple[av.VideoFrame, bool]:
        """The picture, and whether it is damaged. A lost one repeats the one before."""
        row = self._index.keyframe_before(frame)
        keyframe = self._index.keyframes[row, 0] if row >= 0 else 0
        if self._run is None or frame < self._position or keyframe > self._position + 1:
            self._restart(row, frame)
        assert self._run
        self._run.skips_before = 0 if self._is_careful else frame
        while self._current is None or self._current.frame < frame:
            self._coming = self._coming or next(self._pictures, None)
            if self._coming is None or (self._current and self._coming.frame > frame):
                break
            self._current, self._coming = self._coming, None
        if self._current is None:
            raise CoveyError(f"No frame of {self.path} can be decoded.")
        self._position = frame
        is_damaged = self._current.frame != frame or self._current.is_damaged
        if (is_damaged or self._run.met_damage) and not self._is_careful:
            # What a decoder makes of damage depends on its threads and on the frames it skipped.
            self._is_careful = True
            self.close()
            return self._decode(frame)
        return self._current.picture, is_damaged

    def _restart(self, row: int, frame: int) -> None:
        """From a keyframe, or an earlier one if that is damaged or the file seeks past it."""
        if frame == 0 and self._demuxer is None:
            row = -1
        retreat = 1
        while True:
            if row < 0:
                self.close()
            self._run = Run(self._opened(), self._index, max(row, -1))
            self._pictures = self._run.pictures()
            self._run.skips_before = 0 if self._is_careful else frame
            first = next(self._pictures, None)
            self._current, self._coming = None, first
            if row < 0 or (first and first.frame <= frame and self._run.began_soundly(first)):
                return
            row, retreat = row - retreat, retreat * 2

    def _check_still_there(self) -> None:
        if self.path.stat().st_size < self._index.file_bytes:
            raise CoveyError(f"{self.path} has become shorter since it was opened.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            self.close()
            raise CoveyError(f"{self.path} cannot be read: {error.strerror}.") from None
        except CoveyError:
            self.close()
            raise
