"""The commands that write and read other formats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from covey.app.cli.arguments import ProjectPath

commands = typer.Typer()


@commands.command()
def export(
    project: ProjectPath,
    format: Annotated[
        str, Option(metavar="NAME", help="csv, mot, video, or another that 'covey formats' lists.")
    ],
    out: Annotated[Path, Option(metavar="PATH", help="The file or folder to write.")],
    only_verified: Annotated[
        bool, Option("--only-verified", help="Only the frames that a person has verified.")
    ] = False,
    images: Annotated[
        bool, Option("--images", help="With the frames as images, for coco and mot-truth.")
    ] = False,
    bin_s: Annotated[
        float | None, Option("--bin", metavar="SECONDS", help="Split a summary into time bins.")
    ] = None,
) -> None:
    """Write a project's tracks in another tool's format."""
    from covey.core.formats import exporting
    from covey.core.project import Project

    options = {"only_verified": only_verified, "images": images, "bin_s": bin_s}
    with Project.open(project) as opened:
        with _progress_bar() as progress:
            exporting.export(opened, format, out, progress=progress, **options)
        if omitted := exporting.omissions(opened):
            typer.echo(omitted, err=True)


@commands.command()
def formats() -> None:
    """List the formats that export writes."""
    from covey.core.formats.exporting import FORMATS

    for name, kind in FORMATS.items():
        typer.echo(f"{name:11}{kind.suffix or 'folder':8}{kind.title}. {kind.purpose}.")


@commands.command("import")
def import_(
    file: Annotated[Path, Argument(metavar="FILE", help="MOT, CVAT, COCO or CSV tracks.")],
    video: Annotated[
        list[Path],
        Option(
            "--video",
            metavar="VIDEO",
            help="Their video or image folder. Repeat it for a split recording.",
        ),
    ],
    project: Annotated[
        Path | None,
        Option(metavar="P.covey", help="The project to create. By default, beside the video."),
    ] = None,
    first_frame: Annotated[
        int | None,
        Option(metavar="N", min=0, max=10**9, help="The file's number for the first frame."),
    ] = None,
) -> None:
    """Make a project from another tool's tracks, to correct them."""
    from covey.core.formats.importing import import_tracks

    with _progress_bar() as progress:
        made, notes = import_tracks(
            file,
            video if len(video) > 1 else video[0],
            project,
            first_frame=first_frame,
            progress=progress,
        )
    with made:
        for note in notes:
            typer.echo(note, err=True)
        _, animals, starts, stops = made.spans().T
        boxes, tracks = (stops - starts).sum(), len(set(animals.tolist()))
        typer.echo(
            f"{boxes:,} box{'es' * int(boxes != 1)} in {tracks:,} track{'s' * (tracks != 1)}, "
            f"on frames {starts.min()} to {stops.max() - 1}. Saved in {made.path}."
        )


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    from tqdm import tqdm

    look = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1, bar_format=look, delay=0.5, leave=False, disable=None) as bar:
        yield lambda share: bar.update(share - bar.n)
