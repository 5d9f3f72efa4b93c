"""How much review a tracked video needs, and why."""

from typing import NamedTuple, Self

import numpy as np

from covey.core.identity.census import in_view
from covey.core.project import Project
from covey.core.regions.fence import fence_of

USUAL_CONFIDENCE = 0.9
USUAL_LIKENESS = 0.75
NOTHING_FOUND = 10.0
WORTH_SAYING = 0.1


class FirstLook(NamedTuple):
    """How a video compared with the set-up's, before it was tracked."""

    likeness: float
    """Of its best animal to the examples."""
    shift_px: float
    stray_share: float
    """Of moving things like the examples, outside the arenas, over the set-up's share."""
    body_px: float


class Tally(NamedTuple):
    """How tracking went."""

    tracks: int
    usually_in_view: int
    missing_share: float
    """Of the animals that are usually in view."""
    confidence: float
    breaks_per_100_frames: float
    """Of one animal: its track starting or ending within the video."""

    @classmethod
    def of(cls, project: Project) -> Self:
        frames = range(project.frames.start, project.next_frame)
        spans = project.spans().copy()
        spans[:, 2:] = spans[:, 2:].clip(frames.start, frames.stop)
        if not (boxes := int(np.diff(spans[:, 2:]).sum())):
            return cls(0, 0, 1, 0, 0)
        counts = in_view(spans, frames)
        usual = max(int(np.quantile(counts, 0.75, method="lower")), 1)
        sampled = np.linspace(frames.start, frames.stop - 1, min(len(frames), 100)).astype(int)
        confidences = np.concatenate([project.rows_at(n)["confidence"] for n in sampled.tolist()])
        starts, stops = ({(a, f) for a, f in spans[:, [1, n]].tolist()} for n in (2, 3))
        breaks = sum(frames.start < frame < frames.stop for _, frame in starts ^ stops)
        return cls(
            len(np.unique(spans[:, 1])),
            usual,
            float(np.maximum(usual - counts, 0).mean() / usual),
            float(confidences.mean()) if len(confidences) else 0,
            100 * breaks / boxes,
        )


class Need(NamedTuple):
    """0 for a video with nothing amiss; each plain fault adds about 1. Reasons, worst first."""

    score: float
    reasons: list[str]


def review_need(
    project: Project, tally: Tally, usual: Tally | None, look: FirstLook | None
) -> Need:
    """Weigh a video against the set-up's, where that was tracked, and else against the ideal."""
    if not tally.tracks:
        return Need(NOTHING_FOUND, ["no animal like the examples was found"])
    faults = _count_faults(project, tally, usual)
    sure = min(usual.confidence, USUAL_CONFIDENCE) if usual else USUAL_CONFIDENCE
    breaks = tally.breaks_per_100_frames - (usual.breaks_per_100_frames if usual else 0)
    faults += [
        (5 * (sure - tally.confidence), f"low confidence ({tally.confidence:.2f})"),
        (5 * tally.missing_share, f"animals missing {tally.missing_share:.0%} of the time"),
        (breaks / 2, "tracks often start and end"),
    ]
    if look:
        faults += [
            (
                4 * (look.shift_px - max(0.1 * look.body_px, 2)) / look.body_px,
                f"the picture is shifted {look.shift_px:.0f} px from the set-up's",
            ),
            (5 * (look.stray_share - 0.1), "animals are seen outside the arenas"),
            (5 * (USUAL_LIKENESS - look.likeness), "the animals look unlike the examples"),
        ]
    faults = sorted(((min(weight, 3), why) for weight, why in faults if weight > 0), reverse=True)
    score = sum(weight for weight, _ in faults)
    return Need(round(score, 2), [why for weight, why in faults if weight >= WORTH_SAYING])


def _count_faults(project: Project, tally: Tally, usual: Tally | None) -> list[tuple[float, str]]:
    fence = fence_of(project)
    counts = [count or 0 for count in fence.counts] if fence else [0]
    given = project.settings.animals or (sum(counts) if all(counts) else 0)
    tracks = f"{tally.tracks} track{'s' * (tally.tracks != 1)}"
    if given:
        wrong = abs(tally.tracks - given) / given
        return [(3 * wrong + 0.2 * (wrong > 0), f"{tracks} for {given} animals")]
    churn = usual.tracks / max(usual.usually_in_view, 1) if usual else 1
    surplus = np.log(tally.tracks / tally.usually_in_view / max(churn, 1))
    faults = [(2 * float(surplus), f"{tracks}, but {tally.usually_in_view} usually in view")]
    if usual and usual.tracks:
        ratio = abs(float(np.log(tally.usually_in_view / usual.usually_in_view)))
        said = f"{tally.usually_in_view} in view, where the set-up has {usual.usually_in_view}"
        faults.append((ratio, said))
    return faults
