import librosa
import numpy as np
import torch

from emoconv.dsp.mel import Mel, log_mel
from tests.helpers import voice


def test_it_matches_librosa():
    speech = voice()
    mel = librosa.feature.melspectrogram(
        y=speech, sr=16_000, n_fft=1024, hop_length=256, n_mels=80, power=1, pad_mode="reflect"
    )
    ours = log_mel(torch.from_numpy(speech)[None], Mel())[0]
    np.testing.assert_allclose(ours.T, np.log(mel.clip(1e-5)), atol=0.01)


def test_silence_has_a_finite_gradient():
    speech = torch.zeros(1, 3200, requires_grad=True)
    log_mel(speech, Mel()).sum().backward()
    assert speech.grad.isfinite().all()
