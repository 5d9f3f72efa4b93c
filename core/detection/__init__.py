"""Finding animals in one frame."""
