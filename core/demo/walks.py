"""Where the demo's beetles go."""

import numpy as np

CRUISE_BODIES_PER_S = (1.2, 2.6)
RESTS_PER_S, WAKINGS_PER_S = 0.12, 0.6
WANDER_RAD_PER_S = 1.3
PERSONAL_SPACE_BODIES = 0.9
MOST_ON_RINGS = 40  # more would start on top of each other


def walk(
    count: int, frames: int, fps: float, size_wh: tuple[int, int], body_px: float, seed: int
) -> np.ndarray:
    """``(frames, count, 4)``: x, y, heading in radians, and the distance walked so far."""
    random, size = np.random.default_rng(seed), np.array(size_wh, float)
    ring = 2 * np.pi * (np.arange(count) + random.uniform(-0.15, 0.15, count)) / count
    radius = np.where(np.arange(count) % 2, 0.36, 0.22)[:, None]
    place = size / 2 + size * radius * np.column_stack([np.cos(ring), np.sin(ring)])
    if count > MOST_ON_RINGS:
        place = _on_a_grid(count, size)
    heading = random.uniform(0, 2 * np.pi, count)
    cruise = random.uniform(*CRUISE_BODIES_PER_S, count) * body_px / fps
    speed, turn, walked = cruise.copy(), np.zeros(count), np.zeros(count)
    resting = np.zeros(count, bool)
    poses = np.empty((frames, count, 4))
    for frame in range(frames):
        poses[frame] = np.column_stack([place, heading, walked])
        resting ^= random.random(count) < np.where(resting, WAKINGS_PER_S, RESTS_PER_S) / fps
        speed += 0.2 * (np.where(resting, 0, cruise) - speed)
        turn += 0.1 * (random.normal(0, 4 * WANDER_RAD_PER_S / fps, count) - turn)
        push = _push(place, size, body_px)
        steer = np.cos(heading) * push[:, 1] - np.sin(heading) * push[:, 0]
        heading = heading + (turn + np.clip(steer, -1, 1) * 5 / fps) * speed / cruise
        step = speed[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
        place = np.clip(place + step, 0.7 * body_px, size - 0.7 * body_px)
        walked = walked + speed
    return poses


def _on_a_grid(count: int, size: np.ndarray) -> np.ndarray:
    cells = np.ceil(size * np.sqrt(count / size.prod())).astype(int)
    places = (np.argwhere(np.ones(cells)) + 0.5) / cells * size
    return places[np.linspace(0, len(places) - 1, count).astype(int)]


def _push(place: np.ndarray, size: np.ndarray, body_px: float) -> np.ndarray:
    """Away from the walls, and too weakly from each other to stop them crossing."""
    reach = 2.2 * body_px
    walls = np.maximum(1 - place / reach, 0) - np.maximum(1 - (size - place) / reach, 0)
    offsets = (place[:, None] - place) / (PERSONAL_SPACE_BODIES * body_px)
    closeness = np.exp(-np.sum(offsets**2, axis=2, keepdims=True))
    return 4 * walls + 0.8 * np.sum(offsets * closeness, axis=1)
