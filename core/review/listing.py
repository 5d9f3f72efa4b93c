"""The open doubts as a table."""

import csv
from typing import TextIO

from covey.core.project import Project
from covey.core.review.review import Review

COLUMNS = "rank,kind,start_frame,end_frame,ids,frame,chance,frames_at_stake,question"


def write_review(project: Project, file: TextIO) -> None:
    """Frames count from 0, and `end_frame` is the last of the moment."""
    table = csv.writer(file, lineterminator="\n")
    table.writerow(COLUMNS.split(","))
    for rank, doubt in enumerate(Review(project).doubts(), 1):
        moment = doubt.start, doubt.stop - 1, " ".join(map(str, doubt.animals)), doubt.frame
        stakes = f"{doubt.chance:.2f}", doubt.frames_at_stake
        table.writerow([rank, doubt.kind, *moment, *stakes, doubt.question])
