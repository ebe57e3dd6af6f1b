import itertools
import random

import pytest

import chessdask as cd
from tests.store.pgn_files import line, online, record, stored

LONG = {"moves": line(1), "White": "Kasparov, Gary", "Black": "Karpov, Anatoly", "Date": "1990.10.08", "Round": "1"}
SHORT = LONG | {"moves": line(1, plies=39)}


@pytest.mark.parametrize(
    ("game", "change", "is_copy"),
    [
        (SHORT, {"White": "KASPAROV GARY", "Event": "Match"}, True),
        (SHORT, {"White": "Kasparov,G"}, False),
        (SHORT, {"Round": "2"}, False),
        (SHORT | {"White": "?"}, {}, False),
        (SHORT | {"EndTime": "10:00:00 PST"}, {"EndTime": "10:02:00 PST"}, False),
        (SHORT | {"moves": ""}, {"Result": "0-1"}, False),
        (SHORT | {"moves": ""}, {"Result": "*"}, True),
        (LONG, {"Result": "*"}, True),
        (LONG, {"White": "Gary Kasparov (RUS)", "Black": "?"}, True),
        (LONG, {"White": "Kasparow", "Black": "Karpov,A", "Date": "1990.??.??", "Round": "7"}, True),
        (LONG, {"White": "Kasparov,G", "Date": "????.??.??"}, True),
        (LONG, {"White": "Kasparov,G", "Round": "1.3"}, True),
        (LONG, {"White": "Short, Gary", "Black": "Timman, Anatoly"}, False),
        (LONG, {"White": "Karpov, Anatoly", "Black": "Kasparov, Gary"}, False),
        (LONG, {"White": "Kasparov,G", "Result": "0-1"}, False),
        (LONG, {"Date": "1991.??.??"}, False),
        (LONG, {"Round": "2"}, False),
        (LONG | {"Time": "10:00:00"}, {"Time": "11:00:00"}, False),
        (LONG, {"moves": line(2)}, False),
        (LONG | {"Variant": "Atomic"}, {"moves": line(2)}, False),
    ],
)
def test_the_rule_for_games_without_an_id(ingest, game, change, is_copy):
    assert ingest(record(**game) + record(**game | change)).summary["duplicates"] == is_copy


def test_online_games_are_the_same_only_by_id(ingest):
    assert ingest(online(3, line(1)) + online(183, line(1))).summary["duplicates"] == 0


def test_the_best_copy_is_kept_whenever_it_arrives(ingest):
    copies = [online(1, "e4", Result="*"), online(1), online(1, "e4 { [%clk 0:03:00] } e5")]
    for number, order in enumerate(itertools.permutations(copies)):
        for copy in order:
            games = ingest(copy, into=f"order-{number}")
        (game,) = stored(games)
        assert (game["clocks"], games.summary["read"], games.summary["duplicates"]) == ([180, None], 3, 2)


def test_any_order_and_grouping_of_ingests_gives_one_dataset(ingest):
    rng = random.Random(4)
    names, dates = ["Ann, A", "Ann,Anna", "Bo, B", "Cy, C"], ["1990.??.??", "1990.10.??", "1990.10.08", "1990.11.01"]
    records = [
        record(line(rng.randrange(4)), White=rng.choice(names), Black=rng.choice(names), Date=rng.choice(dates))
        for _ in range(80)
    ]
    together = ingest("".join(records))
    assert 10 < together.summary["duplicates"] < 70
    for attempt in range(3):
        rng.shuffle(records)
        for start in range(0, 80, 20):
            games = ingest("".join(records[start : start + 20]), into=f"apart-{attempt}")
        assert (games.summary, stored(games)) == (together.summary, stored(together))


def test_duplicates_are_listed_with_the_copy_kept(ingest):
    vague = record(**LONG | {"White": "Kasparov,G", "Date": "1990.??.??"})
    (row,) = ingest(vague + online(1) + record(**LONG)).duplicates().compute().to_dict("records")
    assert (row["white"], row["source_offset"]) == ("Kasparov,G", 0)
    assert (row["kept_white"], row["kept_source_offset"]) == ("Kasparov, Gary", len(vague + online(1)))
    assert len(ingest(online(1)).duplicates().compute()) == 0


def test_the_same_file_again_changes_nothing_and_a_new_month_rewrites_nothing(tmp_path):
    (tmp_path / "a.pgn").write_text(online(1) + record())
    (tmp_path / "b.pgn").write_text(online(2))
    first = cd.ingest(tmp_path / "a.pgn", tmp_path / "games")
    assert cd.ingest(tmp_path / "a.pgn", tmp_path / "games").manifest == first.manifest
    assert set(first.manifest.parts) < set(cd.ingest(tmp_path / "*.pgn", tmp_path / "games").manifest.parts)


def test_a_file_that_has_grown_does_not_double_its_anonymous_games(tmp_path):
    for count in (2, 3):
        (tmp_path / "a.pgn").write_text(record(White="?", Black="?") * count)
        assert cd.ingest(tmp_path / "a.pgn", tmp_path / "games").summary["stored"] == count


@pytest.mark.slow
def test_tournament_collections_in_either_order(shared, tmp_path):
    mentor, book = shared / "data/otb/pgnmentor_*", shared / "data/otb/gnuchess_book_1.02.pgn.zst"
    alone = cd.ingest(mentor, tmp_path / "one").summary
    assert alone["read"] == 403_033
    assert abs(alone["stored"] - 327_607) < 300  # that figure ignores rounds, and spellings of names
    one = cd.ingest(book, tmp_path / "one")
    book_alone = cd.ingest(book, tmp_path / "other").summary
    other = cd.ingest(mentor, tmp_path / "other")
    assert one.summary["duplicates"] - alone["duplicates"] - book_alone["duplicates"] >= 70_000

    def everything(games):
        frame = games.to_dask(["key", "white", "event", "source", "source_offset"]).compute().astype(str)
        return frame.sort_values(["source", "source_offset"], ignore_index=True)

    assert one.summary == other.summary and everything(one).equals(everything(other))
