"""Choosing a method for a video, and running it frame by frame."""
