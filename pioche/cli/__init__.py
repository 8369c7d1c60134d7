"""The command line."""

import gc

gc.set_threshold(200_000)  # The commands' imports make many objects, and little garbage.
