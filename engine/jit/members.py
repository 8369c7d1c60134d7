"""`for kind in members(kinds)`: a loop over the bits of a word, inside kernels and out."""

from collections.abc import Iterator


def members(word: int) -> Iterator[int]:
    """The indices of the set bits, lowest first."""
    return (index for index in range(64) if (word >> index) & 1)
