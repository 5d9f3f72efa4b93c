"""The panels round the video."""
