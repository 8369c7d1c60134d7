"""The application: its routes, its files, and how failures become responses."""

import mimetypes
from pathlib import Path
from typing import Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles

from pioche import pages
from pioche.engine.djardin.rules import MATHABLE
from pioche.engine.djardin.table import tile_faces
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.notation.drawing import ENGLISH_RANKS, card_faces
from pioche.web import djardin, freecell
from pioche.web.errors import error_document
from pioche.web.guard import Guard
from pioche.web.requests import language_of
from pioche.web.saves import NoSuchSave, Saves
from pioche.web.searches import Searches

_RANKS = {"en": ENGLISH_RANKS, "fr": (*ENGLISH_RANKS[:-3], "V", "D", "R")}


def new_app(saves: Saves) -> Guard:
    app = FastAPI(openapi_url=None)
    app.state.saves, app.state.searches = saves, Searches()
    app.include_router(freecell.router, prefix="/api/freecell")
    app.include_router(djardin.router, prefix="/api/djardin")

    @app.get("/faces-{language}.svg")
    def faces(language: Literal["en", "fr"]) -> Response:
        definitions = card_faces(_RANKS[language]) + tile_faces(MATHABLE)
        picture = f'<svg xmlns="http://www.w3.org/2000/svg">{definitions}</svg>'
        return Response(picture, media_type="image/svg+xml")

    @app.get("/theme.css")
    def theme() -> Response:
        return FileResponse(Path(pages.__file__).with_name("theme.css"))

    @app.exception_handler(PiocheError)
    def refuse(request: Request, error: PiocheError) -> Response:
        status = 404 if isinstance(error, NoSuchSave) else 400
        return JSONResponse(error_document(error, language_of(request)), status)

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        return refuse(request, PiocheError(f"Bad request: {field!a:.80}: {first['msg']}."))

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain.
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return Guard(app)
