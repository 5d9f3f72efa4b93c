"""Saying what to do next, and how tracking is going."""

from datetime import timedelta

from covey.app.model.session import Session
from covey.app.model.worker import State


def next_step(session: Session) -> str:
    return (
        session.prompt
        or _while_correcting(session)
        or _while_tracking(session)
        or _at_rest(session)
    )


def _while_tracking(session: Session) -> str:
    if session.state is State.SETTLING:
        return "Working out who is who over the whole video…"
    if session.state is State.TRACKING:
        if session.follows:
            return "Tracking. Change parameters as it runs, or click the timeline to look back."
        return "Tracking goes on. Press L to watch it live again."
    return ""


def _at_rest(session: Session) -> str:
    project = session.project
    if not (session.has_example or len(session.spans)):
        return "Drag a box round one animal, clear of the others, on any frame. The wheel zooms."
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
    if session.has_example and project.next_frame == project.frames.start:
        return "Press Track to follow all the animals."
    if session.has_example and project.next_frame < project.frames.stop:
        return (
            "Part of the video is tracked. Press Track to carry on, or Review to check that part."
        )
    if count := len(session.doubts):
        return f"{count} moment{'s' * (count > 1)} may be wrong. Press N to review the first."
    return "Play to check, or make a spot check to measure how good the tracks are. Then export."


def _while_correcting(session: Session) -> str:
    if session.pursued:
        return "Following the box both ways. Esc stops it, and keeps what it has."
    if frames := session.chosen_frames:
        return (
            f"Frames {frames[0]} to {frames[-1]} are chosen for the next correction. Move or draw "
            "a box to track it again over them. Esc lets go."
        )
    if moment := session.moment:
        return moment.about.question if moment.about else "That is settled. Press N to go on."
    return ""


def where_saved(session: Session) -> str:
    return f"Your work is saved as you go, in {session.project.path}"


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
