"""Dynamic time warping."""

import numpy as np
from scipy.spatial.distance import cdist


def align(
    first: np.ndarray, second: np.ndarray, detour: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Two (steps, width) -> the rows of each along the path of least Euclidean distance.

    `detour` is the extra cost of a step that moves on in only one of them.
    """
    costs = cdist(first, second)
    totals = np.full((len(first) + 1, len(second) + 1), np.inf)
    totals[0, 0] = 0
    for row, row_costs in enumerate(costs, start=1):
        entering = row_costs + np.minimum(totals[row - 1, :-1], totals[row - 1, 1:] + detour)
        along = np.cumsum(row_costs + detour)  # the steps within a row, all at once
        totals[row, 1:] = along + np.minimum.accumulate(entering - along)
    path = [(len(first), len(second))]
    while (here := path[-1]) != (1, 1):
        row, column = here
        choices = (row - 1, column - 1), (row - 1, column), (row, column - 1)
        path.append(min(choices, key=lambda each: totals[each] + detour * (each != choices[0])))
    rows, columns = np.array(path[::-1]).T - 1
    return rows, columns
