"""Reading CVAT for video 1.1, and filling in between its keyframes as CVAT does."""

from array import array
from math import isfinite
from xml.parsers import expat

import numpy as np

from covey.core.boxes import boxes_around, centres_xy
from covey.core.formats.cvat import ID_ATTRIBUTE, NAME_ATTRIBUTE
from covey.core.formats.found import Found, Identities, Source, whole_frames
from covey.core.project import Origin
from covey.core.project.rows import make_rows

READ_BYTES = 2**22
OTHER_SHAPES = {"polygon", "polyline", "points", "ellipse", "cuboid", "mask", "skeleton"}
FACTS = {"size", "start_frame", "stop_frame", "width", "height"}
TRUE = {"1", "true", "True"}
KEY = np.dtype(
    [(name, float) for name in ("frame", "line", "outside", "hidden", "is_key", "degrees")]
    + [("corners", float, 4)]
)


def read(source: Source) -> Found:
    document = _Document(source)
    size = max(source.path.stat().st_size, 1)
    try:
        with source.path.open("rb") as file:
            while data := file.read(READ_BYTES):
                source.report(file.tell() / size)
                document.parser.Parse(data)
        document.parser.Parse(b"", True)
    except expat.ExpatError as error:
        problem = f"is not valid XML: {expat.ErrorString(error.code)}"
        raise source.fault(problem, error.lineno) from None
    except (LookupError, ValueError):
        raise source.fault("is in a text encoding that Covey does not read; use UTF-8") from None
    return document.found()


class _Document:
    """Gathers the boxes of each track as the parser meets them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._facts: dict[str, float] = {}
        self._tracks: list[tuple[dict[str, str], array[float]]] = []
        self._track: dict[str, str] | None = None
        self._text: list[str] = []
        self._attribute = ""
        self._other_shapes = self._loose_boxes = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._refuse_doctype
        self.parser.StartElementHandler = self._start_root
        self.parser.EndElementHandler = self._end

    def _refuse_doctype(self, *_: object) -> None:
        """Entities can be declared only there."""
        problem = "has a DOCTYPE, which CVAT never writes and Covey does not expand"
        raise self._source.fault(problem, self.parser.CurrentLineNumber)

    def _start_root(self, tag: str, _: dict[str, str]) -> None:
        if tag != "annotations":
            raise self._source.fault("is XML, but not CVAT's")
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, fields: dict[str, str]) -> None:
        track = self._track
        if tag == "box" and track is not None:
            self._add_box(fields)
        elif tag == "attribute" and track is not None:
            name = fields.get("name")
            if name in (ID_ATTRIBUTE, NAME_ATTRIBUTE) and name not in track:
                self._listen(name)
        elif tag == "track":
            self._track = {"id": fields.get("id", ""), "label": fields.get("label", "")}
            self._tracks.append((self._track, array("d")))
        elif tag in FACTS and not self._tracks:
            self._listen(tag)
        else:
            self._loose_boxes += tag == "box"
            self._other_shapes += tag in OTHER_SHAPES

    def _listen(self, name: str) -> None:
        self._attribute, self._text = name, []
        self.parser.CharacterDataHandler = self._text.append

    def _end(self, tag: str) -> None:
        if self._attribute:
            name, text = self._attribute, "".join(self._text)
            self._attribute, self.parser.CharacterDataHandler = "", None
            if self._track is not None:
                self._track[name] = text
            elif text.strip().isdecimal():
                self._facts.setdefault(name, float(text))
        elif tag == "track":
            self._track = None

    def _add_box(self, at: dict[str, str]) -> None:
        line = self.parser.CurrentLineNumber
        try:
            values = (
                *(int(at["frame"]), line, at.get("outside") in TRUE, at.get("occluded") in TRUE),
                *(at.get("keyframe", "1") in TRUE, float(at.get("rotation", 0))),
                *(float(at["xtl"]), float(at["ytl"]), float(at["xbr"]), float(at["ybr"])),
            )
            if not isfinite(sum(values)):
                raise ValueError
        except (KeyError, ValueError, OverflowError):
            problem = "has a box without proper numbers for frame, xtl, ytl, xbr and ybr"
            raise self._source.fault(problem, line) from None
        self._tracks[-1][1].extend(values)

    def found(self) -> Found:
        source, facts = self._source, self._facts
        found = Found(Identities(source), first_frame=source.first_frame or 0)
        tracks = [(track, np.frombuffer(keys, KEY)) for track, keys in self._tracks if keys]
        if self._loose_boxes and not tracks:
            raise source.fault("holds no tracks; export it from CVAT as 'CVAT for video 1.1'")
        if skipped := self._other_shapes + self._loose_boxes:
            found.notes.append(f"Shapes that are not tracked boxes ({skipped:,}) were left out.")
        if "width" in facts and "height" in facts:
            found.size_wh = facts["width"], facts["height"]
        if "stop_frame" in facts:
            found.frame_count = facts["stop_frame"] + 1 - found.first_frame
        elif facts.get("size"):
            found.frame_count = facts.get("start_frame", 0) + facts["size"]
        stop = min(found.frame_count or source.frame_count, source.frame_count)

        parts, count = [], 0
        for code, (_, keys) in zip(_codes(tracks, found), tracks, strict=True):
            keys = keys[np.argsort(keys["frame"], kind="stable")]
            keys["frame"] -= found.first_frame
            lengths = _lengths(keys["frame"], stop) * (keys["outside"] == 0)
            source.check_box_count(count := count + lengths.sum())
            parts.append((code, keys, lengths.astype(int)))
        self._tracks.clear()
        if parts:
            filled = zip(*(_filled_in(*part) for part in parts), strict=True)
            found.rows, found.lines = (np.concatenate(pieces) for pieces in filled)
        return found


def _codes(tracks: list[tuple[dict[str, str], np.ndarray]], found: Found) -> list[int]:
    """Covey's own ids outlast CVAT's. A track drawn or split off there is a new animal."""
    own = [track.get(ID_ATTRIBUTE, "").strip() for track, _ in tracks]
    highest = max((int(text) for text in own if text.isdecimal() and len(text) < 10), default=0)
    came_from_covey = any(own)
    codes: list[int] = []
    for spelt, (track, _) in zip(own, tracks, strict=True):
        if not came_from_covey:
            spelt = track["id"].strip() or f"track {len(codes) + 1}"
        elif not spelt or spelt in found.identities:
            spelt = str(highest := highest + 1)
        codes.append(found.identities[spelt])
        found.identities.describe(codes[-1], track.get(NAME_ATTRIBUTE, ""), track["label"])
    return codes


def _lengths(frames: np.ndarray, stop: float) -> np.ndarray:
    """How long each box lasts: up to the next one, and the last to the end of the task."""
    return np.maximum(np.diff(np.clip(frames, 0, stop), append=stop), 1)


def _filled_in(code: int, keys: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A track's rows and their lines. A box moves evenly towards the next, even an outside one."""
    before = np.repeat(np.arange(len(keys)), lengths)
    steps = np.arange(len(before)) - np.repeat(lengths.cumsum() - lengths, lengths)
    start, end = keys[before], keys[np.minimum(before + 1, len(keys) - 1)]
    share = steps / lengths[before]
    corners = start["corners"] + (end["corners"] - start["corners"]) * share[:, None]
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    if keys["degrees"].any():  # a turned box becomes the upright one round it
        turn = (end["degrees"] - start["degrees"] + 180) % 360 - 180
        angles = np.radians(start["degrees"] + turn * share)[:, None]
        sizes = boxes[:, 2:] * abs(np.cos(angles)) + boxes[:, :1:-1] * abs(np.sin(angles))
        boxes = boxes_around(centres_xy(boxes), sizes)
    rows = make_rows(whole_frames(start["frame"]) + steps, code, boxes, Origin.IMPORTED)
    rows["origin"][(steps > 0) | (start["is_key"] == 0)] = Origin.INTERPOLATED
    rows["hidden"] = start["hidden"]
    return rows, start["line"].astype(np.int32)
