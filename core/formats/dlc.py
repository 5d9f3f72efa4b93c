"""DeepLabCut's multi-animal CSV of predictions, with one body part: the centroid."""

from pathlib import Path

import numpy as np

from covey.core.cells import quoted
from covey.core.errors import CoveyError
from covey.core.formats.selection import Selection, create_text, lines


def write(chosen: Selection, path: Path) -> None:
    """Every frame from 0 has a row, because readers count rows and ignore the frame column."""
    animals = np.array(list(chosen.names))
    if not len(animals):
        raise CoveyError("There are no tracks to export.")
    header = {
        "scorer": ["Covey"] * 3 * len(animals),
        "individuals": [quoted(name) for name in chosen.unique_names.values() for _ in range(3)],
        "bodyparts": ["centroid"] * 3 * len(animals),
        "coords": ["x", "y", "likelihood"] * len(animals),
    }
    with create_text(path) as file:
        file.writelines(f"{level},{','.join(cells)}\n" for level, cells in header.items())
        for frames, rows in chosen.stretches():
            points = lines("%.2f,%.2f,%.3f\n", rows["centroid"], rows["confidence"])
            cuts = np.searchsorted(rows["frame"], range(frames.start, frames.stop + 1))
            texts, columns = points.splitlines(), np.searchsorted(animals, rows["animal"])
            for frame, start, stop in zip(frames, cuts, cuts[1:], strict=False):
                cells = np.full(len(animals), ",,", object)
                cells[columns[start:stop]] = texts[start:stop]
                file.write(f"{frame},{','.join(cells.tolist())}\n")
