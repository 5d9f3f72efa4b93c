"""A CSV table with one row per animal and frame. Frames and pixels count from 0."""

from typing import TextIO

import numpy as np

from covey.core.project import Origin, Project

COLUMNS = {
    "frame": "%d",
    "time_s": "%.4f",
    "id": "%d",
    "x_px": "%.2f",
    "y_px": "%.2f",
    "width_px": "%.2f",
    "height_px": "%.2f",
    "centroid_x_px": "%.2f",
    "centroid_y_px": "%.2f",
    "heading_deg": "%.1f",
    "confidence": "%.3f",
    "origin": "%s",
    "verified": "%d",
}


def write_csv(project: Project, file: TextIO) -> None:
    """Unknown values are left blank, such as the times of an image folder."""
    file.write(",".join(COLUMNS) + "\n")
    line = ",".join(COLUMNS.values()) + "\n"
    origins = [origin.name.lower() for origin in Origin]
    times_s = project.times_s if project.has_clock else np.full(project.frame_count, np.nan)
    for rows in project.row_chunks():
        measures = [rows[name] for name in ("animal", "box", "centroid", "heading", "confidence")]
        numbers = np.column_stack([rows["frame"], times_s[rows["frame"]], *measures]).tolist()
        flags = rows[["origin", "verified"]].tolist()
        text = "".join(
            line % (*values, origins[origin], verified)
            for values, (origin, verified) in zip(numbers, flags, strict=True)
        )
        file.write(text.replace("nan", ""))
