"""MOTChallenge text files, in which frames and pixels count from 1."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from covey.core.errors import CoveyError
from covey.core.project import Origin, Project
from covey.core.project.rows import make_rows

ORIGIN_XYWH = np.array([1, 1, 0, 0])


def write_mot(project: Project, file: TextIO) -> None:
    for rows in project.row_chunks():
        _write_rows(rows, file, ending="%.3f,-1,-1,-1")


def write_mot_truth(rows: np.ndarray, file: TextIO) -> None:
    """Rows as ground truth, in which a confidence of 0 marks a box to ignore."""
    _write_rows(rows, file, ending="%d,1,1")


def _write_rows(rows: np.ndarray, file: TextIO, ending: str) -> None:
    line = f"%d,%d,%.2f,%.2f,%.2f,%.2f,{ending}\n"
    columns = [rows["frame"] + 1, rows["animal"], rows["box"] + ORIGIN_XYWH, rows["confidence"]]
    file.writelines(line % tuple(values) for values in np.column_stack(columns).tolist())


def read_mot(path: Path | str) -> np.ndarray:
    """The file's boxes as rows. `confidence` holds the seventh column, a truth file's flag."""
    try:
        lines = Path(path).read_text("utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise CoveyError(f"{path} cannot be read: {error.strerror}.") from None
    table = np.array(list(_numbers(path, lines))).reshape(-1, 7)
    if not len(table):
        raise CoveyError(f"{path} holds no rows of frame,id,left,top,width,height.")
    rows = make_rows(table[:, 0] - 1, table[:, 1], table[:, 2:6] - ORIGIN_XYWH, Origin.DRAWN)
    rows["confidence"] = table[:, 6]
    return rows


def _numbers(path: Path | str, lines: list[str]) -> Iterator[list[float]]:
    begun = False
    for number, line in enumerate(lines, 1):
        line = line.replace('"', "").strip()
        if ";" in line or "\t" in line:  # a spreadsheet's separators, where a comma is a point
            line = line.replace(",", ".")
        cells = re.split(r"\s*[,;]\s*|\s+", line.rstrip(",;"))
        if not any(cells) or not (begun or (cells[0][:1].isdigit() and len(cells) >= 6)):
            continue  # an empty row, or a title or header above the data
        begun = True
        try:
            values = [float(cell) for cell in cells[:7]]
        except ValueError:
            values = []
        if len(values) < 6 or not np.isfinite(values).all() or values[0] % 1 or values[1] % 1:
            raise CoveyError(f"Line {number} of {path} is not frame,id,left,top,width,height.")
        yield [*values, 1.0][:7]
