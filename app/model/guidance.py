"""Saying what to do next, and how tracking is going."""

from datetime import timedelta

from covey.app.model.session import Session
from covey.app.model.worker import State


def next_step(session: Session) -> str:
    project = session.project
    if session.state is State.SETTLING:
        return "Settling identities over the whole video…"
    if session.state is State.TRACKING:
        if session.follows:
            return "Tracking. Change parameters as it runs, or scrub back to look."
        return "Tracking goes on. Press L to watch it live again."
    if not session.has_example:
        return "Drag a box round one animal that is clear of the others. Any frame will do."
    if session.awaits_preview and session.insight is None:
        return "Looking for animals like your examples…"
    if session.trying_out and session.frame_is_tracked:
        return "Dashed boxes show this frame tracked anew. Re-track from here applies that."
    if session.state is State.PAUSED:
        return "Paused. Try other parameters or correct this frame, then press Resume."
    if not session.frame_is_tracked and session.insight:
        return (
            f"{len(session.detections)} found. Box any that were missed, or click a wrong one and "
            "press X. Then press Track."
        )
    if project.next_frame < project.frames.stop:
        return f"Tracked up to frame {project.next_frame}. Press Track to carry on."
    return "Play to check. To mend a swap, click one animal, Shift-click the other and press S."


def progress(session: Session) -> tuple[int, str]:
    """The number of frames tracked, and a line with the speed and the time left."""
    frames, latest = session.project.frames, session.worker.latest
    tracking = session.state is State.TRACKING
    done = (latest.frame + 1 if tracking and latest else session.project.next_frame) - frames.start
    text = f"{done:,} of {len(frames):,} frames"
    if tracking and (speed := session.worker.frames_per_second()):
        left = timedelta(seconds=round((len(frames) - done) / speed))
        text += f" · {speed:.0f} fps · {left} left"
    return done, text
