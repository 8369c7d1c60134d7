"""Programs that time or study Pioche. Run them from a clone: `python -m scripts.NAME`."""
