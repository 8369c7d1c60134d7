"""Python for the browser: Pyodide from npm and numpy from PyPI, less what the app cannot need.

Modules travel as bytecode, which a phone would take seconds to compile. Only Pyodide's own Python
can make it, so that runs under Node.
"""

import gzip
import hashlib
import importlib.util
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from pioche.engine.errors import PiocheError
from pioche.engine.jit import cache

Files = dict[str, bytes]  # By path.

PACKAGES = "/lib/python3.14/site-packages"

_PYODIDE = "pyodide@314.0.8"
_PYODIDE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
_NUMPY = "numpy==2.6.0rc1"  # The first that PyPI has for Pyodide.
_NUMPY_SHA256 = "e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8"
_NUMPY_WHEEL = "--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"

_UNUSED_IN_PYTHON = re.compile(
    r"(_pyrepl|_pydatetime|_pyio|argparse|bdb|configparser|dbm|doctest|email|ftplib|html/parser"
    r"|http|imaplib|mailbox|multiprocessing|optparse|pdb|pickletools|plistlib|poplib|pydoc|smtplib"
    r"|sqlite3|tarfile|unittest|wsgiref|xml|xmlrpc|encodings/(?!__|alias|ascii|cp437|latin|utf).*)\b"
)
_UNUSED_IN_NUMPY = re.compile(
    r"/(tests|_examples|_pyinstaller|f2py|fft|polynomial|testing)/|_tests\.|conftest"
)
_NOTICE = f"""This site includes {_PYODIDE}, unchanged, under the Mozilla Public License 2.0
(source: https://github.com/pyodide/pyodide). That holds Python, under the PSF License
(https://docs.python.org/3/license.html). It also includes {_NUMPY}, whose licences follow.
"""
_COMPILE = """
import { loadPyodide } from "./pyodide.mjs";
const python = await loadPyodide();
python.mountNodeFS("/files", "files");
python.runPython(`
import compileall, py_compile
mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
options = dict(legacy=True, optimize=${process.argv[2]}, invalidation_mode=mode, stripdir="/files")
assert compileall.compile_dir("/files", quiet=1, **options)
`);
"""


def linker() -> str:
    """The path of wasm-ld, if every tool is here."""
    found, advice = shutil.which("wasm-ld"), []
    if not found:
        advice += ["LLVM's wasm-ld: `apt install lld`, or `brew install lld`"]
    if not (shutil.which("npm") and shutil.which("node")):
        advice += ["Node 18 or later, with npm: `apt install npm`, or `brew install node`"]
    if not importlib.util.find_spec("pip"):
        advice += [f"pip: `{sys.executable} -m ensurepip`"]
    if advice or not found:
        raise PiocheError("\n  ".join(["Building the site needs:", *advice]))
    return found


def runtime() -> Files:
    """The site's files that are not Pioche's."""
    return _cached("runtime", {}, _made_runtime)


def archive(files: Files) -> bytes:
    """What static/worker.js unpacks: a line of paths and sizes, then the contents, in gzip."""
    return gzip.compress(_packed(files), 6, mtime=0)


def compiled(files: Files, optimize: int = 0) -> Files:
    """The files, with bytecode in place of source."""

    def make() -> Files:
        tools = _pyodide() | {"compile.mjs": _COMPILE.encode()}
        tools["node_modules/ws/index.js"] = b""  # Pyodide imports it, for sockets that we lack.
        with tempfile.TemporaryDirectory() as folder:
            for path, content in (tools | {f"files/{at}": files[at] for at in files}).items():
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(content)
            _run(folder, "node", "compile.mjs", str(optimize))
            paths = (re.sub(r"\.py$", ".pyc", path) for path in files)
            return {path: Path(folder, f"files/{path}").read_bytes() for path in paths}

    return _cached(f"bytecode{optimize}", files, make)


def _made_runtime() -> Files:
    pyodide = _pyodide()
    options = "--no-deps", "--only-binary", ":all:", *_NUMPY_WHEEL
    wheel = _unzipped(
        _download(_NUMPY_SHA256, sys.executable, "-m", "pip", "download", *options, _NUMPY)
    )
    library = _unzipped(pyodide["python_stdlib.zip"])
    sources = {path: library[path] for path in library if not _UNUSED_IN_PYTHON.match(path)}
    for path, content in wheel.items():
        if path.endswith((".py", ".so")) and not _UNUSED_IN_NUMPY.search(path):
            sources[f"{PACKAGES}/{path}"] = content
    files, zipped = compiled(sources, optimize=2), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as standard:
        for path in [path for path in files if not path.startswith(PACKAGES)]:
            standard.writestr(zipfile.ZipInfo(path), files.pop(path))
    python = {"wasm": pyodide["pyodide.asm.wasm"], "library": zipped.getvalue()}
    licences = [wheel[path] for path in sorted(wheel) if "/licenses/" in path]
    return {  # Some hosts know no media type for .mjs, and some unpack a .gz.
        "pyodide.js": pyodide["pyodide.mjs"],
        "pyodide.asm.js": pyodide["pyodide.asm.mjs"],
        "python.bin": archive(python),
        "numpy.bin": archive(files),
        "licences.txt": b"\n\n".join([_NOTICE.encode(), *licences]),
    }


def _pyodide() -> Files:
    def fetch() -> Files:
        packed = _download(_PYODIDE_SHA256, "npm", "pack", _PYODIDE)
        with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
            members = ((Path(each.name).name, tar.extractfile(each)) for each in tar)
            return {name: file.read() for name, file in members if file}

    return _cached("pyodide", {}, fetch)


def _download(sha256: str, *command: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        _run(folder, *command)
        content = next(Path(folder).iterdir()).read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise PiocheError(f"The download of {command[-1]} has the wrong checksum.")
    return content


def _run(folder: str, program: str, *arguments: str) -> None:
    command = [shutil.which(program) or program, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = [line[:200] for line in (done.stdout + done.stderr).splitlines() if line.strip()]
        raise PiocheError("\n  ".join([f"`{program} {' '.join(arguments)}` failed:", *said[-8:]]))


def _unzipped(content: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return {path: zipped.read(path) for path in zipped.namelist() if path[-1] != "/"}


def _packed(files: Files) -> bytes:
    sizes = json.dumps({path: len(content) for path, content in files.items()})
    return b"".join([sizes.encode(), b"\n", *files.values()])


def _cached(name: str, inputs: Files, make: Callable[[], Files]) -> Files:
    """Kept beside the kernels, by the inputs and by this file, which holds the versions."""
    name, key = f"site.{name}-0", hashlib.sha256(Path(__file__).read_bytes() + _packed(inputs))
    if stored := cache.read(name, key.hexdigest()):
        contents = io.BytesIO(stored)
        return {path: contents.read(size) for path, size in json.loads(contents.readline()).items()}
    files = make()
    cache.write(name, key.hexdigest(), _packed(files))
    return files
