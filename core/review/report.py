"""One page on how the tracks were made and how good they are, to keep with a publication."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from importlib.metadata import version
from typing import TextIO

import numpy as np

from covey.core.project import Origin, Project
from covey.core.project.edits import Action, Erase, Exchange, Lay, Mark, State
from covey.core.review.doubt import Kind
from covey.core.review.review import Review
from covey.core.review.spot_check import CONFIDENCE, SpotCheck
from covey.core.settings import Settings

PAPERS = (
    "Luo, W. and Kim, T.-K. (2013). Generic Object Crowd Tracking by Multi-Task Learning.",
    "Lu, W., Bai, C., Kpalma, K. and Ronsin, J. (2013). Multi-Object Tracking Using Sparse "
    "Representation.",
)
KINDS = {
    Kind.IDENTITY: "identities may have swapped",
    Kind.GAP: "a track has a gap",
    Kind.JUMP: "a track jumps",
    Kind.BIRTH: "a track begins in mid-scene",
    Kind.DEATH: "a track ends in mid-scene",
    Kind.COUNT: "the count is off",
    Kind.FALSE_TRACK: "a track may be no animal",
    Kind.MISSED: "an animal may be missed",
}
STYLE = """
:root { color-scheme: light dark }
body { font: 10pt/1.35 sans-serif; max-width: 48em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 15pt; margin: 0 } h2 { font-size: 11pt; margin: 1em 0 .2em } p { margin: .3em 0 }
td { padding: 0 1.5em 0 0; vertical-align: top }
@page { margin: 15mm } @media print { body { margin: 0 } }
"""


def write_report(project: Project, file: TextIO) -> None:
    """As a web page that needs no other file."""
    origins, verified = _count_boxes(project)
    total, check = max(origins.total(), 1), SpotCheck(project)
    doubts = Counter(KINDS[doubt.kind] for doubt in Review(project).doubts())
    shares = {origin.name.capitalize(): count for origin, count in origins.items() if count}
    shares["Of all these, drawn or verified by a person"] = verified
    rates = {fault: str(rate) for fault, rate in check.rates().items()}
    kinds = ", ".join(f"{kind} ({count})" for kind, count in doubts.most_common())
    name = project.video_path.name
    parts = [
        f"<!DOCTYPE html><html lang=en><meta charset=utf-8><title>{escape(name)}</title>",
        f"<style>{STYLE}</style><h1>Tracking report: {escape(name)}</h1>",
        _paragraph(f"Covey {version('covey')}. {project.summary(project.spans())}"),
        _paragraph(f"The video has {_times(project.frame_count, 'frame')}."),
        f"<h2>Spot check, with {CONFIDENCE:.0%} confidence intervals</h2>",
        _table(rates),
        _paragraph(_staleness(check)),
        "<h2>Boxes by origin</h2>",
        _table({what: f"{count / total:.1%} ({count:,})" for what, count in shares.items()}),
        "<h2>Doubts still open</h2>",
        _paragraph(f"{doubts.total()}: {kinds}." if doubts else "None."),
        "<h2>Settings</h2>",
        *map(_paragraph, _settings(project)),
        "<h2>Methods</h2>",
        _paragraph(_methods(project, origins, verified / total, check, doubts.total())),
        *map(_paragraph, PAPERS),
    ]
    file.write("\n".join(parts) + "\n</html>\n")


def _count_boxes(project: Project) -> tuple[Counter[Origin], int]:
    counts, verified = np.zeros(len(Origin), int), 0
    for rows in project.row_chunks():
        counts += np.bincount(rows["origin"], minlength=len(Origin))
        verified += int(rows["verified"].sum())
    return Counter(dict(zip(Origin, counts.tolist(), strict=True))), verified


def _staleness(check: SpotCheck) -> str:
    return "The tracks were edited after the spot check began." * check.is_outdated()


def _settings(project: Project) -> list[str]:
    """All of them as they first were, and then each change."""
    lines: list[str] = []
    before: dict[str, object] = {}
    for frame, settings in project.settings_history().items():
        values = settings.model_dump()
        wordings = Settings.wordings()
        changed = [
            f"{name} {wordings[name].unset if value is None else value}"
            for name, value in values.items()
            if before.get(name, ...) != value
        ]
        lines.append(f"From frame {frame}: {', '.join(changed)}.")
        before = values
    return lines or ["None: Covey did not track these frames."]


def _methods(
    project: Project, origins: Counter[Origin], verified: float, check: SpotCheck, doubts: int
) -> str:
    covey, examples = f"Covey {version('covey')}", sum(e.is_animal for e in project.examples)
    papers = (
        "builds on multi-task tracking (Luo and Kim 2013) and identification by sparse "
        "representation (Lu et al. 2013)"
    )
    steps = sum(map(_is_correction, project.history.done))
    sentences = [
        f"Animals were tracked with {covey}, which {papers}, from {_times(examples, 'example')} "
        "drawn on the video."
        if project.settings_history()
        else f"Tracks were {'imported into' if origins[Origin.IMPORTED] else 'drawn in'} {covey}, "
        f"which {papers}.",
        f"They were then corrected in {_times(steps, 'step')}."
        if steps
        else "They were not corrected.",
        f"Of the {origins.total():,} boxes, {verified:.1%} were drawn or verified by a person.",
        f"The software's list of likely errors had {_times(doubts, 'item')} left.",
    ]
    rates = [f"{fault.lower()}, {rate}" for fault, rate in check.rates().items() if rate.asked]
    if rates:
        sentences += [
            f"A random spot check gave these error rates, with {CONFIDENCE:.0%} Clopper–Pearson "
            f"intervals: {'; '.join(rates)}.",
            _staleness(check),
        ]
    return " ".join(sentences).strip()


def _is_correction(action: Action) -> bool:
    """Verifying and re-tracking lay copies of boxes, which changes nothing."""
    copies = action.retrack or any(
        isinstance(edit, Mark) and edit.state is State.VERIFIED for edit in action.edits
    )
    return not copies and any(isinstance(edit, Exchange | Lay | Erase) for edit in action.edits)


def _times(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" * bool(text)


def _table(rows: Mapping[str, str]) -> str:
    cells = (
        f"<tr><td>{escape(key)}</td><td>{escape(text)}</td></tr>" for key, text in rows.items()
    )
    return f"<table>{''.join(cells)}</table>"
