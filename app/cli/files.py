"""The commands that write and read other formats."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from covey.app.cli.arguments import ProjectPath

commands = typer.Typer()


@commands.command()
def export(
    project: ProjectPath,
    format: Annotated[str, Option(metavar="mot|csv", help="The file format.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
) -> None:
    """Write a project's tracks to a file."""
    from covey.core import formats
    from covey.core.project import Project

    with Project.open(project) as opened:
        formats.export(opened, format, out)
        if opened.next_frame < opened.frames.stop:
            typer.echo(f"Note: tracking stopped at frame {opened.next_frame}.", err=True)
