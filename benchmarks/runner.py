"""Runs numbered work in chunks, on threads or a cluster, and gives the rows back in order."""

import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.store import Part, Store
from pioche.benchmarks.work import Numbers, Report, Rows, Work, Workers
from pioche.engine.arguments import is_whole
from pioche.engine.errors import PiocheError
from pioche.engine.machine import available_cores, machine_memory, start_thread
from pioche.engine.text import printable, shown

Inputs = Callable[[Numbers], NDArray[Any]]

MAX_JOBS = 1024
BLOCK = 8192  # Numbers made or looked up at a time, and so the largest chunk.
_CHUNKS_PER_THREAD = 3  # Enough that no thread waits while the store commits.
# How far the other threads may run ahead of a slow chunk. These bound the memory.
_ROWS_AHEAD, _CHUNKS_AHEAD = 1_000_000, 2_000
_POLL_SECONDS = 0.2
_SECONDS_TO_STOP = 2.0
_NO_BAR = nullcontext(lambda rows: None)


def blocks(numbers: range) -> Iterator[Numbers]:
    for first in range(numbers.start, numbers.stop, BLOCK):
        yield np.arange(first, min(first + BLOCK, numbers.stop), dtype=np.int64)


class Runner:
    """A context manager that holds the store and the cluster for one or more runs.

    `jobs` is the number of threads, by default one a core; a cluster has its own. A store
    made by another `kind` of run, or with other `settings` (JSON values), is refused;
    the caller itself compares those that are `checked_later`.
    """

    def __init__(
        self,
        kind: str,
        settings: Mapping[str, Any],
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        store: str | Path | None = None,
        progress: bool = False,
        checked_later: Collection[str] = (),
    ) -> None:
        if jobs is not None and not is_whole(jobs, 1, MAX_JOBS):
            raise PiocheError(f"The jobs must be from 1 to {MAX_JOBS}, not {shown(jobs)}.")
        self._jobs = int(jobs or available_cores())
        self._progress = progress
        self._cluster: Callable[[Work], Any] | None = None
        self.store: Store | None = None
        with ExitStack() as opened:
            if scheduler is not None:
                from pioche.benchmarks.cluster import Cluster, connect  # asyncio is slow to load.

                client = opened.enter_context(closing(connect(scheduler)))
                self._cluster = lambda work: Cluster(work, client)
            if store is not None:
                self.store = opened.enter_context(
                    closing(Store(store, kind, settings, checked_later))
                )
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function where the work would run: here, or on one of the cluster's workers."""
        if self._cluster is None:
            return function(*arguments)
        with closing(self._cluster(Work())) as cluster:
            return cluster.call(function, *arguments)

    def run(
        self,
        work: Work,
        numbers: Iterable[Numbers],
        *,
        total: int,
        part: str = "",
        inputs: Inputs | None = None,
    ) -> Generator[tuple[Numbers, Rows], None, None]:
        """Yield (numbers, rows) in the order of `numbers`, which come in blocks (see `blocks`).

        Where one yield ends and the next begins depends on timing. To stop early, leave the
        loop. `part` names this run in the store and on the progress bar. `inputs` turns a
        chunk's numbers into what is computed, for work that needs more than numbers.
        """
        rows = self._run(work, numbers, total, part, inputs or (lambda numbers: numbers))
        self._opened.callback(rows.close)
        return rows

    def _run(
        self, work: Work, numbers: Iterable[Numbers], total: int, name: str, inputs: Inputs
    ) -> Generator[tuple[Numbers, Rows], None, None]:
        with ExitStack() as opened:
            if self._cluster is None:
                work = work.within(machine_memory())
            part = Part(self.store, name, work) if self.store else None
            threads = max(1, min(self._jobs, total))
            workers = self._cluster(work) if self._cluster else Threads(work, threads)
            bar = _progress_bar(name, total, work.unit) if self._progress else _NO_BAR
            run = _Run(work, workers, part, opened.enter_context(bar), inputs)
            yield from opened.enter_context(closing(run)).rows(numbers)


class Threads:
    """Workers in this process. Kernels release the GIL, so they run side by side."""

    chunk_seconds = 0.05

    def __init__(self, work: Work, count: int) -> None:
        self._work, self._compute = work, work.start(count)
        self._stop = Event()
        self._chunks: SimpleQueue[tuple[Numbers, Report] | None] = SimpleQueue()
        self._threads: list[Thread] = []
        try:
            for _ in range(count):
                self._threads.append(start_thread(self._serve))
        except BaseException:
            self.close()
            raise

    def threads(self) -> int:
        return len(self._threads)

    def submit(self, numbers: Numbers, report: Report) -> None:
        self._chunks.put((numbers, report))

    def close(self) -> None:
        self._stop.set()
        for _ in self._threads:
            self._chunks.put(None)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._work.finish(self._compute)

    def _serve(self) -> None:
        while (chunk := self._chunks.get()) and not self._stop.is_set():
            numbers, report = chunk
            began = time.perf_counter()
            try:
                report((self._compute(numbers, self._stop), time.perf_counter() - began))
            except BaseException as error:  # The runner raises it in the caller's thread.
                report(error)


@contextmanager
def _progress_bar(name: str, total: int, unit: str) -> Iterator[Any]:
    from tqdm import tqdm

    def clear_bar(notice: logging.LogRecord) -> bool:
        bar.clear()
        return True

    logger = logging.getLogger("pioche")
    with tqdm(desc=printable(name), total=total, unit=unit, leave=False, smoothing=0.02) as bar:
        logger.addFilter(clear_bar)
        try:
            yield bar.update
        finally:
            logger.removeFilter(clear_bar)


@dataclass
class _Chunk:
    numbers: Numbers
    rows: Rows
    missing: NDArray[np.intp]  # The places of the rows that are still to be computed.


class _Run:
    def __init__(
        self, work: Work, workers: Workers, part: Part | None, advance: Any, inputs: Inputs
    ) -> None:
        self._inputs = inputs
        self._work, self._workers, self._part, self._advance = work, workers, part, advance
        self._reports: SimpleQueue[tuple[_Chunk, Any]] = SimpleQueue()
        self._waiting: deque[_Chunk] = deque()  # In order, from the first not yet yielded.
        self._rows_waiting = self._running = 0
        self._chunk_size = 1
        self._recent_rows = self._recent_seconds = 0.0

    def rows(self, numbers: Iterable[Numbers]) -> Iterator[tuple[Numbers, Rows]]:
        chunks = self._chunks(numbers)
        while True:
            while self._has_room() and (chunk := next(chunks, None)):
                self._submit(chunk)
            if not self._waiting:
                return
            if len(self._waiting[0].missing):
                with suppress(Empty):
                    self._receive(*self._reports.get(timeout=_POLL_SECONDS))
            while self._waiting and not len(self._waiting[0].missing):
                chunk = self._waiting.popleft()
                self._rows_waiting -= len(chunk.rows)
                yield chunk.numbers, chunk.rows
            if self._part:
                self._part.save_if_due()

    def close(self) -> None:
        """Stop the workers, and store whatever they finished."""
        self._workers.close()
        if self._part:
            while not self._reports.empty():
                chunk, report = self._reports.get()
                if not isinstance(report, BaseException):
                    self._keep(chunk, report[0])
            self._part.save()

    def _has_room(self) -> bool:
        if self._waiting and not len(self._waiting[0].missing):
            return False  # Stored rows go out at once, so that resuming needs no more memory.
        threads = self._workers.threads()
        return (
            self._running < _CHUNKS_PER_THREAD * threads
            and self._rows_waiting < _ROWS_AHEAD + BLOCK * threads
            and len(self._waiting) < _CHUNKS_AHEAD + _CHUNKS_PER_THREAD * threads
        )

    def _chunks(self, numbers: Iterable[Numbers]) -> Iterator[_Chunk]:
        """Cut the blocks so that each chunk has about the same time of work left in it."""
        for block in numbers:
            rows = np.zeros(len(block), self._work.row)
            wanted = np.ones(len(block), np.bool_)
            if self._part:
                places, stored = self._part.load(block)
                rows[places] = stored
                wanted[places] = self._work.worth_retrying(stored)
            missing, first = np.flatnonzero(wanted), 0
            while first < len(block):
                taken, missing = missing[: self._chunk_size], missing[self._chunk_size :]
                end = missing[0] if len(missing) else len(block)
                yield _Chunk(block[first:end], rows[first:end], taken - first)
                first = end

    def _submit(self, chunk: _Chunk) -> None:
        self._waiting.append(chunk)
        self._rows_waiting += len(chunk.rows)
        self._advance(len(chunk.rows) - len(chunk.missing))
        if len(chunk.missing):
            self._running += 1
            inputs = self._inputs(chunk.numbers[chunk.missing])
            self._workers.submit(inputs, lambda report: self._reports.put((chunk, report)))

    def _receive(self, chunk: _Chunk, report: tuple[Rows, float] | BaseException) -> None:
        if isinstance(report, BaseException):
            raise report
        rows, seconds = report
        if len(rows) != len(chunk.missing):
            raise RuntimeError(f"{len(chunk.missing)} numbers gave {len(rows)} rows.")
        self._keep(chunk, rows)
        chunk.missing = chunk.missing[:0]
        self._running -= 1
        self._advance(len(rows))
        self._resize_chunks(len(rows), seconds)

    def _keep(self, chunk: _Chunk, rows: Rows) -> None:
        places = chunk.missing[: len(rows)]
        if self._part:
            rows = self._work.merge(chunk.rows[places], rows)
            self._part.add(chunk.numbers[places], rows)
        if len(rows) == len(chunk.rows):
            chunk.rows = rows  # Copying records by index is slow.
        else:
            chunk.rows[places] = rows

    def _resize_chunks(self, rows: int, seconds: float) -> None:
        self._recent_rows = 0.8 * self._recent_rows + rows
        self._recent_seconds = 0.8 * self._recent_seconds + seconds
        rate = self._recent_rows / max(self._recent_seconds, 1e-9)
        fitting = int(rate * self._workers.chunk_seconds)
        self._chunk_size = max(1, min(fitting, 2 * self._chunk_size, BLOCK))
