"""PGN text for tests of ingest."""

import random
from functools import cache

import zstandard

from chessdask.pgn.zstd import PZSTD_MARK
from chessdask.store.parts import read_part
from tests.pgn.random_games import random_game, spelled
from tests.pgn.reading import rows


@cache
def line(seed, plies=44):
    return " ".join(spelled(random_game(random.Random(seed), plies=plies)))


def record(moves="e4 e5", **tags):
    tags = {"White": "Ann", "Black": "Bo", "Result": "1-0"} | tags
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{moves} {tags['Result']}\n\n"


def online(number, moves="e4 e5", **tags):
    when = {"UTCDate": f"2024.{1 + number % 3:02}.15", "UTCTime": f"10:{number % 60:02}:00"}
    return record(moves, **{"Site": f"https://lichess.org/{number:08}", "TimeControl": "180+0", **when} | tags)


def awkward_dump(count=400, seed=0):
    """Games with long non-ASCII tags, and comments that quote more whole games than a seam's margin holds."""
    rng = random.Random(seed)
    quoted = "".join(online(10**6 + number, line(0)) for number in range(60))

    def game(number):
        comment = f"{{ as in\n\n{quoted} }}" if number % 97 == 5 else "{ [%clk 0:02:59] }"
        moves = line(number % 7).replace(" ", f" {comment} ", 1)
        return online(number, moves, White="Ünal" * rng.randint(1, 40), Event="é" * rng.randint(1, 200))

    return "".join(map(game, range(count))).encode()


def like_pzstd(text, frame_bytes):
    compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False)
    frames = [compressor.compress(text[start : start + frame_bytes]) for start in range(0, len(text), frame_bytes)]
    return b"".join(PZSTD_MARK + len(frame).to_bytes(4, "little") + frame for frame in frames)


def stored(games, places=False):
    """Everything in a dataset's games, in a fixed order."""
    tables = (read_part(games.location / part.path) for part in games.manifest.parts_in("games"))
    return sorted((game for table in tables for game in rows(table, places)), key=lambda game: (game["key"], str(game)))
