"""The `covey` command. Heavy modules are imported late, so that help and errors are instant."""

import atexit
import gc
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from covey.app.cli import files, study, tracking
from covey.core.errors import CoveyError

commands = typer.Typer(
    help="Track every animal in a video from one drawn box.\n\n"
    "'covey' or 'covey FILE' opens the window, on a video, an image folder or a project. "
    "Frames and pixels count from 0, except in MOTChallenge files.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@commands.command(hidden=True)
def window(file: Annotated[Path | None, Argument()] = None) -> None:
    """Open the window."""
    if file and not file.exists():
        raise CoveyError(f"{file} does not exist, and is not a command; see 'covey --help'.")
    from covey.app.launch import run_window

    raise typer.Exit(run_window(file))


@commands.command()
def demo() -> None:
    """Open the window on a built-in scene."""
    from covey.app.launch import run_window

    raise typer.Exit(run_window(demo=True))


for group in (tracking, files, study):
    commands.registered_commands += group.commands.registered_commands


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a file's name may not fit Windows's code page
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:]
    if words == ["--version"]:
        from importlib.metadata import version

        typer.echo(f"Covey {version('covey')}")
        return
    names = {c.name or c.callback.__name__ for c in commands.registered_commands if c.callback}
    if not words or not (words[0] in names or words[0].startswith("-")):
        words = ["window", *words]
    if words[0] not in ("window", "demo"):  # imports make many objects, and no garbage to look for
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        commands(words, prog_name="covey")
    except (CoveyError, OSError) as error:
        sys.exit(f"covey: {error}")
    except Exception as error:
        from covey.app.errors import explain

        sys.exit(f"covey: {explain(error)}")
