"""The engine. It imports no Qt; `covey.core.api` is the way in for Python callers."""

from collections.abc import Callable

PROJECT_SUFFIX = ".covey"

Progress = Callable[[float], None]
"""Told the share done, from 0 to 1. It cancels by raising."""
