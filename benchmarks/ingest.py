"""Ingest, against bare decompression (D), a Rust reader and pgn-extract."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pyarrow as pa
import zstandard

from benchmarks.harness import Bench
from benchmarks.inputs import ingest_once, lichess_dump, small_files, text_of, tournament_file
from benchmarks.peak_memory import peak_megabytes


def run(bench: Bench) -> None:
    usual, large = bench.size(250_000), bench.size(2_500_000)
    dump = lichess_dump(bench, usual)
    _time_dump(bench, f"{usual:,} games", dump, rounds=9)
    _against_rust(bench, dump)
    # Level 19 would take half an hour to pack this one.
    _time_dump(bench, f"{large:,} games (pzstd -9)", lichess_dump(bench, large, level=9), rounds=3)
    if bench.dump and bench.dump.suffix == ".zst":
        _time_dump(bench, bench.dump.name, bench.dump, rounds=2)
    if tournaments := tournament_file(bench):
        _against_pgn_extract(bench, "403,033 tournament games", [tournaments])
        count = bench.size(5_000)
        _against_pgn_extract(
            bench, f"{count:,} files of 20 games", sorted(small_files(bench, tournaments, count).iterdir())
        )


def _decompress(path: Path) -> None:
    buffer = bytearray(1 << 19)
    with zstandard.ZstdDecompressor().stream_reader(path.open("rb"), read_across_frames=True) as text:
        while text.readinto(buffer):
            pass


def _time_dump(bench: Bench, name: str, dump: Path, rounds: int) -> None:
    job, sizes = partial(ingest_once, bench.folder, dump), []
    alone, (bare, _), paired, (filtered, _) = bench.compare(
        bench.once(lambda: sizes.append(job())),
        bench.once(partial(_decompress, dump)),
        bench.once(job, workers=2),
        bench.once(partial(job, speed="rapid")),
        rounds=rounds,
    )
    bench.record(f"ingest, {name}", f"{alone.cpu / bare:.2f} D", f"{alone.cpu:.2f} CPU s; D = {bare:.2f} s")
    bench.record("... two workers against one", f"{alone.wall / paired.wall:.2f}x", f"{paired.wall:.2f} s")
    bench.record("... keeping rapid games only", f"{filtered / bare:.2f} D")
    bench.record("... dataset size", f"{sizes[0]:.0f} bytes a game")
    bench.record("... peak memory, one worker", f"{peak_megabytes(job):.0f} MB")


def _against_rust(bench: Bench, dump: Path) -> None:
    if reader := bench.peer("rust_pgn_reader_python_binding"):
        # It gets the games already split and in Arrow, and is not asked to keep their comments.
        games = pa.chunked_array([[f"[Event {game}" for game in text_of(dump).decode().split("[Event ")[1:]]])

        def parse() -> None:
            for start in range(0, len(games), 10_000):
                reader.parse_games(games[start : start + 10_000], num_threads=1)

        jobs = (partial(ingest_once, bench.folder, dump), parse, partial(_decompress, dump))
        (ours, _), (parsing, _), (decompression, _) = bench.compare(*map(bench.once, jobs), rounds=12)
        theirs = parsing + decompression
        bench.record("ingest against rust-pgn-reader-python-binding", f"{theirs / ours:.1f}x", f"{theirs:.2f} CPU s")


def _against_pgn_extract(bench: Bench, name: str, files: list[Path]) -> None:
    ours = bench.time(partial(ingest_once, bench.folder, files)).cpu
    if program := shutil.which("pgn-extract", path=f"{os.environ['PATH']}:/usr/games"):
        # Its default job, as ours: check every move and write the games out. It is not asked to find duplicates.
        theirs = bench.time(
            lambda: subprocess.run([program, "-s", "-o", os.devnull, *files], capture_output=True), 1
        ).wall
        bench.record(f"ingest against pgn-extract, {name}", f"{theirs / ours:.1f}x", f"{ours:.2f} s and {theirs:.1f} s")
    else:
        bench.record(f"ingest, {name}", f"{ours:.2f} CPU s", "pgn-extract is not installed")
