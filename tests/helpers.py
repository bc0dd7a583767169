"""Synthetic voices and files for the tests."""

import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import soundfile
import torch
from scipy import signal

from emoconv.audio.reading import read_audio
from emoconv.dsp.cepstrum import log_envelope
from emoconv.dsp.f0 import track_f0
from emoconv.emotion.target import Target
from emoconv.evaluation.metrics import metric_class
from emoconv.evaluation.metrics.base import Trial
from emoconv.evaluation.options import Options

ROOT = Path(__file__).parent.parent
RECIPES = ROOT / "recipes"
EXAMPLE = ROOT / "demo" / "examples" / "synthetic-train.flac"
EXAMPLE_TEXT = "The train leaves in ten minutes, and we still need our tickets."
OTHER_EXAMPLE = ROOT / "tests" / "synthetic-letter.flac"  # Piper's voice en_US-john-medium


def voice(hertz=150.0, seconds=1.0, rate=16_000, syllables_a_second=4.0, seed=0):
    """A buzz through two formants, in syllables: (time,) float32."""
    time = np.arange(round(seconds * rate)) / rate
    harmonics = np.arange(1, int(min(rate / 2, 4000) / hertz))
    samples = (np.cos(2 * np.pi * hertz * harmonics * time[:, None]) / harmonics).sum(1)
    for formant in (600, 1500):
        samples = samples + 2 * signal.lfilter(*signal.iirpeak(formant, 5, fs=rate), samples)
    samples *= 0.6 - 0.4 * np.cos(2 * np.pi * syllables_a_second * time)
    samples = 0.3 * samples / np.abs(samples).max()
    return (samples + np.random.default_rng(seed).normal(0, 3e-4, len(time))).astype(np.float32)


def write(path, samples, rate=16_000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def miniature_msp_podcast(root):
    """In the layout of release 1.10. One clip is shorter than any training segment."""
    consensus = ["FileName,EmoClass,EmoAct,EmoVal,EmoDom,SpkrID,Gender,Split_Set"]
    detailed = ["FileName,EmoDetail"]
    (root / "Transcripts").mkdir(parents=True)
    splits = {"1": "Train", "Unknown": "Train", "3": "Development", "4": "Test1", "5": "Test2"}
    for number, (speaker, split) in enumerate(splits.items()):
        for level, emotion in ((2, "S"), (4, "X"), (6, "H")):
            name = f"MSP-PODCAST_000{number}_000{level}"
            seconds = 0.15 if (number, level) == (0, 4) else 0.9
            samples = voice((90 + 15 * number) * 1.15**level, seconds, seed=number)
            write(root / "Audios" / f"{name}.wav", samples)
            consensus.append(f"{name}.wav,{emotion},{level}.0,3.5,5.0,{speaker},Male,{split}")
            detailed += [
                f'{name}.wav,"WORKER1; Sad; Sad,Concerned; A:{level - 1}.000000; V:3.0; D:5.0;"',
                f"{name}.wav,WORKER2; Other-so; A:9; so; Neutral; A:{level + 1}.0; V:4.0; D:5.0;",
            ]
            if level != 4:
                (root / "Transcripts" / f"{name}.txt").write_text("ah,  ah\n")
    (root / "Labels").mkdir()
    (root / "Labels" / "labels_consensus.csv").write_text("\n".join(consensus) + "\n")
    (root / "Labels" / "labels_detailed.csv").write_text("\n".join(detailed) + "\n")
    return root


def loaded_metric(name, **options):
    return metric_class(name)(Options(Path(), Path(), **options), torch.device("cpu"))


def trial_of(clip):
    return Trial(clip, Target(4), clip.audio, clip.audio)


def music(seconds):
    time = np.arange(8_000) / 16_000
    tones = np.outer([1, 1.26, 1.5], range(1, 6))
    chords = [
        np.sin(2 * np.pi * root * np.outer(tones, time)).sum(0) * np.exp(-3 * time)
        for root in (220, 262, 196, 330)
    ]
    return 0.02 * np.resize(np.concatenate(chords), round(seconds * 16_000))


def said(path):
    """Without its silent ends."""
    return np.trim_zeros(read_audio(path).speech[3_400:-3_400])


def whispered(speech):
    """Noise through each moment's vocal tract."""
    envelope = log_envelope(speech, track_f0(speech)).T / 2
    noise = np.random.default_rng(0).standard_normal(len(speech))
    spectrum = signal.stft(noise, window=np.pad(np.hanning(400), 312), nperseg=1024, noverlap=864)[
        2
    ]
    shaped = spectrum[:, : envelope.shape[1]] * np.exp(envelope) * np.linspace(0.1, 4, 513)[:, None]
    return (
        signal.istft(shaped, window=np.pad(np.hanning(400), 312), nperseg=1024, noverlap=864)[1] / 4
    )


def has_gradient(module):
    return any(weight.grad is not None and weight.grad.any() for weight in module.parameters())


def on_two_processes(*arguments):
    """Through the launcher that `accelerate launch` uses, on a free local port."""
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": str(ROOT)}
    finished = subprocess.run(
        [*command, "--local-addr=127.0.0.1", *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def miniature_recola(root):
    """Low and high seconds in turn. The six raters agree on the low ones and not on the high."""
    times = np.arange(150) * 0.04
    for number in range(4):
        high = np.arange(number, number + 6) % 2
        sound = np.concatenate([voice(100 + 5 * number + 200 * each, seed=number) for each in high])
        write(root / "RECOLA-Audio-recordings" / f"P1{number}.wav", sound)
        state = high.repeat(25)[:, None]
        ratings = state - 0.5 + (0.03 + 0.3 * state) * np.linspace(-1, 1, 6)
        for name, sign in (("arousal", 1), ("valence", -1)):
            table = root / "RECOLA-Annotation" / "emotional_behaviour" / name / f"P1{number}.csv"
            table.parent.mkdir(parents=True, exist_ok=True)
            header = "time;FM1 ;FM2 ;FM3 ;FF1 ;FF2 ;FF3 "
            np.savetxt(
                table,
                np.column_stack([times, sign * ratings]),
                "%.3f",
                ";",
                header=header,
                comments="",
            )
    return root


def write_by_ffmpeg(path, samples, rate, codec, video=False, start=0):
    """(time,) into a container that libsndfile does not know."""
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        picture = container.add_stream("mpeg4", 10, width=64, height=64) if video else None
        if codec:
            track = container.add_stream(codec, rate, layout="mono")
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
            frame.rate, frame.pts = rate, start
            container.mux([*track.encode(frame), *track.encode(None)])
        if picture:
            container.mux(
                [*picture.encode(av.VideoFrame(64, 64, "yuv420p")), *picture.encode(None)]
            )
    return path


def median_f0(speech):
    pitch = track_f0(speech)
    return np.median(pitch[pitch > 0])
