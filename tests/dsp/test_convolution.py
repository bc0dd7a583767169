import torch
from hypothesis import given
from hypothesis import strategies as st

from emoconv.dsp.convolution import convolve


@given(
    st.integers(1, 9),
    st.sampled_from([1, 3, 9]),
    st.integers(1, 2),
    st.integers(1, 4),
    st.booleans(),
)
def test_it_is_torchs_convolution(length, kernel, stride, dilation, held):
    torch.manual_seed(0)
    mode, padding = ("replicate", "replicate") if held else ("zeros", "constant")
    layer = torch.nn.Conv1d(
        3, 4, kernel, stride, dilation * (kernel // 2), dilation, padding_mode=mode
    )
    frames = torch.randn(2, length, 3)
    ours = convolve(frames, layer.weight, layer.bias, stride, dilation, padding)
    torch.testing.assert_close(ours, layer(frames.mT).mT)
