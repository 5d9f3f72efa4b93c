import herd
import pytest

from covey.core.formats.exporting import export
from covey.core.formats.importing import import_tracks
from covey.core.project import Project
from covey.core.video import open_video


@pytest.fixture
def sheep(film, tmp_path_factory):
    """A project with the awkward tracks of `herd`, kept apart from the test's own folder."""
    path = tmp_path_factory.mktemp("sheep") / "sheep.covey"
    with open_video(film) as video, Project.create(path, video) as project:
        project.add_imported(herd.rows(), herd.NAMES)
        yield project


@pytest.fixture
def exported(sheep, tmp_path):
    def write(format, name, **options):
        export(sheep, format, tmp_path / name, **options)
        return tmp_path / name

    return write


@pytest.fixture
def imported(film, tmp_path):
    """Imports a file, or some text. Gives the rows, the names and the notes."""

    def read(tracks, name="tracks.csv", **options):
        if isinstance(tracks, str | bytes):
            (tmp_path / name).write_bytes(tracks.encode() if isinstance(tracks, str) else tracks)
            tracks = tmp_path / name
        try:
            project, notes = import_tracks(tracks, film, tmp_path / "new.covey", **options)
        except BaseException:
            assert not list(tmp_path.glob("new.covey*"))
            raise
        with project:
            result = project.rows(), project.names, " ".join(notes)
        project.path.unlink()
        return result

    return read
