"""VIA-tracks CSV, the box format that movement reads."""

import json
from pathlib import Path

import numpy as np

from covey.core.formats.selection import Selection, create_text, lines, looked_up

HEADER = (
    "filename,file_size,file_attributes,region_count,region_id,"
    "region_shape_attributes,region_attributes\n"
)
LINE = (
    'frame_%06d.jpg,0,"{""frame"":%d}",%d,%d,'
    '"{""name"":""rect"",""x"":%.2f,""y"":%.2f,""width"":%.2f,""height"":%.2f}",'
    '"{""track"":%d,""confidence"":%.3f,""hidden"":%d%s}"\n'
)


def write(chosen: Selection, path: Path) -> None:
    texts = {
        animal: "".join(
            f',"{key}":{json.dumps(text)}'.replace('"', '""')
            for key, text in (("name", naming.name), ("label", naming.label))
            if text
        )
        for animal, naming in chosen.names.items()
    }
    with create_text(path) as file:
        file.write(HEADER)
        for rows in chosen.chunks():
            frames, animals = rows["frame"], rows["animal"]
            first, stop = (np.searchsorted(frames, frames, side) for side in ("left", "right"))
            regions = stop - first, np.arange(len(rows)) - first
            attributes = animals, rows["confidence"], rows["hidden"], looked_up(texts, animals)
            file.write(lines(LINE, frames, frames, *regions, rows["box"], *attributes))
