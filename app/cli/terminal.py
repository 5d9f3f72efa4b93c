"""Running the engine in a terminal, with progress bars."""

from contextlib import closing
from pathlib import Path

import typer
from tqdm import tqdm

from covey.app.cli.arguments import INTERRUPTED
from covey.core.engine.engine import Engine
from covey.core.network import weights
from covey.core.project import Project


def track_with_progress(project: Project, weights_folder: Path | None, is_new: bool) -> None:
    frames, paths = project.frames, project.footage.paths
    if len(paths) > 1:
        typer.echo(f"One recording, in this order: {', '.join(p.name for p in paths)}", err=True)
    try:
        if weights_folder and not weights.graph_path().exists():
            weights.install_from(weights_folder)
        with Engine(project, _download_network) as engine:
            if project.next_frame < frames.stop:
                typer.echo(engine.method().summary, err=True)
            done = project.next_frame - frames.start
            bar = tqdm(total=len(frames), initial=done, unit="frame", disable=None)
            with bar, closing(engine.run()) as results:
                for _ in results:
                    bar.update()
            for _ in engine.settle():
                pass
    except KeyboardInterrupt:
        typer.echo(f"Stopped. Carry on with: covey track {project.path}", err=True)
        raise typer.Exit(INTERRUPTED) from None
    except Exception:
        if is_new and project.next_frame == frames.start:  # so that the command can be retried
            project.close()
            project.path.unlink()
        raise
    typer.echo(f"{project.summary(project.spans())} Saved in {project.path}.")
    if faults := project.footage.faults.describe():
        typer.echo(faults, err=True)


def _download_network() -> None:
    typer.echo(
        f"This footage needs a pretrained network: fetching {weights.DESCRIPTION}.", err=True
    )
    with tqdm(total=weights.FILE_BYTES, unit="B", unit_scale=True, disable=None) as bar:
        weights.download(lambda done: bar.update(done - bar.n))
