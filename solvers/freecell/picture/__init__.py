"""Reading a position from a screenshot of any FreeCell program."""
