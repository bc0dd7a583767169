"""Grouping a sequence of embeddings: into clusters, and then along time."""

import numpy as np
from scipy import linalg
from scipy.cluster import hierarchy

_MOST_SOUGHT = 12  # speakers, where their number is not given

_NEIGHBOUR_SHARES = (0.07, 0.1, 0.14, 0.2)
_FEWEST_NEIGHBOURS = 3


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def spectral_clusters(
    embeddings: np.ndarray, overlapping: np.ndarray, speakers: int | None
) -> np.ndarray:
    """(pieces, width), and (pieces, pieces) flags of those that share sound -> (pieces,) labels.

    The neighbourhood, and the number of voices, are those with the clearest gap among the
    eigenvalues (after Park et al., 2020). scikit-learn's spectral clustering chooses neither.
    """
    count = len(embeddings)
    if count <= max(speakers or 0, _FEWEST_NEIGHBOURS):
        return np.arange(count) % (speakers or count)
    similarity = np.where(overlapping, -1, embeddings @ embeddings.T)
    ranks = (-similarity).argsort(1).argsort(1)
    most = min(max(_MOST_SOUGHT, speakers or 0), count - 1)
    candidates = []
    for neighbours in {max(round(each * count), _FEWEST_NEIGHBOURS) for each in _NEIGHBOUR_SHARES}:
        links = 1.0 * (ranks < neighbours) + (ranks < neighbours).T + overlapping
        scale = links.sum(1) ** -0.5
        laplacian = np.eye(count) - scale[:, None] * links * scale
        values, vectors = linalg.eigh(laplacian, subset_by_index=(0, most))
        gaps = np.diff(values)
        voices = speakers or int(gaps[1:].argmax()) + 2
        candidates.append((gaps[voices - 1] / neighbours**0.5, vectors[:, :voices]))
    _, points = max(candidates, key=lambda candidate: candidate[0])
    return hierarchy.fcluster(hierarchy.ward(unit_length(points)), points.shape[1], "maxclust")


def steadiest_path(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Viterbi over (pieces, voices), with the cost of a change before each later piece."""
    total, origins = scores[0], []
    for score, cost in zip(scores[1:], costs, strict=True):
        stays = total >= total.max() - cost
        origins.append(np.where(stays, np.arange(len(score)), total.argmax()))
        total = np.maximum(total, total.max() - cost) + score
    path = [int(total.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return np.array(path[::-1])
