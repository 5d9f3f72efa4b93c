"""Following one animal both ways from a box that a person drew."""

from covey.core.following.follower import Follower
from covey.core.following.pursuit import Pursuit

__all__ = ["Follower", "Pursuit"]
