"""Making and reshaping regions from the places that a person points at."""

from typing import Any

import cv2
import numpy as np

from covey.core.regions.shapes import Grid, Region, plate_corners

Draft = dict[str, Any]
"""A region's fields, not yet checked."""

FIRST_GRID = Grid(rows=4, columns=6)
FLAT = 0.1  # a drag this much lower than it is wide runs along one row


def grid_between(first_xy: np.ndarray, last_xy: np.ndarray) -> Draft:
    """A plate with these centres for two wells in opposite corners."""
    (left, top), (right, bottom) = np.sort([first_xy, last_xy], axis=0)
    width, height = right - left, bottom - top
    rows, columns = sorted((FIRST_GRID.rows, FIRST_GRID.columns), reverse=bool(height > width))
    rows, columns = 1 if height < FLAT * width else rows, 1 if width < FLAT * height else columns
    pitch = np.array([width / max(columns - 1, 1), height / max(rows - 1, 1)])
    pitch[[columns == 1, rows == 1]] = pitch.max()
    centre, half = np.array([left + right, top + bottom]) / 2, pitch * (columns, rows) / 2
    corners = centre + half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    return {
        "shape": "ellipse",
        "points": corners.tolist(),
        "grid": Grid(rows=rows, columns=columns),
    }


def handles(region: Region) -> np.ndarray:
    """The points to drag: corners, or for most grids the middles of the corner wells."""
    points = np.array(region.points)
    if region.grid and _has_corner_wells(region.grid):
        size = np.array([region.grid.columns, region.grid.rows])
        square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
        seen = cv2.getPerspectiveTransform(square, points.astype(np.float32))
        return cv2.perspectiveTransform(square.clip(0.5 / size, 1 - 0.5 / size)[None], seen)[0]
    return (
        points
        if len(points) > 2
        else np.array([points[[x, y], [0, 1]] for x, y in np.ndindex(2, 2)])
    )


def middle(region: Region) -> np.ndarray:
    """The point to drag the whole region by."""
    return np.mean(region.points, axis=0)


def with_handle(region: Region, index: int, point_xy: np.ndarray) -> Draft:
    places = handles(region)
    places[index] = point_xy
    if region.grid and _has_corner_wells(region.grid):
        return dict(region, points=plate_corners(places, region.grid.rows, region.grid.columns))
    return dict(
        region, points=(places if len(region.points) > 2 else places[[index, 3 - index]]).tolist()
    )


def moved(region: Region, shift_xy: np.ndarray) -> Draft:
    return dict(region, points=(np.array(region.points) + shift_xy).tolist())


def with_grid(region: Region, grid: Grid) -> Draft:
    """Other rows and columns between the same corner wells."""
    assert region.grid
    if _has_corner_wells(region.grid) and _has_corner_wells(grid):
        return dict(
            region, grid=grid, points=plate_corners(handles(region), grid.rows, grid.columns)
        )
    # A single row keeps the middles of its end wells, and its wells stay as wide as they are high.
    ends = [patch.points_xy.mean(0) for patch in (region.patches()[0], region.patches()[-1])]
    if (region.grid.rows, grid.rows) == (1, 1) or (region.grid.columns, grid.columns) == (1, 1):
        count, along = grid.rows * grid.columns, ends[1] - ends[0]
        if count > 1 and along.any():
            half = along / (count - 1) / 2
            aside = half[::-1] * (-1, 1)
            first, last = ends[0] - half, ends[1] + half
            corners = [first - aside, last - aside, last + aside, first + aside]
            order = [0, 1, 2, 3] if grid.rows == 1 else [3, 0, 1, 2]
            return dict(region, grid=grid, points=np.array(corners)[order].tolist())
    return dict(region, grid=grid)


def _has_corner_wells(grid: Grid) -> bool:
    return min(grid.rows, grid.columns) > 1
