"""The command that tracks many videos from one set-up."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from covey.app.cli.arguments import INTERRUPTED

if TYPE_CHECKING:
    from covey.core.batch.running import Batch

commands = typer.Typer()

MOST_NAMED = 10


@commands.command()
def batch(
    videos: Annotated[
        list[Path],
        Argument(metavar="VIDEO...", help="Videos, folders of videos, or image folders."),
    ],
    like: Annotated[
        Path,
        Option(metavar="SETUP.covey", help="The project with the examples, settings and arenas."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="For the projects and summary.csv.")],
    bin_: Annotated[
        float | None,
        Option("--bin", metavar="SECONDS", help="Also write summary_by_time.csv, in such bins."),
    ] = None,
    again: Annotated[
        bool, Option("--again", help="Redo uncorrected videos that an earlier set-up tracked.")
    ] = False,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help="Videos at once. By default, one per core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Track many videos like one project, and write one table. Run it again to resume."""
    from dataclasses import replace

    from covey.core.batch.running import Batch
    from covey.core.batch.template import Template
    from covey.core.project import Project

    with Project.open(like) as setup:
        template = Template.of(setup)
        if bin_ is not None:
            template = replace(template, layout=template.layout.changed(bin_s=bin_))
        study = Batch(videos, template, out, again)
        study.take_open(setup)
    try:
        _run(study, jobs, scheduler)
    except KeyboardInterrupt:
        typer.echo("Stopped. Run the same command to carry on.", err=True)
        raise typer.Exit(INTERRUPTED) from None
    _conclude(study, out)


def _run(study: "Batch", jobs: int | None, scheduler: str | None) -> None:
    from tqdm import tqdm

    total = len(study.entries)
    if study.outcomes:
        typer.echo(f"{len(study.outcomes)} of {total} videos are already done.", err=True)
    bar = tqdm(total=1, bar_format="{percentage:3.0f}%|{bar}| {desc}", disable=None, leave=False)
    with bar, closing(study.run(jobs, scheduler)) as reports:
        for progress in reports:
            state = f"{len(study.outcomes)} of {total}{progress.time_left}"
            bar.set_description_str(state, refresh=False)
            bar.update(progress.share - bar.n)
            for entry in progress.finished:
                outcome = study.outcomes[entry]
                found = f"{outcome.tracks} track{'s' * (outcome.tracks != 1)}"
                with bar.external_write_mode():
                    said = "failed" if outcome.error else found
                    typer.echo(f"{study.names[entry]}: {said} ({state})", err=True)


def _conclude(study: "Batch", out: Path) -> None:
    ranked = study.ranking()
    failed = [(entry, outcome) for entry, outcome in ranked if outcome.error]
    doubtful = [(entry, outcome) for entry, outcome in ranked if outcome.reasons]
    if doubtful:
        typer.echo(f"Review these first (all are ranked in {out / 'review.csv'}):")
    for entry, outcome in doubtful[:MOST_NAMED]:
        typer.echo(f"  {out / entry.project.name}: {'; '.join(outcome.reasons)}")
    typer.echo(f"{len(ranked) - len(failed)} of {len(ranked)} videos are in {out / 'summary.csv'}.")
    for entry, outcome in failed:
        named = "" if str(entry.video) in outcome.error else f"{entry.video}: "
        typer.echo(f"covey: {named}{outcome.error}", err=True)
    if failed:
        raise typer.Exit(1)
