"""Two small convolutional networks on numpy. scripts/picture/train.py makes their weights.

The finder marks the piles in a small copy of a picture. The reader goes down one pile.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pioche.engine.freecell.rules import RANKS, SUITS

WEIGHTS = Path(__file__).parents[1] / "weights/picture/networks.npz"
STRIDE = 4  # Pixels between two outputs of either network.
FINDER_CARD = 24  # The width of a card, in pixels, that the finder knows best.
READER_CARD, READER_STRIP = 72, 80  # The widths of a card and of the strip around it.
INDEX_DEPTH = 0.15  # The reader marks a card this many widths below its top edge.


class Layer(NamedTuple):
    """A convolution. Pairs are (down, across)."""

    channels: int
    kernel: tuple[int, int] = (3, 3)
    stride: tuple[int, int] = (1, 1)
    dilation: int = 1
    pools: bool = False  # Whether it then keeps only the maxima of the left and right halves.

    @property
    def padding(self) -> tuple[int, int]:
        return self.kernel[0] // 2 * self.dilation, self.kernel[1] // 2 * self.dilation


NETWORKS = {
    # For each place: the log-odds of a pile's middle, the way across to it, and its log width.
    "finder": (
        Layer(16, stride=(2, 2)),
        Layer(24, stride=(2, 2)),
        Layer(32),
        Layer(32, dilation=2),
        Layer(32, dilation=3),
        Layer(32),
        Layer(3, (1, 1)),
    ),
    # For each height: the log-odds that a card begins there, and scores of its rank and suit.
    "reader": (
        Layer(24, (5, 5), (2, 2)),
        Layer(48, stride=(2, 2)),
        Layer(48),
        Layer(64, stride=(1, 2)),
        Layer(96, pools=True),
        Layer(128, (5, 1)),
        Layer(128, (5, 1), dilation=2),
        Layer(128, (3, 1)),
        Layer(1 + RANKS + SUITS, (1, 1)),
    ),
}


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


def run(network: str, pixels: np.ndarray) -> np.ndarray:
    """A network's outputs, as (down, across, channel), for RGB pixels from 0 to 255."""
    values = pixels.astype(np.float32) / 128 - 1
    for index, layer in enumerate(NETWORKS[network]):
        if index:
            values = np.maximum(values, 0)
        (down, across), gap = layer.padding, layer.dilation
        padded = np.pad(values, ((down, down), (across, across), (0, 0)))
        windows = sliding_window_view(padded, (2 * down + 1, 2 * across + 1), axis=(0, 1))
        windows = windows[:: layer.stride[0], :: layer.stride[1], :, ::gap, ::gap]
        values = np.tensordot(windows.transpose(0, 1, 3, 4, 2), _weights()[f"{network}{index}"], 3)
        values += _weights()[f"{network}{index}_bias"]
        if layer.pools:
            halves = values.reshape(len(values), 2, -1, layer.channels)
            values = halves.max(axis=2).reshape(len(values), 1, -1)
    return values
