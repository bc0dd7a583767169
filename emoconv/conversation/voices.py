"""Which voice each piece of a conversation is, and how many voices there are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.recording import FRAME_SECONDS
from emoconv.conversation.clustering import spectral_clusters, steadiest_path, unit_length
from emoconv.conversation.local_speakers import Window, has_overlaps
from emoconv.conversation.pieces import PIECE_FRAMES, Pieces
from emoconv.conversation.voiceprints import Voiceprints
from emoconv.recognition.loading import load_recognizer
from emoconv.store import BUNDLED, SMALL_RECOGNIZER
from emoconv.util.progress import progress

_BATCH = 64
_RELIABLE_FRAMES, _SURE_FRAMES, _RATED_FRAMES = 40, 50, 25  # of a piece
_MOST_CLUSTERED = 1000  # pieces, so that the time is linear; the others go to the nearest voice
_ROUNDS = 3
_CHANGE_COST, _CHANGE_COST_IN_A_PAUSE = 0.12, 0.03  # in cosines

_PIECES_A_SOUND = 3  # that overlap, and so tell no more than one
_LEAST_SPREAD = 0.9  # the voiceprints are scaled to about 1
_FEWEST_PIECES, _TINY_CLUSTER_COST = 3, 100.0  # fewer are no voice, and are merged first
# The evidence that two clusters are two people, fitted to development speakers: the gap between
# their voiceprints, more if the segmentation model tells them apart, and less for each squared
# level between their arousals, as one person's moods also part, and for few pieces.
_TOLD_APART_WEIGHT, _MOOD_WEIGHT, _DOUBT = 0.8, 0.12, 2.5
_TWO_VOICES, _NO_MONOLOGUE = 0.5, 0.65


class _Sample(NamedTuple):
    """The pieces that are clustered."""

    pieces: Pieces
    prints: np.ndarray  # (pieces, width)
    arousal: np.ndarray  # (pieces,)


def label_pieces(
    buffer: AudioBuffer, windows: Sequence[Window], pieces: Pieces, speakers: int | None
) -> np.ndarray:
    """(pieces,) numbers of voices."""
    prints = _voiceprints(buffer, pieces)
    embeddings = unit_length(prints - prints.mean(0))
    starts, ends = pieces.heard.T
    reliable = np.flatnonzero(ends - starts >= _RELIABLE_FRAMES)
    if len(reliable) < 2 * (speakers or 1):
        reliable = np.arange(len(prints))
    chosen = reliable[:: math.ceil(len(reliable) / _MOST_CLUSTERED)]
    overlapping = (starts[chosen, None] < ends[chosen]) & (starts[chosen] < ends[chosen, None])
    labels = spectral_clusters(embeddings[chosen], overlapping, speakers)
    if not speakers:
        clustered = Pieces(pieces.heard[chosen], pieces.owned[chosen])
        sample = _Sample(clustered, prints[chosen], _arousals(buffer, clustered))
        labels = _merged(windows, sample, labels)
    voices = _centroids(embeddings[chosen], labels)
    weights = np.minimum((ends - starts) / _SURE_FRAMES, 1)
    costs = np.where(starts[1:] > ends[:-1], _CHANGE_COST_IN_A_PAUSE, _CHANGE_COST)
    for _ in range(_ROUNDS):
        labels = steadiest_path(embeddings @ voices.T * weights[:, None], costs)
        voices = _centroids(embeddings, labels)
    return labels


def _voiceprints(buffer: AudioBuffer, pieces: Pieces) -> np.ndarray:
    voiceprints = Voiceprints.bundled()
    batches = []
    spans = pieces.heard * FRAME_SECONDS
    for first in progress(range(0, len(spans), _BATCH), "telling voices apart", leave=False):
        speeches = [buffer.between(*span).speech for span in spans[first : first + _BATCH]]
        batches.append(voiceprints(speeches).numpy())
    return np.concatenate(batches)


def _arousals(buffer: AudioBuffer, pieces: Pieces) -> np.ndarray:
    """A piece that is too short to rate gets the others' mean."""
    recognizer = load_recognizer(BUNDLED / SMALL_RECOGNIZER)
    levels = np.zeros(len(pieces.heard))
    rated = np.diff(pieces.heard)[:, 0] >= _RATED_FRAMES
    for index in np.flatnonzero(rated):
        speech = buffer.between(*pieces.heard[index] * FRAME_SECONDS).speech
        levels[index] = recognizer.predict(speech).arousal
    return np.where(rated, levels, levels.sum() / max(rated.sum(), 1))


def _centroids(embeddings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return unit_length(np.stack([embeddings[labels == each].sum(0) for each in np.unique(labels)]))


def _merged(windows: Sequence[Window], sample: _Sample, labels: np.ndarray) -> np.ndarray:
    """A graph falls into parts even where there is one voice, above all one of many moods."""
    two_at_least = has_overlaps(windows)
    while len(np.unique(labels)) > 1:
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if two_at_least and len(sizes) == 2 and sizes.min() >= _FEWEST_PIECES:
            break
        firsts, seconds = np.triu_indices(len(sizes), 1)
        evidence = _evidence_of_two_people(windows, sample, labels)[firsts, seconds]
        if evidence.min() >= _TWO_VOICES:
            is_monologue = evidence.max() < _NO_MONOLOGUE and not two_at_least
            return np.zeros_like(labels) if is_monologue else labels
        weakest = evidence.argmin()
        labels = np.where(labels == seconds[weakest], firsts[weakest], labels)
    return labels


def _evidence_of_two_people(
    windows: Sequence[Window], sample: _Sample, labels: np.ndarray
) -> np.ndarray:
    """(clusters, clusters)."""
    sizes = np.bincount(labels)
    smaller = np.minimum(sizes, sizes[:, None])
    arousal = np.bincount(labels, sample.arousal) / sizes
    active = sample.pieces.activity(labels, windows[-1].span.stop)
    evidence = (
        _gaps(sample.prints, labels)
        + _TOLD_APART_WEIGHT * _told_apart(windows, active)
        - _MOOD_WEIGHT * np.square(arousal - arousal[:, None])
        - _DOUBT / smaller
    )
    return evidence - _TINY_CLUSTER_COST * (smaller < _FEWEST_PIECES)


def _gaps(prints: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Squared distances of the clusters' means, less chance's, over a piece's from its mean."""
    clusters = [prints[labels == each] for each in np.unique(labels)]
    means = np.stack([each.mean(0) for each in clusters])
    spread = sum(each.var(0).sum() * len(each) for each in clusters) / len(prints)
    chance = np.array([spread * min(_PIECES_A_SOUND / len(each), 1) for each in clusters])
    distances = np.square(means - means[:, None]).sum(-1)
    return (distances - chance - chance[:, None]) / max(spread, _LEAST_SPREAD)


def _told_apart(windows: Sequence[Window], active: np.ndarray) -> np.ndarray:
    """(voices, voices): the share of their meetings in a window at which it hears two people."""
    met, as_one = np.zeros((2, active.shape[1], active.shape[1]))
    for window in windows:
        shared = window.frames_as(active) / PIECE_FRAMES
        met += np.outer(shared.sum(0), shared.sum(0))
        as_one += shared.T @ shared
    return (met - as_one + 0.5) / (met + 1)
