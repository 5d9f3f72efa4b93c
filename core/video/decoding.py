"""One run of the decoder, from a keyframe on, with a frame number for each picture."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

import av

from covey.core.video.demuxing import Demuxer
from covey.core.video.index import FrameIndex
from covey.core.video.indexing import MOST_REORDERED_FRAMES, with_frame_starts

Pictures = Iterator[av.VideoFrame]


class Numbered(NamedTuple):
    """A decoded picture."""

    frame: int
    picture: av.VideoFrame
    is_damaged: bool
    """Also true of a picture that is built on a damaged or lost one."""


class Run:
    """Decodes from row `keyframe` of the index, or with -1 from a file that was just opened."""

    def __init__(self, demuxer: Demuxer, index: FrameIndex, keyframe: int) -> None:
        self._demuxer, self._index, self._keyframe = demuxer, index, keyframe
        self._codec = demuxer.stream.codec_context
        self._lost: set[int | None] = set()
        self._cut_short: set[int | None] = set()
        self._first_stamp: int | None = None
        self.met_damage = False
        self.skips_before = 0
        """Earlier frames are not decoded unless others depend on them."""

    def _is_corrupt(self, picture: av.VideoFrame) -> bool:
        return picture.is_corrupt or picture.pts in self._cut_short

    def began_soundly(self, first: Numbered) -> bool:
        """Whether the first picture is sure to be the one that playing from the start gives."""
        # A stream that refreshes a stripe at a time has no whole keyframe, and comes in later.
        is_keyframe = self._index.is_stamped and first.picture.pts == self._first_stamp
        return not (first.is_damaged if is_keyframe else self.met_damage)

    def pictures(self) -> Iterator[Numbered]:
        """In the order of showing. Those that cannot be decoded are left out."""
        pictures = self._decoded(self._packets())
        if self._keyframe >= 0:  # what is shown before a keyframe may depend on earlier packets
            pictures = dropwhile(self._precedes_keyframe, pictures)
        numbering = self._by_stamp if self._index.is_stamped else self._counted
        last, inherits = -1 if self._keyframe < 0 else None, False
        for frame, picture in numbering(pictures):
            follows_loss = last is not None and max(last + 1, self.skips_before) < frame
            inherits = (inherits or follows_loss) and not picture.key_frame
            is_corrupt = self._is_corrupt(picture)
            yield Numbered(frame, picture, inherits or is_corrupt)
            inherits |= is_corrupt and picture.pict_type != av.video.frame.PictureType.B
            last = frame

    def _by_stamp(self, pictures: Pictures) -> Iterator[tuple[int, av.VideoFrame]]:
        for picture in pictures:
            if (frame := self._index.frame_at(picture.pts)) is not None:
                yield frame, picture

    def _precedes_keyframe(self, picture: av.VideoFrame) -> bool:
        if self._index.is_stamped or not self._demuxer.reorders:
            return (picture.pts or 0) < (self._first_stamp or 0)
        return picture.pts != self._first_stamp and not self.met_damage

    def _packets(self) -> Iterator[av.Packet]:
        """Where the file's stamps are of no use, each packet is stamped with its count instead."""
        count, stamp, position = 0, 0, -1
        packets = with_frame_starts(self._demuxer)
        if self._keyframe >= 0:
            count, stamp, position = self._index.keyframes[self._keyframe].tolist()
            if not self._demuxer.seek(stamp, position):
                return
            earliest = -1 if self._index.is_stamped else position
            packets = dropwhile(
                lambda p: not p[0].is_keyframe or (p[0].pos or 0) < earliest, packets
            )
        for packet, starts_frame in packets:
            if not self._index.is_stamped:
                if self._first_stamp is None and self._keyframe >= 0 and packet.pos != position:
                    return
                count += starts_frame and not packet.is_discard
                packet.pts = count - 1
            if self._first_stamp is None:
                self._first_stamp = packet.pts
            yield packet

    def _decoded(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        for packet in packets:
            if packet.is_corrupt:
                self._cut_short.add(packet.pts)
            frame = self._index.frame_at(packet.pts) if self._index.is_stamped else None
            unwanted = frame is not None and frame < self.skips_before
            self._codec.skip_frame = "NONREF" if unwanted else "DEFAULT"
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            pictures = self._codec.decode(packet)
        except av.error.MemoryError:
            raise
        except av.FFmpegError:  # decoders give all manner of codes for bad data
            self._lost.add(packet.pts if packet else None)
            self.met_damage = True
            return []
        self.met_damage |= any(map(self._is_corrupt, pictures))
        return pictures

    def _counted(self, pictures: Pictures) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each keyframe sets the count right, so that a lost picture shifts nothing after it."""
        ahead: deque[av.VideoFrame] = deque()
        frame, latest = -1, -1
        while picture := ahead.popleft() if ahead else next(pictures, None):
            if self._demuxer.reorders and not picture.pict_type:
                continue  # a grey stand-in that the decoder made up for a lost keyframe
            count = picture.pts or 0
            latest = max(latest, count)
            if not self._demuxer.reorders:
                frame = max(count, frame + 1)
            elif self._is_keyframe(count):
                frame = max(self._keyframe_number(latest, pictures, ahead), frame + 1)
            else:
                frame += 1
                while frame in self._lost:
                    frame += 1
            yield frame, picture

    def _is_keyframe(self, count: int) -> bool:
        row = self._index.keyframe_before(count)
        return row >= 0 and self._index.keyframes[row, 0] == count

    def _keyframe_number(self, latest: int, pictures: Pictures, ahead: deque[av.VideoFrame]) -> int:
        """One less than the count of the first packet that is shown after the keyframe.

        That is the keyframe's own count, unless some packets after it are shown before it.
        """
        if latest + 1 in self._lost:
            return latest
        while all(picture.pts != latest + 1 for picture in ahead):
            held = len(ahead)
            ahead.extend(islice(pictures, int(held <= MOST_REORDERED_FRAMES)))
            if len(ahead) == held:
                break
        first = min((picture.pts or 0 for picture in ahead), default=len(self._index.stamps))
        return first - 1
