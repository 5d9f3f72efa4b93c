"""The engine. It imports no Qt; `covey.core.api` is the way in for Python callers."""

PROJECT_SUFFIX = ".covey"
