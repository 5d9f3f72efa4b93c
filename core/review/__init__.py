"""Leading a person to the likely errors, and saying how good the result is."""

from covey.core.review.doubt import Doubt, Kind
from covey.core.review.review import Answer, Review

__all__ = ["Answer", "Doubt", "Kind", "Review"]
