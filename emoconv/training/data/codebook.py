"""A run's unit codebook: learned by k-means on a sample of its frames, or imported."""

import warnings
from pathlib import Path

import joblib
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from sklearn.cluster import MiniBatchKMeans

from emoconv.corpora.manifest import subsample
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.units import UnitEncoder
from emoconv.errors import EmoconvError, first_line
from emoconv.store import WEIGHTS, open_model
from emoconv.training.engine.cache import Tensors
from emoconv.training.engine.run import Run
from emoconv.util.files import text_digest, write_bytes
from emoconv.util.settings import PINNED

# These two bound the memory of k-means, whatever the size of the corpus.
_MOST_CLIPS = 1000
_MOST_FRAMES_A_CLIP = 300


def write_codebook(path: Path, centroids: torch.Tensor) -> None:
    write_bytes(path, save({"codebook": centroids.float().contiguous()}))


def read_codebook(path: Path) -> torch.Tensor:
    """(clusters, width)."""
    try:
        return load_file(path)["codebook"]
    except (OSError, SafetensorError, KeyError) as error:
        raise EmoconvError(
            f"{path}: is missing or not a codebook; `emoconv import-codebook` makes one of a km.bin"
        ) from error


def unpickle_kmeans(path: Path) -> torch.Tensor:
    """The (clusters, width) centroids of fairseq's `km.bin`. This runs whatever code it holds."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of the scikit-learn that saved it
            return torch.from_numpy(np.array(joblib.load(path).cluster_centers_, dtype=np.float32))
    except Exception as error:  # unpickling can raise anything
        raise EmoconvError(f"{path}: is not a saved k-means ({first_line(error)})") from error


def settle_codebook(run: Run, encoder: UnitEncoder, given: Path | None) -> Path:
    """Once for a run: a resumed one must keep the units that its weights have learned."""
    path = run.stage("codebook.safetensors")
    if run.has_checkpoint():
        return path
    if run.recipe.init:
        if given:
            raise EmoconvError(
                "codebook: cannot replace that of init, whose weights know its units"
            )
        given = open_model(run.recipe.init).folder / WEIGHTS
    centroids = _checked(given.expanduser(), encoder) if given else _learn(run, encoder)
    if run.accelerator.is_main_process:
        write_codebook(path, centroids)
    run.accelerator.wait_for_everyone()
    return path


def _checked(path: Path, encoder: UnitEncoder) -> torch.Tensor:
    centroids = read_codebook(path)
    wanted = (encoder.settings.clusters, encoder.width)
    if centroids.shape != wanted:
        raise EmoconvError(
            f"{path}: has the shape {tuple(centroids.shape)}, but model.units needs {wanted[0]} "
            f"clusters of width {wanted[1]}"
        )
    return centroids


def _learn(run: Run, encoder: UnitEncoder) -> torch.Tensor:
    """The centroids, on the main process alone."""

    def some_frames(speech: EncoderPass, random: np.random.Generator) -> Tensors:
        frames = torch.cat(list(encoder.frames(speech)))
        return {"frames": frames[random.permutation(len(frames))[:_MOST_FRAMES_A_CLIP]].half()}

    settings = encoder.settings
    clips = subsample(run.train, _MOST_CLIPS)
    cache = run.cache("codebook", settings.model_dump(exclude={"clusters"}, context=PINNED))
    cache.fill(clips, some_frames, run.accelerator)
    # Kept, as k-means on another machine would give other units than those in the cache.
    of_clips = text_digest("".join(run.digests[clip.key] for clip in clips))
    if (path := cache.folder / f"{settings.clusters}-{of_clips}.safetensors").exists():
        return read_codebook(path)
    frames = [cache[clip]["frames"] for clip in clips]
    if sum(map(len, frames)) < settings.clusters:
        raise EmoconvError(f"data.manifest: has too little speech for {settings.clusters} units")
    if not run.accelerator.is_main_process:
        return torch.empty(0)
    kmeans = MiniBatchKMeans(settings.clusters, batch_size=10_000, random_state=0)
    write_codebook(
        path, torch.from_numpy(kmeans.fit(torch.cat(frames).float().numpy()).cluster_centers_)
    )
    return read_codebook(path)
