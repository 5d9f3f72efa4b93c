"""Another tool's tracks as a new project, so that they can be corrected."""

from codecs import BOM_UTF8
from pathlib import Path

import numpy as np

from covey.core import Progress, check_project_name
from covey.core.boxes import clip_boxes
from covey.core.errors import CoveyError
from covey.core.formats import coco, cvat_reader, mot, table
from covey.core.formats.found import Found, Source
from covey.core.formats.selection import rescale
from covey.core.formats.sheet import find_start
from covey.core.limits import MOST_IMPORT_BYTES
from covey.core.project import Project
from covey.core.project.database import is_vacant
from covey.core.project.locating import vacant_place
from covey.core.video import Source as Recording
from covey.core.video import Video, open_video

INSIDE_FOLDERS = mot.TRUTH_BY_CLASS, mot.TRUTH, coco.ANNOTATIONS, "annotations.xml"
LEAST_PERCENTAGE = 1.5  # usual scores above this are not on a scale of 0 to 1
READING_SHARE = 0.8
MOST_OFF_PICTURE = 0.1  # trackers do coast out of view, but not for this share of their boxes
FARTHEST_PX = 1e6


def import_tracks(
    file: Path | str,
    video: Recording,
    project: Path | str | None = None,
    *,
    first_frame: int | None = None,
    progress: Progress | None = None,
) -> tuple[Project, list[str]]:
    """Make a project from a MOT, CVAT, COCO or CSV file. Gives it open, with notes for the user.

    It is by default beside the video, and never replaces another. `first_frame` is the number
    that the file gives to the video's first frame, where its format does not settle that.
    `progress` is told the share done, and cancels by raising. A failure leaves no project.
    """
    report = progress or (lambda _: None)
    if project:
        check_project_name(Path(project))
    if project and not is_vacant(Path(project)):
        raise CoveyError(f"{project} already exists; an import needs a new project.")
    path = _tracks_file(Path(file))
    with open_video(video) as footage:
        source = Source(path, len(footage), first_frame, lambda done: report(done * READING_SHARE))
        found = _read(source)
        _make_pixels_square(found, footage)
        _check_fit(source, found, footage)
        names = found.identities.number(found.rows, found.notes)
        _put_in_order(source, found)
        report(READING_SHARE)
        with Project.creating(project or vacant_place(footage.path), footage) as created:
            created.add_imported(found.rows, names)
            report(1)
    return created, found.notes


def _tracks_file(path: Path) -> Path:
    if path.is_dir():
        inner = next((path / name for name in INSIDE_FOLDERS if (path / name).is_file()), None)
        if inner is None:
            raise CoveyError(f"The folder {path} holds no tracks; name the file that does.")
        path = inner
    if not path.is_file():
        raise CoveyError(f"There is no file at {path}.")
    if path.stat().st_size > MOST_IMPORT_BYTES:
        limit_gb = MOST_IMPORT_BYTES / 1e9
        raise CoveyError(f"{path} is larger than the {limit_gb:g} GB that Covey imports.")
    return path


def _read(source: Source) -> Found:
    """The format is told by the contents."""
    try:
        with source.path.open("rb") as file:
            head = file.read(4096).removeprefix(BOM_UTF8).lstrip()
        if head.startswith(b"PK\x03\x04"):
            raise source.fault("is a ZIP archive or a workbook; unpack it, or save it as CSV UTF-8")
        if b"\0" in head:
            raise source.fault("is not UTF-8 text; Covey imports MOT, CVAT, COCO and CSV files")
        with np.errstate(all="ignore"):  # numbers that overflow are refused afterwards
            if head.startswith(b"<"):
                return cvat_reader.read(source)
            return coco.read(source) if head.startswith((b"{", b"[{")) else _read_table(source)
    except OSError as error:
        raise CoveyError(f"{source.path} cannot be read: {error.strerror}.") from None
    except MemoryError:
        raise source.fault("is too large for this computer's memory") from None


def _read_table(source: Source) -> Found:
    header, first_row = table.find_header(source), mot.find_first_row(source)
    if first_row and not header:  # columns under headings in another language may be anything
        above = find_start(source, lambda cells: len([cell for cell in cells if cell]) >= 6)
        if above and above.row < first_row.row and above.separator == first_row.separator:
            header = above
    if header and not (first_row and _is_mot_header(source, header.cells)):
        return table.read(source, header)
    if first_row:
        return mot.read(source, first_row)
    raise source.fault(
        "holds no tracks that Covey knows: it needs a header that names the frame and the box, "
        "or rows of frame,id,left,top,width,height"
    )


def _is_mot_header(source: Source, headings: list[str]) -> bool:
    """MOT files have no header, but people add the specification's."""
    first = [table.plain(heading).removeprefix("bb") for heading in headings[:6]]
    is_like = first == list(mot.COLUMNS[:6])
    return is_like and (
        headings[2].lower().startswith("bb") or source.path.suffix.lower() == ".txt"
    )


def _make_pixels_square(found: Found, video: Video) -> None:
    """Other tools ignore a video's tag for non-square pixels, unless their file shows otherwise."""
    stored_wh = video.stored_size_wh
    if stored_wh == video.size_wh or found.is_square or found.size_wh not in (None, stored_wh):
        return
    rescale(found.rows, np.divide(video.size_wh, stored_wh))
    found.size_wh = video.size_wh
    found.notes.append(
        "The video's pixels are not square, so the boxes were stretched with it, "
        "from {}×{} to {}×{}.".format(*stored_wh, *video.size_wh)
    )


def _check_fit(source: Source, found: Found, video: Video) -> None:
    rows, size = found.rows, "{}×{}".format(*video.size_wh)
    if not len(rows):
        raise source.fault("holds no boxes")
    if found.size_wh and found.size_wh != video.size_wh:
        made_for = "{:g}×{:g}".format(*found.size_wh)
        raise source.fault(f"is for a video of {made_for} pixels, but {video.path.name} is {size}")
    if found.frame_count and found.frame_count > len(video):
        lengths = f"{found.frame_count:.0f} frames, but {video.path.name} has {len(video)}"
        raise source.fault(f"is for a video of {lengths}")
    first, frames, boxes = found.first_frame, rows["frame"], rows["box"]
    span = f"but {video.path.name} has frames {first} to {len(video) - 1 + first}"
    _refuse(source, found, frames < 0, f"{span}; give the first frame's number (--first-frame)")
    _refuse(source, found, frames >= len(video), span)
    is_sound = (abs(boxes) < FARTHEST_PX).all(1) & (abs(rows["centroid"]) < FARTHEST_PX).all(1)
    _refuse(source, found, ~is_sound, "whose numbers are not places in a picture")
    _refuse(source, found, (boxes[:, 2:] < 0).any(axis=1), "with a negative width or height")
    if boxes.max() <= 2:
        raise source.fault("gives boxes as shares of the picture; Covey needs pixels")
    pieces = np.array_split(boxes, len(boxes) // 100_000 + 1)
    off = sum(
        ((clip_boxes(p, video.size_wh)[:, 2:] == 0) & (p[:, 2:] > 0)).any(1).sum() for p in pieces
    )
    if off > MOST_OFF_PICTURE * len(rows):
        raise source.fault(
            f"has {off:,} of its {len(rows):,} boxes outside the {size} picture of "
            f"{video.path.name}, so is for another video or another size of it"
        )


def _put_in_order(source: Source, found: Found) -> None:
    """Sort the rows, with one for each animal and frame and with confidences from 0 to 1."""
    rows = found.rows
    keys = rows["frame"] << 32 | rows["animal"]
    if (np.diff(keys) <= 0).any():
        _, firsts = np.unique(keys, return_index=True)
        is_repeat = np.ones(len(rows), bool)
        is_repeat[firsts] = False
        _refuse(source, found, is_repeat, "for an id that already has one there")
        found.rows, found.lines = rows[firsts], None
    confidence = found.rows["confidence"]
    is_given = np.isfinite(confidence) & (confidence >= 0)  # -1 stands for "not given"
    if is_given.any() and np.median(confidence[is_given]) > LEAST_PERCENTAGE:
        confidence /= confidence.max(initial=100, where=is_given)
    confidence[:] = np.where(is_given, confidence.clip(0, 1), 1)


def _refuse(source: Source, found: Found, wrong: np.ndarray | np.bool_, why: str) -> None:
    if wrong.any():
        row = wrong.argmax()
        frame = found.rows["frame"][row] + found.first_frame
        line = None if found.lines is None else found.lines[row]
        raise source.fault(f"has a box on frame {frame}, {why}", line)
