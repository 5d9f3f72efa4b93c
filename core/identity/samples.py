"""Each animal's samples, kept by the rules of Lu et al.'s section 3.3."""

from collections.abc import Collection

import numpy as np

SAMPLES_PER_ANIMAL = 12
PERTURBED_COPIES = 4
PERTURBATION = 0.02  # of the first sample's typical component


class SampleDatabase:
    """The first sample stays for good and starts out with noisy copies. The rest are recent.

    The paper's last rule is the caller's: it adds nothing from an overlap.
    """

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._samples: dict[int, list[np.ndarray]] = {}
        self._places: dict[int, np.ndarray] = {}

    def __contains__(self, animal: int) -> bool:
        return animal in self._samples

    def add(self, animal: int, sample: np.ndarray, place: np.ndarray | None = None) -> None:
        if animal in self._samples:
            first, *recent = self._samples[animal]
            self._samples[animal] = [first, *recent[-(SAMPLES_PER_ANIMAL - 2) :], sample]
        else:
            spread = PERTURBATION * np.sqrt(np.mean(sample**2))
            noise = self._random.normal(0, spread, (PERTURBED_COPIES, len(sample)))
            self._samples[animal] = [sample, *(sample + noise)]
        self._places[animal] = np.empty(0) if place is None else place

    def atoms(self, animals: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
        """These animals' samples, each ending in its animal's latest place, and whose they are."""
        parts = [
            np.hstack([self._samples[a], np.tile(self._places[a], (len(self._samples[a]), 1))])
            for a in animals
        ]
        return np.concatenate(parts), np.repeat(list(animals), [len(part) for part in parts])
