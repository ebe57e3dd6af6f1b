"""Parsing streams into staged parts: a Dask bag over ranges, with checked seams, that resumes where it stopped."""

import hashlib
import json
import math
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import dask
import pyarrow as pa
import pyarrow.parquet as pq
from dask.utils import parse_bytes

from chessdask import __version__
from chessdask.engine.progress import Meter, metered
from chessdask.engine.tasks import run_metered, worker_count
from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.pgn.ranges import Range, split
from chessdask.pgn.reader import Account, GameReader, ReadOptions
from chessdask.pgn.sources import Stream, check_unchanged
from chessdask.store.manifest import Part
from chessdask.store.parts import PartWriter, conform

_MIN_RANGE_BYTES, _MAX_RANGE_BYTES = 8 << 20, 256 << 20
_COST_OF_A_FILE = 32 << 10  # opening one takes about as long as reading this many bytes
_MEGABYTE = 1e6

Job = tuple[Range, ...]  # one range of a large stream, or several whole small ones


@dataclass(frozen=True)
class Receipt:
    """What a job staged, and an account of each of its ranges."""

    parts: list[Part]
    accounts: list[Account]


@dataclass(frozen=True)
class Parser:
    staging: Location
    options: ReadOptions
    settings: str  # all else that decides a job's output, so that only the same command resumes it

    def parse(self, streams: Sequence[Stream]) -> list[tuple[Job, Receipt]]:
        jobs = list(_plan(streams, self._range_bytes(streams)))
        sizes = [stream.size for stream in streams]
        with metered("Reading games", None if None in sizes else sum(filter(None, sizes)) / _MEGABYTE, "MB") as meter:
            receipts = self._run(jobs, meter)
            while wrong := _disagreeing_seams(jobs, receipts):
                for index, first_record in wrong.items():
                    jobs[index] = (replace(jobs[index][0], first_record=first_record),)
                again = self._run([jobs[index] for index in wrong], meter)
                for index, receipt in zip(wrong, again, strict=True):
                    receipts[index] = receipt
        return list(zip(jobs, receipts, strict=True))

    def _range_bytes(self, streams: Sequence[Stream]) -> int:
        """A few equal ranges for each worker. The choice is saved, so that a resumed run cuts at the same places."""
        if chosen := dask.config.get("chessdask.range-bytes", None):
            return parse_bytes(chosen)
        saved = self.staging / f"range-bytes-{self._name(streams)}"
        if not saved.exists():
            total, workers = sum(map(_cost, streams)), worker_count()
            rounds = max(math.ceil(total / workers / _MAX_RANGE_BYTES), min(4, total // workers // (64 << 20)), 1)
            saved.write_bytes(b"%d" % max(_MIN_RANGE_BYTES, math.ceil(total / workers / rounds)))
        return int(saved.read_bytes())

    def _name(self, subject: object) -> str:
        return hashlib.sha256(repr((__version__, self.settings, subject)).encode()).hexdigest()[:16]

    def _run(self, jobs: list[Job], meter: Meter) -> list[Receipt]:
        streams = dict.fromkeys(span.stream for job in jobs for span in job)
        parse_job = partial(self._parse_job, meter)
        try:
            # Only this process can read its standard input or a pipe.
            here = {job: parse_job(job) for job in jobs if _is_pipe(job[0].stream)}
            elsewhere = iter(run_metered(parse_job, [job for job in jobs if job not in here], meter))
        except (ChessdaskError, FileNotFoundError):
            check_unchanged(streams)  # a file that is replaced under its reader only looks corrupt
            raise
        check_unchanged(streams)
        return [here.get(job) or next(elsewhere) for job in jobs]

    def _parse_job(self, meter: Meter, job: Job) -> Receipt:
        # Without stamps a second run of the job may read other games, so it must not replace the first one's parts.
        name = self._name(job if all(span.stream.stamp for span in job) else uuid.uuid4())
        saved = self.staging / f"receipts/{name}.json"
        if receipt := self._finished(saved):
            meter.advance(sum(span.size for span in job) / _MEGABYTE)
            return receipt
        reader = GameReader(self.options, _Reporter(meter))
        with PartWriter(self.staging, name) as writer:
            for games in reader.read(job):
                writer.write(conform(games))
            parts = writer.finish()
        if reader.rejections:
            parts.append(self._write_rejections(pa.concat_tables(reader.rejections), name))
        receipt = Receipt(parts, reader.accounts)
        saved.write_bytes(json.dumps(receipt, default=vars).encode())
        return receipt

    def _finished(self, saved: Location) -> Receipt | None:
        if not saved.exists():
            return None
        content = json.loads(saved.read_bytes())
        receipt = Receipt(
            [Part(**part) for part in content["parts"]], [Account(**each) for each in content["accounts"]]
        )
        return receipt if all((self.staging / part.path).exists() for part in receipt.parts) else None

    def _write_rejections(self, rejections: pa.Table, name: str) -> Part:
        part = Part(f"rejected/part-{name}.parquet", len(rejections))
        with (self.staging / part.path).writing(durable=True) as file:
            pq.write_table(rejections.combine_chunks(), file, store_schema=False)
        return part


@dataclass
class _Reporter:
    """Passes on progress a few megabytes at a time, since on a cluster each report is a message."""

    meter: Meter
    unreported: int = 0

    def __call__(self, count: int) -> None:
        self.unreported += count
        if self.unreported >= 4 * _MEGABYTE:
            self.meter.advance(self.unreported / _MEGABYTE)
            self.unreported = 0


def _cost(stream: Stream) -> int:
    return (stream.size or 0) + _COST_OF_A_FILE


def _is_pipe(stream: Stream) -> bool:
    return stream.location is None or (stream.location.is_local and stream.size is None)


def _plan(streams: Sequence[Stream], range_bytes: int) -> Iterator[Job]:
    bundle: list[Range] = []
    cost = 0
    for stream in streams:
        if stream.size is None or stream.size > range_bytes:
            yield from ((span,) for span in split(stream, range_bytes))
            continue
        bundle.append(Range(stream))
        cost += _cost(stream)
        if cost >= range_bytes:
            yield tuple(bundle)
            bundle, cost = [], 0
    if bundle:
        yield tuple(bundle)


def _disagreeing_seams(jobs: list[Job], receipts: list[Receipt]) -> dict[int, int]:
    """The jobs that did not begin where the one before ended, and where they should.

    A job after one that is itself wrong waits for the next round, since that one's end may yet move.
    """
    wrong: dict[int, int] = {}
    for index, job in enumerate(jobs):
        if job[0].start and index - 1 not in wrong:
            ended = receipts[index - 1].accounts[0].ended
            if receipts[index].accounts[0].began != ended:
                wrong[index] = ended
    return wrong
