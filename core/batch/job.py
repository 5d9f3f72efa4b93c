"""One video of a batch. It runs in a process of its own, and may be killed and begun again."""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from covey.core.batch.ledger import Entry, Outcome, journal_of
from covey.core.batch.ranking import FirstLook, Tally, review_need
from covey.core.batch.template import Template, without_download
from covey.core.engine.engine import Engine
from covey.core.errors import CoveyError
from covey.core.project import Project
from covey.core.project.edits import Action
from covey.core.regions.layout import Layout, read_layout, write_layout
from covey.core.regions.shapes import Record
from covey.core.study.summary import Summary
from covey.core.video import files_of, open_video

REPORT_EVERY_S = 0.5
FACT = "batch"
TAKING = "Take the examples from the set-up"


class Given(Record):
    """What the batch put into a project, so that a person's own changes can be told from it."""

    signature: str
    settings: str
    layout: Layout
    look: FirstLook
    capture_fps: float | None = None
    copied: str = ""
    """If it is a copy of the set-up, a digest of that as it then was."""

    @classmethod
    def of(cls, project: Project) -> "Given":
        if (fact := project.database.fact(FACT)) is None:
            raise CoveyError(f"{project.path} was not made by a batch.")
        return cls.model_validate(fact)

    def was_worked_on(self, project: Project) -> bool:
        last = project.history.to_undo
        edited = project.history.to_redo or (last and last.label != TAKING)
        said = project.settings.model_dump_json(), read_layout(project), project.footage.capture_fps
        return bool(edited) or said != (self.settings, self.layout, self.capture_fps)


@dataclass(frozen=True)
class Job:
    """It carries on for as long as the file `permit` exists, which works across machines too."""

    entry: Entry
    permit: Path
    again: bool = False

    def run(self, template: Template) -> Outcome | None:
        """Track and measure whatever is left to do. None if it was stopped."""
        try:
            return self._run(template) if self.permit.exists() else None
        except (CoveyError, OSError) as error:
            return Outcome(error=str(error))
        except Exception as error:
            logging.getLogger("covey").exception("Unexpected error in %s", self.entry.video)
            return Outcome(error=f"Covey met an unexpected problem ({error!r}).")

    def _run(self, template: Template) -> Outcome | None:
        path = self.entry.project
        if path.exists():
            with looked_into(path) as project:
                given = Given.of(project)
                ours = not given.was_worked_on(project)
                afresh = ours and self.again and given.signature != template.signature
                unfinished = ours and _is_unfinished(project)
                if not afresh and self.entry.video.exists():
                    # It may have been replaced by another, or have gained a chapter.
                    project.footage.open_at(files_of(self.entry.video)).close()
                if not (afresh or unfinished) and _updated(project, template) == given:
                    return report(project, template, self.entry)
        if not path.exists() or afresh:
            self._create(template)
        with Project.open(path) as project:
            given = _updated(project, template)
            give(project, Given.of(project), given)
            if (
                not given.was_worked_on(project)
                and _is_unfinished(project)
                and not self._track(project)
            ):
                return None
            return report(project, template, self.entry)

    def _create(self, template: Template) -> None:
        with open_video(self.entry.video) as video, replacing(self.entry.project) as partial:
            examples, look = template.examples_in(video)
            with (
                Project.create(partial, video, template.settings) as project,
                project.database.transaction(),
            ):
                if examples:
                    project.do(Action(label=TAKING, frame=examples[0].frame, edits=tuple(examples)))
                given = Given(
                    signature=template.signature,
                    settings=template.settings.model_dump_json(),
                    layout=template.layout,
                    look=look,
                    capture_fps=template.capture_fps,
                )
                give(project, None, given)

    def _track(self, project: Project) -> bool:
        due, frames = 0.0, project.frames
        with Engine(project, without_download) as engine:
            with closing(engine.run()) as results:
                for result in results:
                    if time.monotonic() > due:
                        due = time.monotonic() + REPORT_EVERY_S
                        self.entry.tell_progress(result.frame - frames.start, len(frames))
                        if not self.permit.exists():
                            return False
            return all(self.permit.exists() for _ in engine.settle())


def report(project: Project, template: Template, entry: Entry) -> Outcome:
    """Write a project's rows of the summary, and say how much review it needs."""
    summary, tally, given = Summary(project), Tally.of(project), Given.of(project)
    for binned in {False, bool(template.layout.bin_s)}:
        with entry.writing_rows(binned) as file:
            summary.write(file, template.layout.bin_s if binned else None)
    look = given.look
    if summary.layout.regions != given.layout.regions:  # a person has put them right
        look = look._replace(shift_px=0, stray_share=0)
    need, reasons = review_need(project, tally, template.tally, look)
    if given.signature != template.signature:
        reasons.append("tracked with an earlier set-up")
    if (summary.layout, project.footage.capture_fps) != (given.layout, given.capture_fps):
        reasons.append("measured with regions, a scale or a capture rate of its own")
    if _updated(project, template) != given:
        reasons.append("open, so not yet given the set-up's latest zones, scale and capture rate")
    if project.examples and project.next_frame < project.frames.stop:
        need, reasons = need + 3, ["changed before it was fully tracked; finish it there", *reasons]
    return Outcome(tracks=tally.tracks, frames=len(project.frames), need=need, reasons=reasons)


@contextmanager
def looked_into(path: Path) -> Iterator[Project]:
    """A project to read. Opening one rewrites its header, so a copy is opened where that serves."""
    if journal_of(path).exists():  # it is open elsewhere, or its process was killed
        with Project.open(path) as project:
            yield project
        return
    with _scratch(path) as copy, Project.open(shutil.copyfile(path, copy)) as project:
        project.path = path  # for messages
        yield project


@contextmanager
def replacing(project: Path) -> Iterator[Path]:
    """Where to make a project, which then takes this one's place whole or not at all."""
    with _scratch(project) as partial:
        yield partial
        # What a killed process left of a deleted project would be replayed into the new one.
        journal_of(project).unlink(missing_ok=True)
        partial.replace(project)


@contextmanager
def _scratch(project: Path) -> Iterator[Path]:
    """A name beside a project, from where its video is found in the same way."""
    path = project.with_name(f".{uuid4().hex}.part")
    try:
        yield path
    finally:
        with suppress(OSError):
            path.unlink()


def _is_unfinished(project: Project) -> bool:
    unsettled = project.settings.resolve and project.census is None and len(project.spans())
    return bool(project.examples and (project.next_frame < project.frames.stop or unsettled))


def _updated(project: Project, template: Template) -> Given:
    """With the set-up's latest zones, scale and rate, where a person has not set their own."""
    given, latest = Given.of(project), template.layout
    if project.footage.capture_fps == given.capture_fps:
        given = given.model_copy(update={"capture_fps": template.capture_fps})
    if read_layout(project) != given.layout or project.size_wh != template.size_wh:
        return given
    if given.layout.fenced != latest.fenced:
        latest = latest.changed(regions=given.layout.fenced + latest.having("zone"))
    return given.model_copy(update={"layout": latest})


def give(project: Project, before: Given | None, given: Given) -> None:
    with project.database.transaction():
        if before is None or before.layout != given.layout:
            write_layout(project, given.layout)
        if before is None or before.capture_fps != given.capture_fps:
            project.footage.capture_fps = given.capture_fps
        project.database.set_fact(FACT, given.model_dump())
