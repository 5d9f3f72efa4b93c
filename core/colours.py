"""The colour of each identity, the same in the window and in exports."""

from colorsys import hsv_to_rgb

GOLDEN_TURN = 0.381966


def animal_rgb(animal: int) -> tuple[int, ...]:
    shares = hsv_to_rgb((0.5 + animal * GOLDEN_TURN) % 1, 0.8 - 0.2 * (animal % 2), 1)
    return tuple(round(255 * share) for share in shares)
