import torch
from hypothesis import given
from hypothesis import strategies as st

from emoconv.dsp.stft import samples_of, spectra_of


@given(st.integers(300, 5000), st.sampled_from([32, 45, 128]), st.integers(0, 99))
def test_a_filter_gives_what_torchs_transforms_give(length, hop, seed):
    random, window = torch.Generator().manual_seed(seed), torch.hann_window(4 * hop)
    samples = torch.randn(2, length, generator=random)
    gains = torch.rand(length // hop + 1, 2 * hop + 1, generator=random)
    theirs = torch.stft(
        samples, 4 * hop, hop, window=window, pad_mode="constant", return_complex=True
    )
    theirs = torch.istft(theirs * gains.T, 4 * hop, hop, window=window, length=length)
    ours = samples_of(spectra_of(samples, hop) * gains, length)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
