"""`pioche site`: the app's page, its Python and its kernels, as a folder of static files.

All but four files lie in a folder that is named by their digest, so no cache can mix two versions.
"""

import ast
import hashlib
import importlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import pioche
from pioche.engine.errors import PiocheError
from pioche.engine.jit import webassembly
from pioche.engine.jit.kernel import KERNELS
from pioche.web.routes import made_files
from pioche.web.site import engine
from pioche.web.site.runtime import PACKAGES, Files, archive, compiled, linker, runtime

_HERE = Path(__file__).parent
_LISTING = "pioche-site.json"  # The files that are ours to replace.
_DATA = "messages/*", "weights/**/*"  # Beside a package's modules.
_LATE = "weights/picture"  # These are fetched only when they are first read.
_HEAD = """<meta http-equiv="Content-Security-Policy" content="default-src 'self'">
<link rel="manifest" href="manifest.json">
<link rel="apple-touch-icon" href="{folder}/icon.png">
"""


def build(folder: Path, say: Callable[[str], object]) -> None:
    earlier, wasm_ld = _earlier_site(folder), linker()
    say("Building the site. The first time takes a few minutes.")
    files = with_entrances(app_files(wasm_ld))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The listing comes first, so that a build that was interrupted can be run again.
        (folder / _LISTING).write_text(json.dumps(sorted({*earlier, *files})))
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        for path in earlier - files.keys():
            (folder / path).unlink()
            for parent in Path(path).parents[:-1]:
                with suppress(OSError):  # It is not empty yet.
                    (folder / parent).rmdir()
        (folder / _LISTING).write_text(json.dumps(sorted(files)))
    except OSError as error:
        raise PiocheError(f"Cannot write the site in {folder}: {error.strerror}.") from None


def app_files(wasm_ld: str) -> Files:
    app = _contents(_HERE.parent / "static") | _contents(_HERE / "static") | runtime()
    own = _package(wasm_ld)
    late = {path: own.pop(path) for path in [*own] if _LATE in path}
    app |= {name: text.encode() for name, text in made_files().items()}
    app["pioche.bin"] = archive(own)
    sizes = {name: len(content) for name, content in app.items() if name.endswith(".bin")}
    app["archives.json"] = json.dumps(sizes).encode()
    return app | {f"late{path}": content for path, content in late.items()}


def with_entrances(app: Files) -> Files:
    """The app in its folder, and then the files whose addresses never change."""
    folder = f"app-{hashlib.sha256(repr(sorted(app.items())).encode()).hexdigest()[:12]}"
    app = dict(app)
    page, script, manifest = (
        app.pop(name).decode() for name in ("index.html", "service-worker.js", "manifest.json")
    )
    page = re.sub(r'\b(href|src)="(?!#)', rf'\1="{folder}/', page)
    kept = [f"{folder}/{path}" for path in app if not path.startswith(("late/", "licences"))]
    version = json.dumps({"folder": folder, "files": [*kept, "pioche.js", "manifest.json"]})
    entrances = {
        "pioche.js": f'export * from "./{folder}/solver.js";\n',
        "manifest.json": manifest.replace("{folder}", folder),
        "index.html": page.replace("<title>", _HEAD.format(folder=folder) + "<title>", 1),
        "service-worker.js": re.sub("(const VERSION =).*", rf"\1 {version};", script),
    }
    inner = {f"{folder}/{path}": content for path, content in app.items()}
    return inner | {name: text.encode() for name, text in entrances.items()}


def _earlier_site(folder: Path) -> set[str]:
    if folder.exists() and not folder.is_dir():
        raise PiocheError(f"{folder} is not a folder.")
    listed = []
    with suppress(OSError, ValueError):
        listed = json.loads((folder / _LISTING).read_bytes())
    found = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    if others := found.difference(
        [*listed, _LISTING] if isinstance(listed, list) and listed else ()
    ):
        raise PiocheError(
            f"{folder} holds {min(others)}, which is no part of an earlier site. "
            "Choose a new or an empty folder."
        )
    return found - {_LISTING}


def _contents(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _package(wasm_ld: str) -> Files:
    """The modules that the engine can reach, with their data and their kernels."""
    modules, files = _reached(engine.__name__), {}
    for name, source in sorted(modules.items()):
        if b"@kernel" in source.read_bytes():
            importlib.import_module(name)  # That declares them.
        is_package = source.stem == "__init__"
        place = "/".join([PACKAGES, *name.split(".")[: None if is_package else -1]])
        data = [path for pattern in _DATA * is_package for path in source.parent.glob(pattern)]
        for path in source, *sorted(filter(Path.is_file, data)):
            files[f"{place}/{path.relative_to(source.parent).as_posix()}"] = path.read_bytes()
    kernels = [each for each in KERNELS if each.__module__ in modules]
    library = webassembly.library(kernels, wasm_ld)
    files = compiled(files)
    return files | {f"{PACKAGES}/pioche/engine/jit/{path.name}": library[path] for path in library}


def _reached(start: str) -> dict[str, Path]:
    """The sources of a module and of all of ours that it imports, however late."""
    sources, wanted = {}, [start]
    while wanted:
        if (name := wanted.pop()) not in sources and (source := _source(name)):
            sources[name] = source
            wanted += [name.rpartition(".")[0], *_imported(ast.parse(source.read_bytes()))]
    return sources


def _source(module: str) -> Path | None:
    top, *inner = module.split(".")
    for root in pioche.__path__ if top == pioche.__name__ else ():
        for path in Path(root, *inner, "__init__.py"), Path(root, *inner).with_suffix(".py"):
            if path.is_file() and path.name in {each.name for each in path.parent.iterdir()}:
                return path  # Listed under this very name: some file systems ignore case.
    return None


def _imported(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (each.name for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{each.name}" for each in node.names)
        yield node.module or ""
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imported(child)
