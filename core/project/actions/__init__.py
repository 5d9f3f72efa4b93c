"""The things that a person can do to a project, each as one step for `Project.do`."""

from covey.core.project.actions.boxes import (
    delete,
    interpolate,
    mark_out_of_view,
    place_box,
    until_back,
)
from covey.core.project.actions.examples import add_example, deny, deny_track, remove_example
from covey.core.project.actions.identities import merge, name, next_contact, split, swap
from covey.core.project.actions.marks import hide, verify

__all__ = [
    "add_example",
    "delete",
    "deny",
    "deny_track",
    "hide",
    "interpolate",
    "mark_out_of_view",
    "merge",
    "name",
    "next_contact",
    "place_box",
    "remove_example",
    "split",
    "swap",
    "until_back",
    "verify",
]
