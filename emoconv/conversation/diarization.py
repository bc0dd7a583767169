"""Who speaks when in one mixed recording, by clustering speaker embeddings."""

import math
from itertools import pairwise

import numpy as np
from scipy import linalg, ndimage
from scipy.cluster import hierarchy

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SECONDS
from emoconv.conversation.voiceprints import Voiceprints
from emoconv.dsp.power import true_runs
from emoconv.segmentation.segment import Segment
from emoconv.util.progress import progress

MOST_SPEAKERS = 12  # that are looked for where their number is not given

_PAUSE, _SHORTEST, _WINDOW, _STEP = 8, 8, 80, 32  # frames of 20 ms
_RELIABLE_SECONDS = 0.8
_BATCH = 64
_MOST_CLUSTERED = 1000  # windows, so that the time is linear; the others go to the nearest voice
_NEIGHBOUR_SHARES = (0.07, 0.1, 0.14, 0.2)
_FEWEST_NEIGHBOURS = 3
# Squared distances of clusters' means, where a window strays by about 1. Under the first, two are
# one voice; if all are under the second, there is only one.
_SAME_VOICE, _ONE_VOICE = 0.05, 0.35
_WINDOWS_A_SOUND = 3  # that overlap, and so tell no more than one
_CHANGE_COST, _CHANGE_COST_IN_A_PAUSE = 0.12, 0.03  # in cosines


def diarize(buffer: AudioBuffer, speech: np.ndarray, speakers: int | None) -> list[Segment]:
    """`speech` flags the frames. The speakers are numbered as they first appear."""
    windows, owned = cut_windows(speech)
    if not windows:
        return []
    labels = label_windows(embed_windows(buffer, windows), windows, speakers)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels.tolist()), 1)}
    return [
        each._replace(speaker=f"speaker{numbers[label]}")
        for each, label in zip(owned, labels.tolist(), strict=True)
    ]


def cut_windows(speech: np.ndarray) -> tuple[list[Segment], list[Segment]]:
    """Overlapping windows that cross no pause, and the part of each that no other is nearer to."""
    windows, owned = [], []
    closed = speech | ndimage.binary_closing(speech, np.ones(_PAUSE, bool))
    for first, last in true_runs(closed).tolist():
        if last - first >= _SHORTEST:
            size = min(_WINDOW, last - first)
            starts = np.linspace(first, last - size, math.ceil((last - first - size) / _STEP) + 1)
            edges = [first, *((starts[1:] + starts[:-1] + size) / 2).round(), last]
            windows += [_segment(start, start + size) for start in starts]
            owned += [_segment(*each) for each in pairwise(edges)]
    return windows, owned


def _segment(first: float, last: float) -> Segment:
    return Segment(float(first) * FRAME_SECONDS, float(last) * FRAME_SECONDS)


def embed_windows(buffer: AudioBuffer, windows: list[Segment]) -> np.ndarray:
    voiceprints, batches = Voiceprints.bundled(), []
    for first in progress(range(0, len(windows), _BATCH), "telling voices apart", leave=False):
        speeches = [buffer.between(*each[:2]).speech for each in windows[first : first + _BATCH]]
        batches.append(voiceprints(speeches).numpy())
    return np.concatenate(batches)


def label_windows(
    embeddings: np.ndarray, windows: list[Segment], speakers: int | None
) -> np.ndarray:
    """(windows, width) -> (windows,) numbers of voices."""
    prints = embeddings - embeddings.mean(0)
    embeddings = prints / (np.linalg.norm(prints, axis=1, keepdims=True) + 1e-9)
    starts, ends = np.array([each[:2] for each in windows]).T
    reliable = np.flatnonzero(ends - starts >= _RELIABLE_SECONDS)
    if len(reliable) < 2 * (speakers or 1):
        reliable = np.arange(len(windows))
    chosen = reliable[:: math.ceil(len(reliable) / _MOST_CLUSTERED)]
    overlapping = (starts[chosen, None] < ends[chosen]) & (starts[chosen] < ends[chosen, None])
    labels = _spectral_clusters(embeddings[chosen], overlapping, speakers)
    if not speakers:
        labels = _merged(prints[chosen], labels)
    voices, weights = _means(embeddings[chosen], labels), np.minimum(ends - starts, 1)
    costs = np.where(starts[1:] > ends[:-1], _CHANGE_COST_IN_A_PAUSE, _CHANGE_COST)
    for _ in range(3):
        labels = _steadiest_path(embeddings @ voices.T * weights[:, None], costs)
        voices = _means(embeddings, labels)
    return labels


def _spectral_clusters(
    embeddings: np.ndarray, overlapping: np.ndarray, speakers: int | None
) -> np.ndarray:
    """The neighbourhood, and the number of voices, are those with the clearest gap among the
    eigenvalues (after Park et al., 2020). Windows that share sound are no evidence.
    """
    count = len(embeddings)
    if count <= max(speakers or 0, _FEWEST_NEIGHBOURS):
        return np.arange(count) % (speakers or count)
    likeness = np.where(overlapping, -1, embeddings @ embeddings.T)
    ranks, best = (-likeness).argsort(1).argsort(1), (-1.0, 1, np.zeros((count, 1)))
    for neighbours in {max(round(each * count), _FEWEST_NEIGHBOURS) for each in _NEIGHBOUR_SHARES}:
        links = 1.0 * (ranks < neighbours) + (ranks < neighbours).T + overlapping
        scale = links.sum(1) ** -0.5
        most = min(max(MOST_SPEAKERS, speakers or 0), count - 1)
        values, vectors = linalg.eigh(
            np.eye(count) - scale[:, None] * links * scale, subset_by_index=(0, most)
        )
        gaps = np.diff(values)
        voices = speakers or int(gaps[1:].argmax()) + 2
        if (clearness := gaps[voices - 1] / neighbours**0.5) > best[0]:
            best = clearness, voices, vectors[:, :voices]
    points = best[2] / (np.linalg.norm(best[2], axis=1, keepdims=True) + 1e-9)
    return hierarchy.fcluster(hierarchy.ward(points), best[1], "maxclust")


def _merged(prints: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A graph falls into parts even where there is one voice."""
    while len(names := np.unique(labels)) > 1:
        clusters = [prints[labels == each] for each in names]
        means = np.stack([each.mean(0) for each in clusters])
        spread = sum(each.var(0).sum() * len(each) for each in clusters) / len(prints)
        chance = np.array([spread * min(_WINDOWS_A_SOUND / len(each), 1) for each in clusters])
        gaps = np.square(means - means[:, None]).sum(-1) - chance - chance[:, None]
        if gaps.max() < _ONE_VOICE:
            return np.zeros_like(labels)
        np.fill_diagonal(gaps, np.inf)
        if gaps.min() > _SAME_VOICE:
            break
        first, second = np.unravel_index(gaps.argmin(), gaps.shape)
        labels = np.where(labels == names[second], names[first], labels)
    return labels


def _means(embeddings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    sums = np.stack([embeddings[labels == each].sum(0) for each in np.unique(labels)])
    return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)


def _steadiest_path(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Viterbi over (windows, voices), with the cost of a change before each later window."""
    total, origins = scores[0], []
    for own, cost in zip(scores[1:], costs, strict=True):
        stays = total >= total.max() - cost
        origins.append(np.where(stays, np.arange(len(own)), total.argmax()))
        total = np.maximum(total, total.max() - cost) + own
    path = [int(total.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return np.array(path[::-1])
