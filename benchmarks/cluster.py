"""Workers on a Dask cluster."""

import asyncio
import hashlib
import logging
import pickle
import pkgutil
import time
import uuid
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Any

from pioche import __version__, engine
from pioche.benchmarks.work import Compute, Numbers, Report, Rows, Work
from pioche.engine.errors import Message, PiocheError, Setting
from pioche.engine.extras import needs_extra
from pioche.engine.machine import machine_memory

SECONDS_TO_CONNECT = 5
_SECONDS_TO_ANSWER = 60.0
_SECONDS_BETWEEN_COUNTS = 2.0
_SECONDS_UNTIL_ABANDONED = 60.0
# Dask pauses a worker at 80% of its memory limit, and kills it at 95%.
_SHARE_OF_WORKER = 0.75
_WORKERS_OWN_BYTES = 350 * 2**20  # Python, Dask, numba and compiled kernels.
_LOST = "The connection to the Dask scheduler was lost."


def _digest() -> str:
    digest = hashlib.sha256()
    for layer in map(Path(engine.__file__).parent.with_name, ("engine", "solvers", "benchmarks")):
        for name in sorted(path.as_posix() for path in layer.rglob("*.py")):
            digest.update(Path(name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]


# Which Pioche this is. Every worker must have the same, or their rows could differ.
BUILD = f"{__version__} (sources {_digest()})"


def connect(address: str) -> Any:
    """A Dask client of the scheduler at `address`."""
    with needs_extra("cluster", "Running on a cluster"):
        import distributed
    try:
        scheme, location = distributed.comm.parse_address(address)
        if scheme not in ("tcp", "tls"):
            raise ValueError(f"unknown protocol {scheme}")
        distributed.comm.parse_host_port(location)
    except ValueError as error:
        message = f"{address!r} is not a scheduler's address, such as tcp://host:8786."
        raise PiocheError(message) from error
    try:
        with ThreadPoolExecutor(1) as aside:  # A notebook's own thread already runs a loop.
            greeting = asyncio.wait_for(_greet(distributed, address), SECONDS_TO_CONNECT)
            aside.submit(asyncio.run, greeting).result()
        return distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except Exception as error:  # Another kind of server can cause any error.
        cause = "" if isinstance(error, OSError) else f" ({type(error).__name__}: {error})"
        raise PiocheError(
            f"No Dask scheduler answered at {address} within {SECONDS_TO_CONNECT} seconds{cause}."
        ) from error


async def _greet(distributed: Any, address: str) -> None:
    """Dask's client would wait for ever on a port that is open but silent."""
    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=security) as peer:
        if (kind := (await peer.identity())["type"]) != "Scheduler":
            raise ValueError(f"it is a {kind}")


class Cluster:
    """Dask itself gives the chunks of a lost worker to another."""

    chunk_seconds = 0.5

    def __init__(self, work: Work, client: Any) -> None:
        self._client = client
        self._work = pickle.dumps(work)
        self._token = uuid.uuid4().hex
        self._futures: set[Any] = set()
        self._checked: set[str] = set()
        self._threads = -1
        self._next_count = 0.0

    def threads(self) -> int:
        if time.monotonic() >= self._next_count:
            counts = self._ask(self._client.nthreads, callback_timeout=_SECONDS_TO_ANSWER)
            if unchecked := set(counts) - self._checked:
                self._check_builds(unchecked)
            threads = sum(counts.values())
            if threads == 0 and self._threads != 0:
                logging.getLogger("pioche").info("The cluster has no workers; waiting for one.")
            self._threads = threads
            self._next_count = time.monotonic() + _SECONDS_BETWEEN_COUNTS
        return max(1, self._threads)

    def submit(self, numbers: Numbers, report: Report) -> None:
        def collect(future: Any) -> None:
            try:
                report(future.result())
            except BaseException as error:
                report(_failure(error))
            self._futures.discard(future)

        arguments = (BUILD, self._token, self._work, numbers)
        future = self._ask(self._client.submit, _compute_chunk, *arguments, pure=False)
        self._futures.add(future)
        future.add_done_callback(collect)

    def call(self, function: Any, *arguments: Any) -> Any:
        self.threads()
        return self._ask(self._ask(self._client.submit, function, *arguments, pure=False).result)

    def close(self) -> None:
        with suppress(Exception):  # The scheduler may be gone, and then so is the work.
            if self._client.status == "running":
                self._client.cancel(list(self._futures))
                self._client.run(
                    _finish, self._token, on_error="ignore", callback_timeout=SECONDS_TO_CONNECT
                )

    def _check_builds(self, workers: set[str]) -> None:
        """Through the standard library alone, which any version of Pioche can answer."""
        options = {"on_error": "return", "callback_timeout": _SECONDS_TO_ANSWER}
        question = pkgutil.resolve_name, f"{__name__}:BUILD"
        answers = self._ask(self._client.run, *question, workers=list(workers), **options)
        for worker, build in answers.items():
            if isinstance(build, str | ImportError | AttributeError):  # Or else it has just left.
                _require_same(BUILD, build, worker)
        self._checked |= workers

    def _ask(self, request: Any, *arguments: Any, **options: Any) -> Any:
        if self._client.status != "running":
            raise PiocheError(_LOST)
        try:
            return request(*arguments, **options)
        except Exception as error:
            raise _failure(error) from None


def _require_same(ours: str, theirs: object, worker: str) -> None:
    if theirs != ours:
        other = f"Pioche {theirs}" if isinstance(theirs, str) else "an older Pioche, or none"
        raise PiocheError(
            f"The worker {worker} has {other}, and this is {ours}. "
            "Install the same version on every machine, and restart the workers."
        )


def _failure(error: BaseException) -> PiocheError:
    if isinstance(error, PiocheError):
        return error
    if type(error).__name__ == "KilledWorker":
        settings = {name: Setting(name) for name in ("max_memory", "store")}
        return PiocheError(Message("cluster_out_of_memory", **settings))
    if isinstance(error, OSError | CancelledError):
        return PiocheError(_LOST)
    return PiocheError(f"The cluster failed ({type(error).__name__}): {error}")


@dataclass
class _Started:
    """A piece of work in a worker's process, kept from chunk to chunk."""

    work: Work
    compute: Compute
    stop: Event = field(default_factory=Event)
    last_used: float = 0.0
    chunks: int = 0  # Being computed just now.


_started: dict[str, _Started] = {}
_starting = Lock()


def _compute_chunk(build: str, token: str, work: bytes, numbers: Numbers) -> tuple[Rows, float]:
    from distributed import get_worker

    worker = get_worker()
    _require_same(build, BUILD, worker.address)  # It may have just joined.
    with _starting:
        # A client that was killed never asks for its workspaces to be freed.
        for other, idle in list(_started.items()):
            abandoned = time.monotonic() - idle.last_used > _SECONDS_UNTIL_ABANDONED
            if abandoned and other != token and not idle.chunks:
                _finish(other)
        if (started := _started.get(token)) is None:
            loaded = pickle.loads(work)
            limit = worker.memory_manager.memory_limit
            room = int(_SHARE_OF_WORKER * limit) - _WORKERS_OWN_BYTES if limit else machine_memory()
            loaded = loaded.within(room)
            started = _Started(loaded, loaded.start(worker.state.nthreads))
            _started[token] = started
        started.chunks += 1
    began = time.monotonic()
    try:
        # Dask's arrays may be misaligned, and kernels refuse those.
        return started.compute(numbers.copy(), started.stop), time.monotonic() - began
    finally:
        with _starting:
            started.chunks -= 1
            started.last_used = time.monotonic()


def _finish(token: str) -> None:
    if started := _started.pop(token, None):
        started.stop.set()
        started.work.finish(started.compute)
