"""The shapes that a person draws on the picture, in source pixels."""

from string import ascii_uppercase
from typing import Annotated, Literal, NamedTuple, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

Role = Literal["arena", "ignore", "zone"]
Shape = Literal["rectangle", "ellipse", "polygon"]
Point = tuple[float, float]

MOST_ROWS, MOST_COLUMNS = 52, 96
MOST_CORNERS = 1000
ELLIPSE_CORNERS = 48
ROW_NAMES = [*ascii_uppercase, *("A" + letter for letter in ascii_uppercase)]


class Record(BaseModel):
    """Immutable, and checked whenever it is made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Patch(NamedTuple):
    """One closed shape: a polygon's corners, or two opposite corners round another shape."""

    name: str
    shape: Shape
    points_xy: np.ndarray

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.points_xy.min(0), self.points_xy.max(0)

    def contains(self, points_xy: np.ndarray) -> np.ndarray:
        low, high = self.bounds
        x, y = points_xy.T
        inside: np.ndarray = (low[0] <= x) & (x < high[0]) & (low[1] <= y) & (y < high[1])
        near = points_xy[inside]
        if self.shape == "ellipse":
            inside[inside] = (((2 * near - low - high) / (high - low)) ** 2).sum(1) <= 1
        elif self.shape == "polygon":
            from skimage.measure import points_in_poly

            inside[inside] = points_in_poly(near, self.points_xy)
        return inside

    def outline(self) -> np.ndarray:
        if self.shape == "polygon":
            return self.points_xy
        low, high = self.bounds
        if self.shape == "rectangle":
            return np.array([low, (high[0], low[1]), high, (low[0], high[1])])
        angles = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, endpoint=False)
        return (low + high + (high - low) * np.column_stack([np.cos(angles), np.sin(angles)])) / 2


class Grid(Record):
    """Wells in rows and columns. `fill` is a well's width over the distance to the next."""

    rows: int = Field(ge=1, le=MOST_ROWS)
    columns: int = Field(ge=1, le=MOST_COLUMNS)
    fill: float = Field(0.9, ge=0.05, le=1)


class Region(Record):
    """An arena to track in, a place to ignore, or a zone to measure visits to.

    With a `grid`, the points are the plate's four corners, clockwise from well A1's, and `shape`
    is that of a well. Each well is an arena of its own; as a zone, they all count as one.
    """

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    role: Role = "arena"
    shape: Shape = "rectangle"
    points: tuple[Point, ...] = Field(min_length=2, max_length=MOST_CORNERS)
    grid: Grid | None = None
    animals: int | None = Field(None, ge=1, le=5000)
    """The most that an arena, or each well, holds."""

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        points = np.array(self.points, np.float32)
        if self.grid:
            if len(points) != 4 or self.shape == "polygon" or not cv2.isContourConvex(points):
                raise ValueError("a grid needs four corners in order, and round or square wells")
        elif (len(points) > 2) != (self.shape == "polygon"):
            raise ValueError("a polygon needs three points or more, and other shapes two")
        if np.ptp(points, axis=0).min() < 1:
            raise ValueError("a region must be at least a pixel each way")
        return self

    def patches(self) -> list[Patch]:
        points = np.array(self.points)
        if self.grid is None:
            return [Patch(self.name, self.shape, points)]
        rows, columns = self.grid.rows, self.grid.columns
        plate = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32)
        seen = cv2.getPerspectiveTransform(plate, points.astype(np.float32))
        # Each well's centre, then the middle of each side of its cell.
        steps = np.array([(0.5, 0.5), (0, 0.5), (1, 0.5), (0.5, 0), (0.5, 1)])
        patches = []
        for row, column in np.ndindex(rows, columns):
            centre, *sides = cv2.perspectiveTransform(
                (steps + np.array([column, row]))[None], seen
            )[0]
            name = f"{ROW_NAMES[row]}{column + 1}"
            if self.shape == "ellipse":
                pitches = np.linalg.norm([sides[1] - sides[0], sides[3] - sides[2]], axis=1)
                reach = self.grid.fill * pitches.min() / 2
                patches.append(Patch(name, "ellipse", np.array([centre - reach, centre + reach])))
            else:
                corners = (plate / (columns, rows) - 0.5) * self.grid.fill + (column, row) + 0.5
                patches.append(
                    Patch(name, "polygon", cv2.perspectiveTransform(corners[None], seen)[0])
                )
        return patches

    def contains(self, points_xy: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(points_xy), bool)
        order = np.argsort(points_xy[:, 0])  # so that each well tries only the points in its strip
        x = points_xy[order, 0]
        for patch in self.patches():
            strip = order[slice(*x.searchsorted([bound[0] for bound in patch.bounds]))]
            inside[strip] |= patch.contains(points_xy[strip])
        return inside


def plate_corners(wells_xy: np.ndarray, rows: int, columns: int) -> tuple[Point, ...]:
    """A grid's points, from the centres of its four corner wells. It needs two wells each way."""
    plate = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32)
    centres = plate.clip(0.5, (columns - 0.5, rows - 0.5)).astype(np.float32)
    seen = cv2.getPerspectiveTransform(centres, np.array(wells_xy, np.float32))
    return tuple((x, y) for x, y in cv2.perspectiveTransform(plate[None], seen)[0].tolist())
