"""One-to-one matching."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def match(gains: np.ndarray) -> list[tuple[int, int]]:
    """The pairs ``(row, column)`` of greatest total gain. No pair without a gain is made."""
    rows, columns = linear_sum_assignment(np.maximum(gains, 0), maximize=True)
    gainful = gains[rows, columns] > 0
    return list(zip(rows[gainful].tolist(), columns[gainful].tolist(), strict=True))
