"""The commands that track and score."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from covey.app.cli import arguments
from covey.app.cli.arguments import ProjectPath
from covey.core import PROJECT_SUFFIX, check_project_name
from covey.core.errors import CoveyError, VideoNotFoundError

if TYPE_CHECKING:
    from covey.core.project import Project

commands = typer.Typer()


@commands.command()
def track(
    sources: Annotated[
        list[Path],
        Argument(metavar="VIDEO", help="A video, an image folder, or a project to resume."),
    ],
    box: Annotated[
        list[str] | None,
        Option(metavar="[FRAME:]X,Y,W,H", help="A box round one animal. Repeat it for more."),
    ] = None,
    animals: Annotated[int | None, Option(metavar="N", help="How many there are.")] = None,
    frames: Annotated[
        str | None, Option(metavar="START:STOP", help="Track from START, up to before STOP.")
    ] = None,
    join: Annotated[
        bool, Option("--join", help="Take several files as one unbroken recording.")
    ] = False,
    fps: Annotated[
        float | None,
        Option(metavar="RATE", help="Frames really taken a second, as in a time-lapse."),
    ] = None,
    video: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Where a project's video has moved to.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="auto (the default), quick, luo-kim, luo-kim-bs1, luo-kim-bs2 or lu.",
        ),
    ] = None,
    set_: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A setting, as listed by 'covey settings'."),
    ] = None,
    project: Annotated[
        Path | None,
        Option(metavar="P.covey", help="The project to create. By default, beside the video."),
    ] = None,
    mot: Annotated[
        Path | None, Option(metavar="OUT.txt", help="Also export in MOTChallenge form.")
    ] = None,
    again_from: Annotated[
        int | None, Option(metavar="FRAME", help="Track a project again from this frame on.")
    ] = None,
    weights: Annotated[
        Path | None, Option(metavar="FOLDER", help="Take the network from here, not the hub.")
    ] = None,
) -> None:
    """Track a video, or carry on with a project where it stopped."""
    boxes = [arguments.parse_box(text) for text in box or ()]
    changes = arguments.parse_settings(set_ or ()) | (
        {} if animals is None else {"animals": animals}
    )
    wanted = arguments.parse_frames(frames or ":")
    source = sources[0]
    resuming = source.suffix.lower() == PROJECT_SUFFIX
    _check_sources(sources, resuming, join, video)
    if resuming and (box or frames or preset or project):
        raise CoveyError("--box, --frames, --preset and --project are for a video, not a project.")
    if not resuming and (not boxes or again_from is not None):
        raise CoveyError(
            "Give a video a box round one animal, as --box FRAME:X,Y,W,H, or name a project."
        )
    if project:
        check_project_name(project)

    from covey.app.cli.terminal import track_with_progress
    from covey.core import api
    from covey.core.formats.destination import check_destination
    from covey.core.video.chapters import as_meant

    if mot:
        check_destination(mot, *sources, *(video or ()), project or source)
    if resuming:
        opened = api.Project.open(source)
    else:
        opened = api.set_up(
            as_meant(sources) if len(sources) > 1 else source,
            boxes,
            project=project,
            frames=wanted,
            fps=fps,
            preset=preset or "auto",
            settings=changes,
        )
    with opened:
        if resuming:
            _prepare_footage(opened, video, fps)
            _prepare_to_resume(opened, changes, again_from)
        track_with_progress(opened, weights, is_new=not resuming)
        if mot:
            api.export(opened, "mot", mot)


def _check_sources(
    sources: list[Path], resuming: bool, join: bool, video: list[Path] | None
) -> None:
    if len(sources) > 1 and (resuming or not join):
        raise CoveyError(
            "If these files are one unbroken recording, add --join. "
            "Track separate trials or projects one at a time."
        )
    if video and not resuming:
        raise CoveyError("--video is for a project whose video has moved.")


def _prepare_footage(project: "Project", video: list[Path] | None, fps: float | None) -> None:
    if video:
        project.footage.relocate(video)
    try:
        project.open_video().close()
    except VideoNotFoundError as error:
        raise CoveyError(f"{error} To say where it is, add --video FILE.") from None
    if fps is not None:
        project.footage.capture_fps = fps


def _prepare_to_resume(
    project: "Project", changes: dict[str, object], again_from: int | None
) -> None:
    settings = project.settings.changed(changes)
    if again_from is not None:
        if not project.frames.start <= again_from < project.next_frame:
            raise CoveyError(
                f"Frame {again_from} has not been tracked, so cannot be tracked again."
            )
        if not any(example.is_animal for example in project.examples):
            raise CoveyError(f"{project.path} has no example to track by; draw one in the window.")
        project.retrack_from(again_from)
    elif settings != project.settings and project.next_frame == project.frames.stop:
        raise CoveyError(
            f"{project.path} is fully tracked; add --again-from FRAME to apply the change."
        )
    if settings != project.settings:
        project.settings = settings


@commands.command()
def evaluate(
    project: ProjectPath,
    truth: Annotated[Path, Option(metavar="gt.txt", help="Ground truth in MOTChallenge form.")],
    body_length: Annotated[
        float | None,
        Option(metavar="PIXELS", help="Match centres within half of this, instead of by IoU."),
    ] = None,
) -> None:
    """Score a project's tracks against ground truth."""
    from covey.core.evaluation import evaluate_project
    from covey.core.project import Project

    with Project.open(project) as opened:
        for name, value in evaluate_project(opened, truth, body_length).named().items():
            typer.echo(
                f"{name:10}{value:8}" if isinstance(value, int) else f"{name:10}{value:8.2f}"
            )


@commands.command()
def settings() -> None:
    """List what --set takes."""
    from covey.core.settings import Settings

    for name, wording in Settings.wordings().items():
        default = getattr(Settings(), name)
        shown = wording.unset if default is None else str(default).lower()
        typer.echo(
            f"{name}={shown}  ({Settings.allowed(name)})\n    {wording.name}. {wording.help}"
        )
