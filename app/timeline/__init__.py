"""The timeline: a ruler to scrub on, and a lane for each animal."""

from covey.app.timeline.widget import Timeline

__all__ = ["Timeline"]
