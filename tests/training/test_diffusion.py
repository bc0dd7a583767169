import numpy as np
import pytest
import torch

import emoconv
from emoconv.models.diffusion import process
from emoconv.training.diffusion import losses
from emoconv.training.diffusion.stages import set_up
from emoconv.training.engine.run import Run
from emoconv.training.tasks import load_recipe
from tests.helpers import RECIPES, has_gradient, miniature_msp_podcast, on_two_processes, voice

FOLDER = RECIPES / "diffusion"
TINY = FOLDER / "tiny.yaml"


def test_the_tiny_recipe_trains_on_two_processes_resumes_and_converts(cli, common, tmp_path):
    on_two_processes("-m", "emoconv", "train", TINY, *common, "train.precision=bf16")
    finished = cli("train", TINY, *common, "train.steps=6", "model.output.kind=difference")
    assert finished.status == 0 and "resuming after step 4" in finished.err
    converter = emoconv.load_converter(tmp_path / "run")
    assert converter.network.config.output.kind == "difference"
    samples = converter.convert(voice(), 7, sample_rate=16_000).samples
    assert np.isfinite(samples).all() and samples.std() > 0.01


def test_the_full_size_recipe_runs_from_prepare_to_evaluate(cli, on_stand_ins, stand_ins, tmp_path):
    manifest, run = tmp_path / "msp.jsonl", tmp_path / "run"
    cli("prepare", "msp-podcast", miniature_msp_podcast(tmp_path / "msp"), "-o", manifest)
    finished = cli(
        *("train", FOLDER / "msp-podcast.yaml", f"data.manifest={manifest}", f"output={run}"),
        *(*on_stand_ins, f"model.output.vocoder={stand_ins['speecht5']}", "train.workers=0"),
        *("model.sampling.steps=1", "model.sampling.guidance=1", "dev_segments=1"),
    )
    assert finished.status == 0, finished.err
    moments = torch.load(run / "training" / "score" / "last.pt")["optimizer"]["state"].values()
    assert sum(each["exp_avg"].numel() for each in moments if each["exp_avg"].any()) > 60e6
    judge = "--judge", stand_ins["audeering"], "--metrics", "arousal", "--levels", "7"
    finished = cli("evaluate", manifest, "--model", run, *judge, "-o", tmp_path / "report")
    assert finished.status == 0, finished.err
    assert (tmp_path / "report" / "scores.csv").read_text().count("MSP-PODCAST_0003") >= 3


@pytest.mark.parametrize("name", ["score-only", "state-loss", "tweedie-loss"])
def test_each_loss_alone_reaches_the_modules_that_it_should(name, common, on_stand_ins):
    narrow = "model.unet.width=8", "model.output.kind=griffin-lim"
    recipe = load_recipe(FOLDER / f"{name}.yaml", [*common, *on_stand_ins, *narrow])
    network, task = set_up(recipe, Run(recipe))
    modules = dict(network.score.named_children()) | {"prior": network.prior}
    terms = task(task.dataset.draw_batch(np.random.default_rng(0), 4))
    assert terms.keys() == {"prior", "score"} | (set() if name == "score-only" else {"mel"})
    for term, value in terms.items():
        network.zero_grad()
        value.backward(retain_graph=True)
        reached = {key for key, module in modules.items() if has_gradient(module)}
        assert reached == ({"prior"} if term == "prior" else {"speaker", "emotion", "unet"})


def test_the_true_score_has_no_loss_and_the_mel_loss_fades_with_time():
    clean, noise, time = torch.randn(9), torch.randn(9), torch.tensor(0.5)
    score = -noise / process.sigma(time)
    noisy = process.diffuse(clean, time, noise)
    assert losses.score_matching(score, noise, time) < 1e-5
    assert losses.mel_reconstruction(score, noisy, clean, time, "tweedie") < 1e-5
    off_by_one = score + process.alpha(time) / process.sigma(time) ** 2
    missed = losses.mel_reconstruction(off_by_one, noisy, clean, time, "tweedie")
    assert missed == pytest.approx(0.75, abs=1e-4)


def test_a_vocoder_that_cannot_be_loaded_stops_the_run_at_once(cli, common, tmp_path):
    vocoder = "model.output.kind=speecht5", f"model.output.vocoder={tmp_path}"
    cli("train", TINY, *common, *vocoder).refused(tmp_path, "cannot be loaded")


def test_the_critics_losses_reach_the_prior_and_the_score_through_the_vocoder(common):
    small = "model.units.clusters=8", "model.prior.layers=1", "pairs=4", "train.precision=fp32"
    keys = *common, *small, "segment_seconds=0.4", "data.corpus_weights={}"
    recipe = load_recipe(FOLDER / "small.yaml", keys)
    network, task = set_up(recipe, Run(recipe))
    batch = task.dataset.draw_batch(np.random.default_rng(0), 2)
    terms, of_critic = task(batch), {"encoder", "conversion", "movement", "distortion"}
    for name in of_critic:
        network.zero_grad()
        terms[name].backward(retain_graph=True)
        reached = {key for key, module in network.named_children() if has_gradient(module)}
        assert reached == {"prior", "score"}
    task.warming_up = True
    assert task(batch).keys() == terms.keys() - of_critic


def test_a_critic_needs_a_prior_with_harmonics(cli, common):
    cli("train", TINY, *common, "losses.conversion=1").refused("model.prior.harmonics")
