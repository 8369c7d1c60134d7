"""The pages' codes and the catalogue agree."""

import re
from pathlib import Path

from pioche import web
from pioche.engine.errors import catalogue

FOLDER = Path(web.__file__).parent
PAGES = "\n".join(
    path.read_text(encoding="utf-8")
    for path in FOLDER.rglob("*")
    if path.suffix in (".js", ".html")
)
USED = set(re.findall(r'"((?:app|dj)_[\w-]+)"', PAGES))
FAMILIES = tuple(re.findall(r"`((?:app|dj)_\w+)\$\{", PAGES))  # As in `app_game_${name}`.


def test_the_catalogue_has_every_code_that_the_pages_use():
    others = set(re.findall(r'(?:\bt\(|data-text=|data-label=)"([\w-]+)"', PAGES))
    assert len(USED) > 100 and (USED | others) - set(catalogue()) == set()
    for family in FAMILIES:
        assert any(code.startswith(family) for code in catalogue()), family
