"""Presets and icons."""
