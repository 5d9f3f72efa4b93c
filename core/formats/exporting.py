"""The export formats, and the one way to write any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from covey.core import Progress
from covey.core.errors import CoveyError
from covey.core.formats import coco, cvat, dlc, film, mot, slp, table, via, yolo
from covey.core.formats.destination import staged
from covey.core.formats.selection import Selection, create_text, encoding_for
from covey.core.project import Project
from covey.core.review.listing import write_review
from covey.core.review.report import write_report
from covey.core.study.summary import write_summary

VERIFIED, IMAGES, BIN = "only_verified", "images", "bin_s"
OPTION_WORDS = {VERIFIED: "Keeping to verified frames", IMAGES: "Adding images", BIN: "A time bin"}


@dataclass(frozen=True)
class Format:
    """A way to write a project's tracks."""

    title: str
    purpose: str
    suffix: str
    """Empty for a folder."""
    write: Callable[..., None]
    """Takes a `Selection`, the path to create, and any options but `only_verified`."""
    options: tuple[str, ...] = (VERIFIED,)
    is_for_original: bool = False
    """Its readers lay the boxes on the video as stored, even if its pixels are not square."""

    def suffix_with(self, images: bool) -> str:
        """Images make a folder of a format that takes them."""
        return "" if images and IMAGES in self.options else self.suffix

    @classmethod
    def text(
        cls, title: str, purpose: str, suffix: str, write: Callable[..., None], *options: str
    ) -> Self:
        """A format from ``write(project, text_file, **options)``."""

        def write_file(chosen: Selection, path: Path, **given: Any) -> None:
            for_spreadsheets = suffix == ".csv"
            encoding = encoding_for(chosen.project) if for_spreadsheets else "utf-8"
            with create_text(path, encoding) as file:
                write(chosen.project, file, **given)

        return cls(title, purpose, suffix, write_file, options)


# fmt: off
FORMATS = {
    "csv": Format("Table of positions (CSV)", "For Excel, R or Python", ".csv", table.write),
    "summary": Format.text("Measures of each animal", "Distance, speed and zones", ".csv",
                           write_summary, "bin_s"),
    "report": Format.text("Quality report", "One page, with a methods paragraph", ".html",
                          write_report),
    "review": Format.text("List of doubts", "The moments that may be wrong", ".csv", write_review),
    "video": Format("Video with boxes and trails", "To watch or to show", ".mp4", film.write),
    "dlc": Format("DeepLabCut table", "Centroids, for pose analysis tools", ".csv", dlc.write),
    "via": Format("VIA tracks", "Boxes, for the movement package", ".csv", via.write),
    "slp": Format("SLEAP", "Boxes and centroids", ".slp", slp.write, is_for_original=True),
    "cvat": Format("CVAT for video", "To annotate further", ".xml", cvat.write,
                   is_for_original=True),
    "mot": Format("MOTChallenge results", "To score these tracks", ".txt", mot.write_results,
                  is_for_original=True),
    "mot-truth": Format("MOTChallenge ground truth", "To score other trackers", "",
                        mot.write_sequence, (VERIFIED, IMAGES), is_for_original=True),
    "coco": Format("COCO", "To train a detector", ".json", coco.write, (VERIFIED, IMAGES),
                   is_for_original=True),
    "yolo": Format("YOLO training set", "To train a detector, with pictures", "", yolo.write),
}
# fmt: on


def export(
    project: Project,
    format: str,
    out: Path | str,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """Write the tracks to a file or a folder, which appears whole or not at all.

    The options are the format's, such as `only_verified` and `images`. `progress` is told the
    share done now and then, and cancels the export by raising.
    """
    name = format.strip().lower()
    if name not in FORMATS:
        raise CoveyError(f"There is no format {format!r}; choose from {', '.join(FORMATS)}.")
    kind = FORMATS[name]
    given = {key: to for key, to in options.items() if to is not None and to is not False}
    for option in given.keys() - kind.options:
        takers = ", ".join(key for key, other in FORMATS.items() if option in other.options)
        words = OPTION_WORDS.get(option, f"The option {option}")
        raise CoveyError(f"{words} is for {takers or 'no format'}, not for {name}.")
    chosen = Selection(
        project, Path(out).stem, given.pop(VERIFIED, False), progress, kind.is_for_original
    )
    suffix = kind.suffix_with(given.get(IMAGES, False))
    with staged(Path(out), suffix, *project.footage.paths, project.path) as partial:
        kind.write(chosen, partial, **given)
        chosen.report(1)


def omissions(project: Project) -> str:
    """What a user should be told that an export lacks, or nothing."""
    is_unfinished = project.next_frame < project.frames.stop
    return f"Tracking has only reached frame {project.next_frame}." * is_unfinished
