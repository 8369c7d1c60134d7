"""Train the networks that read screenshots, on pictures drawn as it goes.

    python -m scripts.picture.train finder SHARE
    python -m scripts.picture.train reader SHARE

SHARE is /usr/share, or that folder of the packages in packages.txt unpacked with `dpkg -x`.
PySolFC's are in Debian 13, and the rest in Debian 12. The two runs take half an hour on one core
that has bfloat16 instructions. The shipped finder was trained in float32, at `--rate 0.02`, and
saw each picture twice.

It needs torch, fonttools and PySide6, and Debian's librsvg2-bin.
"""

import math
import random
import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from pioche.engine.freecell.rules import RANKS, SUITS
from pioche.solvers.freecell.picture.network import (
    FINDER_CARD,
    INDEX_DEPTH,
    NETWORKS,
    READER_CARD,
    READER_STRIP,
    STRIDE,
    WEIGHTS,
)
from scripts.picture.drawing import Art, log_uniform, table, worn

STEPS = {"finder": 1500, "reader": 24_000}
BATCH, REPEATS = 16, 4
SIDE, STRIP_HEIGHT = 112, 176  # Of the finder's pictures, and of the reader's.
UNKNOWN = -1  # A target that costs nothing.

Examples = Iterator[tuple[np.ndarray, np.ndarray]]


def finder_examples(art: Art, rng: random.Random) -> Examples:
    """Cards far from the right size count as none, so that a picture matches at one scale."""
    while True:
        width = log_uniform(rng, *rng.choices([(12, 42), (58, 120), (6, 8)], [20, 3, 1])[0])
        zoom = 1 if width > 42 else rng.choice([2, 2, 3] if width < 25 else [1.5, 2])
        drawn, side = round(width * zoom), round(SIDE * zoom)
        image, piles = table(art, rng, drawn, (side, side), kinds=6)
        image = worn(image, rng).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        y, x = (np.mgrid[:SIDE:STRIDE, :SIDE:STRIDE] + 0.5) * zoom
        target = np.zeros((3, *x.shape), np.float32)
        for pile in piles if 12 <= width <= 42 else []:
            across = (pile.middle - x) / drawn
            inside = (y > pile.tops[0] + 0.1 * drawn) & (y < pile.bottom - 0.25 * drawn)
            inside &= abs(across) < 0.3
            target[0, inside] = 1
            target[1, inside] = across[inside]
            target[2, inside] = math.log(drawn / zoom / FINDER_CARD)
        yield np.asarray(image), target


def repeated(examples: Examples, rng: random.Random) -> Examples:
    """Each comes again now and then, as drawing it takes longer than learning from it."""
    kept = []
    for example in examples:
        kept += [example] * REPEATS
        while len(kept) > 2000 * REPEATS:
            at = rng.randrange(len(kept))
            kept[at], kept[-1] = kept[-1], kept[at]
            yield kept.pop()


def finder_loss(output: Tensor, target: Tensor) -> tuple[Tensor, ...]:
    inside = target[:, :1]
    presence = functional.binary_cross_entropy_with_logits(output[:, :1], inside)
    errors = (abs(output - target) * inside).sum((0, 2, 3)) / inside.sum().clamp(min=1)
    return presence, 2 * errors[1], 2 * errors[2]


def reader_examples(art: Art, rng: random.Random) -> Examples:
    """Strips down a pile, placed and scaled about as wrongly as the finder does."""
    rows = np.arange(STRIP_HEIGHT // STRIDE)
    while True:
        width = round(log_uniform(rng, 48, 130))
        size = round(width * rng.choice([1.5, 2.6])), round(width * 2.9)
        image, piles = table(art, rng, width, size)
        image = worn(image, rng)
        for middle in sorted({pile.middle for pile in piles}):
            scale = width / READER_CARD * rng.uniform(0.92, 1.08)
            half = READER_STRIP / 2 * scale * rng.uniform(0.96, 1.04)
            x = min(max(middle + rng.gauss(0, 0.025) * width, half), image.width - half)
            box = x - half, 0, x + half, STRIP_HEIGHT * scale
            strip = image.resize((READER_STRIP, STRIP_HEIGHT), Image.Resampling.BILINEAR, box)
            presence, cards = np.zeros(len(rows)), np.full(len(rows), UNKNOWN)
            for pile in (pile for pile in piles if pile.middle == middle):
                for top, card in zip(pile.tops, pile.cards, strict=True):
                    row = ((top + INDEX_DEPTH * width) / scale - 0.5) / STRIDE
                    is_whole = top >= 0 and row < len(rows) - 4
                    near = abs(rows - row) <= 1.1
                    presence[near], cards[near] = UNKNOWN, card if is_whole else UNKNOWN
                    presence[abs(rows - row) <= 0.6] = 1 if is_whole else UNKNOWN
            yield np.asarray(strip), np.stack([presence, cards]).astype(np.int64)


def reader_loss(output: Tensor, target: Tensor) -> tuple[Tensor, ...]:
    output, presence, cards = output[..., 0].transpose(1, 2), target[:, 0], target[:, 1]
    known, named = presence != UNKNOWN, cards != UNKNOWN
    ranks, suits = output[named][:, 1:].split([RANKS, SUITS], dim=1)
    return (
        4
        * functional.binary_cross_entropy_with_logits(output[known][:, 0], presence[known].float()),
        functional.cross_entropy(ranks, cards[named] // SUITS, label_smoothing=0.003),
        functional.cross_entropy(suits, cards[named] % SUITS, label_smoothing=0.003),
    )


class Network(nn.Module):
    """What `network.run` computes, with batch normalisation, which `weights` folds in."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.convolutions, self.norms, inputs = name, nn.ModuleList(), nn.ModuleList(), 3
        for layer in NETWORKS[name]:
            is_last = layer is NETWORKS[name][-1]
            shape = layer.kernel, layer.stride, layer.padding, layer.dilation
            self.convolutions.append(nn.Conv2d(inputs, layer.channels, *shape, bias=is_last))
            self.norms.append(nn.Identity() if is_last else nn.BatchNorm2d(layer.channels))
            inputs = layer.channels * (2 if layer.pools else 1)

    def forward(self, pixels: Tensor) -> Tensor:
        values = pixels.permute(0, 3, 1, 2).float() / 128 - 1
        for index, layer in enumerate(NETWORKS[self.name]):
            values = self.norms[index](
                self.convolutions[index](values.relu_() if index else values)
            )
            if layer.pools:
                halves = functional.max_pool2d(values, (1, values.shape[3] // 2))
                values = torch.cat([halves[..., :1], halves[..., 1:]], dim=1)
        return values

    def weights(self) -> dict[str, np.ndarray]:
        found = {}
        for index, (layer, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            if isinstance(norm, nn.BatchNorm2d):
                layer = nn.utils.fuse_conv_bn_eval(layer.eval(), norm.eval())
            found[f"{self.name}{index}"] = layer.weight.permute(2, 3, 1, 0)
            found[f"{self.name}{index}_bias"] = layer.bias
        return {name: value.detach().contiguous().half().numpy() for name, value in found.items()}


def orthogonal(gradient: Tensor) -> Tensor:
    """The step of the Muon optimiser (Keller Jordan, 2024), which needs far fewer than Adam."""
    matrix = (gradient.flatten(1) / (gradient.norm() + 1e-7)).bfloat16()
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * square + 2.0315 * square @ square) @ matrix
    return matrix.view(gradient.shape)


def train(network: Network, examples: Examples, steps: int, rate: float) -> None:
    loss_of = finder_loss if network.name == "finder" else reader_loss
    inner = {layer.weight: torch.zeros_like(layer.weight) for layer in network.convolutions[1:-1]}
    adam = torch.optim.Adam([each for each in network.parameters() if each not in inner])
    recent = []
    for step in range(steps):
        pace = rate * min((step + 1) / 50, 1, 2 * (1 - step / steps))
        pixels, targets = zip(*(next(examples) for _ in range(BATCH)), strict=True)
        with torch.autocast("cpu", torch.bfloat16):
            output = network(torch.tensor(np.stack(pixels)))
        losses = loss_of(output.float(), torch.tensor(np.stack(targets)))
        network.zero_grad()
        torch.stack(losses).sum().backward()
        adam.param_groups[0]["lr"] = pace / 5
        adam.step()
        with torch.no_grad():
            for weight, momentum in inner.items():
                momentum.lerp_(weight.grad, 0.08)
                weight.mul_(1 - 0.03 * pace).sub_(
                    orthogonal(weight.grad.lerp(momentum, 0.92)), alpha=pace
                )
        recent.append([loss.item() for loss in losses])
        if step % 100 == 99:
            print(step + 1, np.mean(recent[-100:], 0).round(4), f"{time.process_time():.0f} s")


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(NETWORKS)))
@click.argument("share", type=click.Path(exists=True, path_type=Path))
@click.option("--cache", type=Path, default="build/decks", help="Where to keep the card sets.")
@click.option("--steps", type=int)
@click.option("--seed", default=1)
@click.option("--rate", default=0.012)
def main(name: str, share: Path, cache: Path, steps: int | None, seed: int, rate: float) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    network = Network(name).to(memory_format=torch.channels_last)
    examples = finder_examples if name == "finder" else reader_examples
    rng = random.Random(seed)
    train(network, repeated(examples(Art(share, cache), rng), rng), steps or STEPS[name], rate)
    others = dict(np.load(WEIGHTS)) if WEIGHTS.exists() else {}
    np.savez_compressed(WEIGHTS, **others | network.weights())


if __name__ == "__main__":
    main()
