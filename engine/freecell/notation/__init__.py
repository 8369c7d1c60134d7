"""Boards and moves as text and pictures. The readers load slowly, so their limits are here."""

LAYOUTS = ("columns", "rows")  # What a line of a board is.
BOARD_LIMIT = 64 * 2**10
MOVES_LIMIT = 4 * 2**20
