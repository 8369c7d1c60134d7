"""A FreeCell solver and a research toolkit for Mathable Djardin.

The public API is `pioche.freecell`, `pioche.djardin`, `pioche.rl` and `pioche.openspiel`.
"""

import os

# Without symbolic links (Windows, the sdist), engine/ and its neighbours are beside this folder.
if not os.path.isdir(os.path.join(__path__[0], "engine")):
    __path__.append(os.path.dirname(__path__[0]))

from pioche.engine.errors import PiocheError

__all__ = ["PiocheError", "__version__"]
__version__ = "1.0.0"
