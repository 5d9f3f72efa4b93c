"""The video, what is drawn on it, and the timeline."""
