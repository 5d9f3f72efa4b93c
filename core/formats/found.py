"""What a reader finds in another tool's file, before it is checked against the video."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from covey.core import Progress
from covey.core.errors import CoveyError
from covey.core.formats.selection import UNLABELLED
from covey.core.limits import MOST_ANIMALS, MOST_FRAMES
from covey.core.project import ROW, Naming

MOST_BOXES = 30_000_000  # over five hours of 50 animals; it takes about 10 GB of memory
NO_IDENTITY = {"", "nan", "na", "null", "none"}
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff]")


@dataclass(frozen=True)
class Source:
    """A file to read, and what is known beforehand."""

    path: Path
    frame_count: int = MOST_FRAMES
    """The video's."""
    first_frame: int | None = None
    """The number that the file gives to the video's first frame, if the user has said."""
    report: Progress = lambda _: None

    def fault(self, problem: str, line: int | None = None) -> CoveyError:
        return CoveyError(f"{f'Line {line} of ' if line else ''}{self.path} {problem}.")

    def check_box_count(self, count: float) -> None:
        if count > MOST_BOXES:
            raise self.fault(f"holds more than the {MOST_BOXES:,} boxes that Covey imports")

    def counts_from(self, numbers: np.ndarray) -> int:
        """For formats without a rule: 0 or 1, where only one of them can be right."""
        if self.first_frame is not None:
            return self.first_frame
        if numbers.min(initial=1) <= 0 or not len(numbers):
            return 0
        if numbers.max() >= self.frame_count:
            return 1
        raise self.fault(
            "does not show whether its frames count from 0 or from 1; "
            "say which, as the first frame's number (--first-frame)"
        )


class Identities(dict[str, int]):
    """Gives each id, as the file spells it, a code to stand for it until all are known."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source
        self._namings: dict[int, Naming] = {}

    def __missing__(self, spelt: str) -> int:
        self._check_count(len(self))
        self[spelt] = len(self)
        return self[spelt]

    def describe(self, code: int, name: str, label: str) -> None:
        """The first name and the first label that an animal is given are the ones kept."""
        self._namings[code] = _filled_in(self._namings.get(code), name, label)

    def number(self, rows: np.ndarray, notes: list[str]) -> dict[int, Naming]:
        """Replace the codes in `rows` by Covey's identities, and give those their names."""
        keys = [_meaning(spelt) for spelt in self]
        used = np.unique(rows["animal"]).tolist()
        meant = dict.fromkeys(keys[code] for code in used if keys[code] is not None)
        numbers: dict[object, int]
        numbers = {key: key for key in meant if isinstance(key, int) and 0 < key <= MOST_ANIMALS}
        moved = [key for key in meant if key not in numbers]
        nameless = np.isin(rows["animal"], [code for code in used if keys[code] is None])
        if not meant and len(np.unique(rows["frame"])) < len(rows):
            raise self._source.fault("gives its boxes no ids, so holds detections and not tracks")
        loose = int(nameless.sum()) if meant else 1
        self._check_count(len(meant) + loose)
        free = _free_numbers(list(numbers.values()), len(moved) + loose)
        numbers |= zip(moved, free, strict=False)

        animal_of = np.array([numbers.get(key, free[-1] if loose else 0) for key in keys])
        rows["animal"] = animal_of[rows["animal"]]
        if meant and loose:
            rows["animal"][nameless] = free[len(moved) :]
            notes.append(f"Boxes without an id ({loose:,}) each became an animal of their own.")
        names: dict[int, Naming] = {}
        for code in used:
            if code in self._namings and (keys[code] is not None or not meant):
                animal, naming = int(animal_of[code]), self._namings[code]
                names[animal] = _filled_in(names.get(animal), naming.name, naming.label)
        for key in moved:
            names[numbers[key]] = _filled_in(names.get(numbers[key]), str(key), "")
        if moved:
            example = f"{moved[0]!r} is now {numbers[moved[0]]}"
            notes.append(f"Ids that Covey cannot use as numbers are kept as names: {example}.")
        return {animal: naming for animal, naming in names.items() if naming.name or naming.label}

    def _check_count(self, count: int) -> None:
        if count > MOST_ANIMALS:
            raise self._source.fault(f"has more than the {MOST_ANIMALS:,} ids that Covey takes")


def _meaning(spelt: str) -> int | str | None:
    """A whole number, some other text, or None for the ways that tools say "no id"."""
    text = spelt.strip()
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = np.nan
    if number < 0 or text.lower() in NO_IDENTITY:
        return None
    return int(number) if number.is_integer() and number < 1e15 and "_" not in text else text


def _free_numbers(taken: list[int], count: int) -> list[int]:
    """Those after the highest, or where they would pass the limit, the lowest."""
    start = max(taken, default=0) + 1
    if start + count <= MOST_ANIMALS:
        return list(range(start, start + count))
    return np.setdiff1d(np.arange(1, MOST_ANIMALS + 1), taken)[:count].tolist()


def _filled_in(known: Naming | None, name: str, label: str) -> Naming:
    name, label = (_UNPRINTABLE.sub(" ", text).strip() for text in (name, label))
    label = "" if label == UNLABELLED else label
    known = known or Naming()
    return Naming(name=known.name or name, label=known.label or label)


@dataclass
class Found:
    """A file's boxes, with frames and pixels from 0, and codes from `identities` for animals."""

    identities: Identities
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, ROW))
    lines: np.ndarray | None = None
    """The line that each row came from."""
    first_frame: int = 0
    """What the file calls frame 0."""
    size_wh: tuple[float, float] | None = None
    frame_count: float | None = None
    """The size and the least length of the video that the file says it is for."""
    is_square: bool = False
    """Whether it is known to count in Covey's square pixels, whatever the video's are."""
    notes: list[str] = field(default_factory=list)
    """What the user should be told about how the file was read."""


def whole_frames(numbers: np.ndarray) -> np.ndarray:
    """Frame numbers, bounded so that an absurd one still fits an integer and is refused later."""
    return np.clip(numbers, -1e15, 1e15).astype(np.int64)
