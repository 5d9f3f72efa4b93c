"""The window and the command line. Algorithms live in `covey.core`."""
