"""Footage with clutter, herds or a moving camera: a network on keyframes, and flow between."""
