"""PGN files to time, made once and kept in the benchmark's folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import zstandard

import chessdask as cd
from benchmarks.harness import Bench


def shared(name: str) -> Path | None:
    """A file of the outside material that CHESSDASK_TEST_DATA names, if it is there."""
    path = Path(os.environ.get("CHESSDASK_TEST_DATA", "")) / name
    return path if path.exists() else None


def lichess_dump(bench: Bench, games: int, level: int = 19) -> Path:
    """A stand-in for a monthly dump, packed as Lichess packs them. Without the tool that makes one, synthetic games."""
    path = bench.folder / f"dump-{games}-{bench.seed}-{level}.pgn.zst"
    if not path.exists():
        pack = ["pzstd", "-q", "-f", f"-{level}", "-o", f"{path}.partial"]
        if tool := shared("tools/make_dump.py"):
            with subprocess.Popen([sys.executable, tool, str(games), str(bench.seed)], stdout=subprocess.PIPE) as maker:
                subprocess.run(pack, stdin=maker.stdout, check=True)
        else:
            plain = path.with_suffix("")
            bench.games(games).export(plain)
            subprocess.run([*pack, "--rm", plain], check=True)
        Path(f"{path}.partial").rename(path)
    return path


def tournament_file(bench: Bench) -> Path | None:
    """PGN Mentor's 403,033 real records as one plain file: CRLF, no clocks, and a fifth of them duplicates."""
    path, folder = bench.folder / "tournaments.pgn", shared("data/otb")
    if folder and not path.exists():
        path.write_bytes(b"".join(map(text_of, sorted(folder.glob("pgnmentor_*")))).replace(b"\0", b""))
    return path if folder else None


def small_files(bench: Bench, source: Path, count: int, games_each: int = 20) -> Path:
    folder = bench.folder / f"small-{count}"
    if not folder.exists():
        records = source.read_bytes().split(b"[Event ", count * games_each + 1)[1:-1]
        folder.mkdir()
        for number in range(count):
            chosen = records[number * games_each : (number + 1) * games_each]
            (folder / f"{number}.pgn").write_bytes(b"".join(b"[Event " + record for record in chosen))
    return folder


def text_of(path: Path) -> bytes:
    with zstandard.open(path) as file:
        return file.read()


def ingest_once(folder: Path, sources: Path | list[Path], **selection: str) -> float:
    """Make a dataset and delete it. Give its bytes for each game read."""
    with tempfile.TemporaryDirectory(dir=folder) as dataset:
        read = cd.ingest(sources, dataset, **selection).summary["read"]
        return sum(file.stat().st_size for file in Path(dataset).rglob("*.parquet")) / read
