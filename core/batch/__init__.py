"""Tracking many videos from one set-up."""
