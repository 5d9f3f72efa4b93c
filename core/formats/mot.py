"""MOTChallenge text files and sequence folders, in which frames and pixels count from 1."""

import configparser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import ArrayLike

from covey.core.errors import CoveyError
from covey.core.formats.found import Found, Identities, Source, whole_frames
from covey.core.formats.pictures import picture_saver
from covey.core.formats.selection import UNLABELLED, Selection, create_text, lines
from covey.core.formats.sheet import Start, blocks, find_start, is_number
from covey.core.project import Origin
from covey.core.project.rows import make_rows

ORIGIN_XYWH = np.array([1, 1, 0, 0])
BOX_LINE = "%d,%d,%.2f,%.2f,%.2f,%.2f,"
COLUMNS = "frame", "id", "left", "top", "width", "height", "confidence", "class", "visibility", "z"
TRUTH, TRUTH_BY_CLASS = "gt/gt.txt", "gt/gt_classes.txt"


def write_results(chosen: Selection, path: Path) -> None:
    with create_text(path) as file:
        for rows in chosen.chunks():
            file.write(lines(BOX_LINE + "%.3f,-1,-1,-1\n", *_box_columns(rows), rows["confidence"]))


def write_mot_truth(rows: np.ndarray, file: TextIO, classes: ArrayLike = 1) -> None:
    """Rows as ground truth, in which a confidence of 0 marks a box to ignore."""
    facts = rows["confidence"], np.broadcast_to(classes, len(rows)), ~rows["hidden"]
    file.write(lines(BOX_LINE + "%d,%d,%d\n", *_box_columns(rows), *facts))


def _box_columns(rows: np.ndarray) -> list[np.ndarray]:
    return [rows["frame"] + 1, rows["animal"], rows["box"] + ORIGIN_XYWH]


def write_sequence(chosen: Selection, folder: Path, images: bool = False) -> None:
    """TrackEval silently drops every class but 1, so several classes get a file of their own."""
    labels = {TRUTH: chosen.labels}
    if len(chosen.labels) > 1:
        labels = {TRUTH: [UNLABELLED], TRUTH_BY_CLASS: chosen.labels}
    share = 0.05 if images else 1
    for name, listed in labels.items():
        with create_text(_labels_path(folder / name)) as file:
            file.writelines(" ".join(label.split()) + "\n" for label in listed)
    with ExitStack() as stack:
        files = {name: stack.enter_context(create_text(folder / name)) for name in labels}
        for rows in chosen.chunks(share):
            rows["confidence"] = 1
            for name, file in files.items():
                classes = chosen.classes[rows["animal"]] + 1 if name == TRUTH_BY_CLASS else 1
                write_mot_truth(rows, file, classes)
    _write_sequence_facts(chosen, folder / "seqinfo.ini")
    if not chosen.wanted.all():  # the format cannot tell a frame left out from an empty one
        with create_text(folder / "frames.txt") as file:
            file.write(lines("%d\n", np.flatnonzero(chosen.wanted) + 1))
    if images:
        with picture_saver(chosen) as save:
            for frame, _ in chosen.frames(chosen.wanted, before=share):
                save(frame, folder / "img1" / f"{frame + 1:06d}.jpg")


def _write_sequence_facts(chosen: Selection, path: Path) -> None:
    project = chosen.project
    with create_text(path) as file:
        file.write(
            f"[Sequence]\nname={' '.join(chosen.title.split())}\nimDir=img1\n"
            f"frameRate={max(round(project.footage.fps), 1)}\nseqLength={project.frame_count}\n"
            f"imWidth={chosen.size_wh[0]}\nimHeight={chosen.size_wh[1]}\nimExt=.jpg\n"
        )


def _labels_path(truth: Path) -> Path:
    return truth.with_name("labels" + truth.name.removeprefix("gt"))


def find_first_row(source: Source) -> Start | None:
    """A damaged first row must be named as such, and not be passed over as a title."""

    def is_data(cells: list[str]) -> bool:
        numbers = [is_number(cell) for cell in cells[:6]]
        return sum(numbers) > 3 or numbers[:3] == [True] * 3

    return find_start(source, is_data)


def read_mot(path: Path | str) -> np.ndarray:
    """The file's boxes as rows. `confidence` holds the seventh column, a truth file's flag."""
    source = Source(Path(path))
    try:
        start = find_first_row(source)
        if start is None:
            raise source.fault("holds no rows of frame,id,left,top,width,height")
        return _read_rows(source, start, first_frame=1, origin=Origin.DRAWN)[0]
    except OSError as error:
        raise CoveyError(f"{path} cannot be read: {error.strerror}.") from None


def _read_rows(
    source: Source, start: Start, first_frame: int, origin: Origin
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, their lines, and their classes, which are NaN unless the file is ground truth."""
    parts = []
    # Ground truth has nine columns, and results ten.
    is_truth = len([cell for cell in start.cells if cell]) == 9
    most_cells = max(len(start.cells), len(COLUMNS))
    for block in blocks(source, start, has_header=False, most_cells=most_cells):
        frames, ids = (whole_frames(block.whole_numbers(n, COLUMNS[n])) for n in (0, 1))
        boxes = np.column_stack([block.numbers(n, COLUMNS[n]) for n in range(2, 6)])
        for column, is_blank in enumerate(np.isnan(boxes).T, 2):
            block.refuse(is_blank, column, f"a number for {COLUMNS[column]}")
        rows = make_rows(frames - first_frame, ids, boxes - ORIGIN_XYWH, origin)
        rows["confidence"] = np.nan_to_num(block.numbers(6, COLUMNS[6]), nan=1)
        classes, visibility = (block.numbers(n if is_truth else None, COLUMNS[n]) for n in (7, 8))
        rows["hidden"] = visibility == 0
        parts.append((rows, block.lines, classes))
    rows, line_numbers, classes = (np.concatenate(pieces) for pieces in zip(*parts, strict=True))
    return rows, line_numbers, classes


def read(source: Source, start: Start) -> Found:
    first_frame = 1 if source.first_frame is None else source.first_frame
    rows, line_numbers, classes = _read_rows(source, start, first_frame, Origin.IMPORTED)
    found = Found(Identities(source), rows, line_numbers, first_frame)
    ignored = (rows["confidence"] == 0) & ~np.isnan(classes)
    if ignored.any():
        found.rows, found.lines, classes = rows[~ignored], line_numbers[~ignored], classes[~ignored]
        found.notes.append(
            f"Boxes that the file marks to ignore ({ignored.sum():,}) were left out."
        )
    ids, first_rows, places = np.unique(found.rows["animal"], True, True)
    codes = [found.identities[str(number)] for number in ids.tolist()]
    found.rows["animal"] = places
    labels = _read_labels(source.path)
    for code, number in zip(codes, classes[first_rows].tolist(), strict=True):
        found.identities.describe(code, "", labels.get(number, ""))
    _read_sequence_facts(source.path, found)
    return found


def _read_labels(truth: Path) -> dict[float, str]:
    path = _labels_path(truth)
    if not (truth.name.startswith("gt") and path.is_file()):
        return {}
    return dict(enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1))


def _read_sequence_facts(truth: Path, found: Found) -> None:
    """A sequence's `seqinfo.ini` says which video it is for."""
    folder = truth.resolve().parent
    if folder.name == "gt":
        facts = configparser.ConfigParser(interpolation=None)
        with suppress(configparser.Error, ValueError):  # the boxes are still checked by themselves
            facts.read(folder.with_name("seqinfo.ini"), "utf-8-sig")
            found.frame_count = facts.getint("Sequence", "seqLength")
            found.size_wh = (
                facts.getint("Sequence", "imWidth"),
                facts.getint("Sequence", "imHeight"),
            )
