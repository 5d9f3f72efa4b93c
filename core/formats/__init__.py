"""Tracks to and from other tools' formats, one module each."""
