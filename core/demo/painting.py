"""Drawing the demo: beetles on sand, and the leaves that they pass under."""

from dataclasses import dataclass

import cv2
import numpy as np

SPRITE_PX = 192  # drawn large and shrunk, for smooth edges
SPRITE_BODY_PX = 128
GAIT_PHASES = 6
SAND = (214, 196, 162)
SHELLS = np.array(
    [(38, 62, 74), (84, 40, 32), (34, 64, 44), (52, 42, 78), (70, 52, 28), (36, 38, 44)]
)


def _noise(random: np.random.Generator, size_wh: tuple[int, int], grain_px: float) -> np.ndarray:
    coarse = random.normal(size=[int(side / grain_px) + 2 for side in size_wh[::-1]])
    return cv2.resize(coarse.astype(np.float32), size_wh, interpolation=cv2.INTER_CUBIC)


def paint_floor(size_wh: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """Rippled sand with pale pebbles, darker towards the corners."""
    down, across = np.indices(size_wh[::-1], np.float32)
    ripples = np.sin((across * 0.4 + down + 22 * _noise(random, size_wh, 130)) / 7)
    grain = sum(depth * _noise(random, size_wh, px) for px, depth in ((1.5, 4), (6, 2), (90, 4)))
    vignette = 1 - 0.35 * ((across / size_wh[0] - 0.5) ** 2 + (down / size_wh[1] - 0.5) ** 2)
    floor = (np.array(SAND) + (grain + 3 * ripples)[..., None]) * vignette[..., None]
    floor = floor.clip(0, 255).astype(np.uint8)
    for _ in range(size_wh[0] * size_wh[1] // 9000):
        x, y = (random.random(2) * size_wh).tolist()
        axes, angle = random.uniform(4, 11, 2).tolist(), random.uniform(0, 180)
        stone = (floor[int(y), int(x)] * random.uniform(0.8, 1.12) + (0, 2, 14)).tolist()
        shade = (floor[int(y), int(x)] * 0.78).tolist()
        cv2.ellipse(floor, ((x + 1, y + 1.5), axes, angle), shade, cv2.FILLED, cv2.LINE_AA)
        cv2.ellipse(floor, ((x, y), axes, angle), stone, cv2.FILLED, cv2.LINE_AA)
    return floor


def paint_leaf(length_px: float, random: np.random.Generator) -> np.ndarray:
    """An RGBA leaf that points right, on a square of its own length."""
    side = int(length_px * 1.1)
    along = np.linspace(0, 1, 40)
    half = 0.21 * np.sin(np.pi * along**0.75) * (1 + 0.03 * np.sin(50 * along))
    edge = np.column_stack([np.r_[along, along[::-1]] - 0.5, np.r_[half, -half[::-1]]])
    green = np.array([132, 168, 84]) + random.uniform(-10, 10, 3)
    leaf = np.zeros((side, side, 4), np.uint8)
    leaf[..., :3] = (green + 5 * _noise(random, (side, side), 14)[..., None]).clip(0, 255)
    pale, middle = (*(green + 38).tolist(), 0), side // 2
    cv2.line(leaf, (0, middle), (side, middle), pale, 2, cv2.LINE_AA)
    for x in range(0, side, side // 9):
        for sign in (1, -1):
            cv2.line(
                leaf, (x, middle), (x + side // 4, middle + sign * side // 4), pale, 1, cv2.LINE_AA
            )
    alpha = np.zeros((side, side), np.uint8)
    cv2.fillPoly(alpha, [(edge * length_px + side / 2).astype(np.int32)], 255, cv2.LINE_AA)
    leaf[..., 3] = alpha
    return leaf


@dataclass(frozen=True)
class Beetle:
    """RGBA sprites that face right, one per phase of the gait, and the body's size in pixels."""

    sprites: list[np.ndarray]
    length_px: float
    width_px: float


def paint_beetle(length_px: float, random: np.random.Generator) -> Beetle:
    shell = SHELLS[random.integers(len(SHELLS))] + random.uniform(-9, 9, 3)
    girth = random.uniform(56, 68)
    spots = random.uniform((-46, 8, 3), (6, girth / 2 - 10, 7), (random.integers(0, 4), 3))
    side = round(SPRITE_PX * length_px / SPRITE_BODY_PX)
    phases = 2 * np.pi * np.arange(GAIT_PHASES) / GAIT_PHASES
    large = [_beetle_sprite(shell, girth, spots, phase) for phase in phases]
    sprites = [cv2.resize(sprite, (side, side), interpolation=cv2.INTER_AREA) for sprite in large]
    return Beetle(sprites, length_px, girth * length_px / SPRITE_BODY_PX)


def _beetle_sprite(shell: np.ndarray, girth: float, spots: np.ndarray, phase: float) -> np.ndarray:
    dark, mid = (*(shell * 0.55).tolist(), 255), SPRITE_PX / 2
    sprite = np.full((SPRITE_PX, SPRITE_PX, 4), (*dark[:3], 0), np.uint8)

    def oval(x: float, y: float, length: float, width: float, colour: np.ndarray) -> None:
        place = (mid + x, mid + y), (length, width), 0
        cv2.ellipse(sprite, place, (*colour.tolist(), 255), cv2.FILLED, cv2.LINE_AA)

    def limb(*joints: tuple[float, float], thickness: int) -> None:
        cv2.polylines(sprite, [(np.array(joints) + mid).astype(np.int32)], False, dark, thickness)

    for side in (1, -1):
        for pair, (hip, reach) in enumerate(((28, 20), (4, -4), (-16, -26))):
            swing = 9 * np.sin(phase + np.pi * (pair + (side > 0)))
            knee = hip + (reach + swing) / 2, side * (girth / 2 + 7)
            limb((hip, 0), knee, (hip + reach + swing, side * (girth / 2 + 16)), thickness=3)
        limb((56, side * 6), (72, side * 14), (82, side * (24 + 2 * np.sin(phase))), thickness=2)
    oval(51, 0, 26, 28, shell * 0.6)
    oval(30, 0, 36, girth * 0.74, shell * 0.8)
    for shrink in np.linspace(1, 0.3, 6):
        oval(-20, 0, 88 * shrink**0.6, girth * shrink, shell * (1.75 - 0.9 * shrink))
    limb((-63, 0), (20, 0), thickness=2)
    for x, y, radius in spots:
        for side in (1, -1):
            oval(x, side * y, 2.4 * radius, 2 * radius, np.array([176, 122, 48]))
    return sprite


def stamp(picture: np.ndarray, sprite: np.ndarray, x: float, y: float, angle: float) -> None:
    """Lay a sprite on the picture with its centre at a place, over a soft shadow."""
    reach = int(0.75 * len(sprite)) + 4
    left, top = max(int(x) - reach, 0), max(int(y) - reach, 0)
    patch = picture[top : int(y) + reach, left : int(x) + reach]
    middle = (len(sprite) - 1) / 2
    move = cv2.getRotationMatrix2D((middle, middle), -np.degrees(angle), 1)
    move[:, 2] += np.array([x - left, y - top]) - 0.5 - middle
    placed = cv2.warpAffine(sprite, move, patch.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    alpha = placed[..., 3].astype(np.float32) / 255
    shadow = 1 - 0.22 * cv2.blur(np.roll(alpha, (3, 2), (0, 1)), (5, 5))
    patch[:] = patch * (shadow * (1 - alpha))[..., None] + placed[..., :3] * alpha[..., None]
