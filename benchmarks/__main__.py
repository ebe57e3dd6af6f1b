"""Run some benchmarks, or all, and print a Markdown table."""

import argparse
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import Bench

HERE = Path(__file__).parent
NOT_BENCHMARKS = {"__main__", "harness", "inputs", "peak_memory"}


def main() -> None:
    names = sorted({module.name for module in pkgutil.iter_modules([str(HERE)])} - NOT_BENCHMARKS)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}")
    parser.add_argument("--scale", type=float, default=1.0, help="multiply the sizes of inputs")
    parser.add_argument("--seed", type=int, default=0, help="for generated inputs")
    parser.add_argument("--dump", type=Path, help="time your own PGN file too")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="where inputs are kept")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.folder.resolve(), options.scale, options.seed, options.dump)
    print("| Job | Result | Detail |\n|---|---|---|", flush=True)
    for name in options.names or names:
        # Each in a process of its own, or the memory that one's peers took would count against the next.
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            fresh.submit(bench.run, name).result()


if __name__ == "__main__":
    main()
