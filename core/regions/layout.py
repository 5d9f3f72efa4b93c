"""A project's regions, scale and way of measuring, with an undo of their own."""

import math
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from covey.core.errors import CoveyError
from covey.core.regions.shapes import Point, Record, Region, Role

if TYPE_CHECKING:
    from covey.core.project import Project

Unit = Literal["um", "mm", "cm", "m"]
MOST_REGIONS = 500
MOST_UNDONE = 100
PRESENT, EARLIER, LATER = "layout", "layouts_to_undo", "layouts_to_redo"


class Scale(Record):
    """A line on the picture, and how long it really is."""

    line: tuple[Point, Point]
    length: float = Field(gt=0)
    unit: Unit = "mm"

    @model_validator(mode="after")
    def _check_line(self) -> Self:
        if math.dist(*self.line) < 1:
            raise ValueError("the scale's line must be at least a pixel long")
        return self

    @property
    def per_px(self) -> float:
        return self.length / math.dist(*self.line)


class Layout(Record):
    """All that a study adds to a project. Immutable: `changed` gives an edited copy."""

    regions: tuple[Region, ...] = Field((), max_length=MOST_REGIONS)
    scale: Scale | None = None
    bin_s: float | None = Field(None, gt=0)
    """The length of the summary's time bins; in frames, for a video with no clock."""
    moving_bodies_per_s: float = Field(0.25, gt=0)
    """An animal counts as moving above this speed, in body lengths."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [column_name(region.name) for region in self.regions]
        for region, name in zip(self.regions, names, strict=True):
            if not name:
                raise ValueError(f"the name {region.name!r} needs a letter or a digit")
            if names.count(name) > 1:
                raise ValueError(f"two regions cannot both be called {region.name!r}")
        return self

    def changed(self, **changes: Any) -> "Layout":
        """Regions and the scale may be given as dictionaries."""
        try:
            return Layout.model_validate(dict(self) | changes)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error") or f"{first['loc'][-1]}: {first['msg']}"
            raise CoveyError(f"That cannot be used: {cause}.") from None

    def having(self, *roles: Role) -> tuple[Region, ...]:
        return tuple(region for region in self.regions if region.role in roles)

    @property
    def fenced(self) -> tuple[Region, ...]:
        """The regions that bear on tracking."""
        return self.having("arena", "ignore")

    def unused_name(self, stem: str) -> str:
        taken = {column_name(region.name) for region in self.regions}
        names = (f"{stem} {number}" for number in range(1, len(taken) + 2))
        return next(name for name in names if column_name(name) not in taken)


def column_name(name: str) -> str:
    """A region's name as part of a column's, which R and spreadsheets take as it is."""
    return "_".join("".join(c if c.isalnum() else " " for c in name.lower()).split())


def read_layout(project: "Project") -> Layout:
    return Layout.model_validate(project.database.fact(PRESENT) or {})


def write_layout(project: "Project", layout: Layout) -> None:
    """Store a layout, as one step for `undo_layout`. A running engine follows it."""
    database = project.database
    with database.transaction():
        if layout != (before := read_layout(project)):
            earlier = [*(database.fact(EARLIER) or []), before.model_dump()]
            database.set_fact(EARLIER, earlier[-MOST_UNDONE:])
            database.set_fact(LATER, [])
            database.set_fact(PRESENT, layout.model_dump())


def can_undo_layout(project: "Project", redo: bool = False) -> bool:
    return bool(project.database.fact(LATER if redo else EARLIER))


def undo_layout(project: "Project", redo: bool = False) -> None:
    """Go back to the layout before the last change, or forwards again."""
    database, (source, other) = project.database, (LATER, EARLIER) if redo else (EARLIER, LATER)
    with database.transaction():
        if layouts := database.fact(source):
            database.set_fact(other, [*(database.fact(other) or []), database.fact(PRESENT)])
            database.set_fact(PRESENT, layouts.pop())
            database.set_fact(source, layouts)
