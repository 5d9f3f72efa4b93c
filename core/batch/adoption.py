"""The set-up's own video, which joins a batch as it was tracked and corrected there."""

from hashlib import sha256

from covey.core.batch.job import Given, give, looked_into, replacing
from covey.core.batch.ledger import Entry
from covey.core.batch.ranking import FirstLook
from covey.core.batch.template import Template
from covey.core.project import Project
from covey.core.regions.layout import read_layout

AS_IT_SHOULD_BE = FirstLook(likeness=1, shift_px=0, stray_share=0, body_px=1)


def adopt(setup: Project, template: Template, entry: Entry) -> bool:
    """Copy a wholly tracked set-up to its video's entry, unless a person has worked on that."""
    is_whole = len(setup.frames) == setup.next_frame == setup.frame_count
    if not is_whole or entry.project == setup.path.resolve():
        return False
    if entry.project.exists():
        with looked_into(entry.project) as result:
            given = Given.of(result)
            is_untouched = given.copied == _digest(result) or not given.was_worked_on(result)
        if not is_untouched or given.copied == _digest(setup):
            return False
    with replacing(entry.project) as partial:
        setup.database.query("VACUUM INTO ?", [str(partial)])
        with Project.open(partial) as copy:
            copy.footage.relocate(setup.footage.paths)
            given = Given(
                signature=template.signature,
                settings=copy.settings.model_dump_json(),
                layout=read_layout(copy),
                look=AS_IT_SHOULD_BE,
                capture_fps=copy.footage.capture_fps,
                copied=_digest(copy),
            )
            give(copy, given, given)
    return True


def _digest(project: Project) -> str:
    """Of all that a person can change, but for time bins, which a batch sets."""
    said = [project.settings, read_layout(project).changed(bin_s=None), *project.history.done]
    state = [each.model_dump_json() for each in said], project.footage.capture_fps, project.census
    return sha256(ascii(state).encode()).hexdigest()[:16]
