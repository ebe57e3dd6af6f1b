"""Where one game ends and the next begins."""

import pytest

from chessdask.pgn.limits import MAX_NESTING, MAX_PLIES, MAX_RECORD_BYTES, MAX_TAGS
from chessdask.pgn.schema import Flag

FIRST = '[Event "One"]\n[White "Ann"]\n[Black "Bo"]\n[Result "1/2-1/2"]\n\n1. e4 e5 2. Nf3 1/2-1/2'
SECOND = '[Event "Two"]\n[White "Cy"]\n[Result "0-1"]\n\n1. d4 { [%clk 0:01:00] } 1... d5 0-1'
CLEAN = f"{FIRST}\n\n{SECOND}\n"

SAME_GAMES = {
    "blank line among tags": CLEAN.replace('"Ann"]\n', '"Ann"]\n\n'),
    "two blank lines before moves": CLEAN.replace("]\n\n", "]\n\n\n"),
    "no blank lines": CLEAN.replace("\n\n", "\n"),
    "tags straight after a result": FIRST + SECOND,
    "all on one line": CLEAN.replace("\n", " "),
    "double spaced": CLEAN.replace("\n", "\n\n"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "indented": CLEAN.replace("\n", "\n \t "),
    "a word on each line": CLEAN.replace("1. e4 e5 2. Nf3 ", "1.\ne4\ne5\n\n2.\nNf3\n").replace("clk ", "clk\n"),
    "title above": f"My games [2024]\n1. Introduction\n==========\n\n{CLEAN}",
    "NUL bytes": f"{FIRST}\0\0{SECOND}\0\0",
    "byte order marks from joined files": f"\ufeff{FIRST}\n\ufeff{SECOND}",
    "semicolon lines between games": f'; 1-0 [Event "No"]\n{FIRST}\n; was 0-1\n;[White "No"]\n{SECOND}',
    "semicolon comment among moves": CLEAN.replace("e5 ", "e5 ; not 2. Ke2 {0-1\n"),
    "escape line": CLEAN.replace("2. Nf3", "\n% 2. Ke2 0-1\n2. Nf3"),
    "comment that quotes a game": CLEAN.replace("e5 ", f"e5 {{ as in\n\n{FIRST}\n\n }} "),
    "comment after a result": f"{FIRST} {{ see\n{FIRST} }}\n{SECOND}",
    "comment among tags": CLEAN.replace('"Ann"]\n', '"Ann"] { a junior }\n'),
    "variations and NAGs": CLEAN.replace("e5 ", "e5! $1 (1... c5 {1-0} (1... Ke7?? 1-0) 2. Nf3 *) +- "),
    "no result after the moves": CLEAN.replace("Nf3 1/2-1/2", "Nf3").replace("d5 0-1", "d5"),
    "result twice": f"{FIRST} 1/2-1/2\n{SECOND}",
    "no move numbers": CLEAN.replace("1. ", "").replace("2. ", "").replace("1... ", ""),
    "tight move numbers": CLEAN.replace(". ", ".").replace("e4 e5", "e4 1....e5"),
    "tags wrapped after the name": CLEAN.replace('White "', 'White\n  "'),
    "tags wrapped before the bracket": CLEAN.replace('"]', '"\r\n]'),
    "no-break spaces from a web page": CLEAN.replace(' "', '\xa0"').replace(" e", "\xa0e"),
    "tags in another order and case": CLEAN.replace('[Event "One"]\n[White "Ann"]', '[WHITE "Ann"]\n[ event  "One" ]'),
}


@pytest.mark.parametrize("text", SAME_GAMES.values(), ids=SAME_GAMES)
def test_layout_changes_nothing(read, text):
    assert read(text) == read(CLEAN)


def test_the_clean_games_are_right(read):
    first, second = read(CLEAN)
    assert (first["event"], first["black"], first["moves"]) == ("One", "Bo", ["e4", "e5", "Nf3"])
    assert (second["black"], second["result"], second["clocks"]) == (None, "0-1", [60, None])


def test_a_forfeit_is_one_game_of_no_plies(read):
    forfeit, following = read(f'[White "Ann"]\n\n{{ did not come }}\n\n0-1\n\n{SECOND}')
    assert (forfeit["plies"], forfeit["result"], following["white"]) == (0, "0-1", "Cy")


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_tags_without_movetext_are_a_game(read, gap):
    games = read(f'[Event "Zero"]\n[Black "Di"]{gap}{SECOND}')
    assert [(game["event"], game["black"]) for game in games] == [("Zero", "Di"), ("Two", None)]


def test_an_escape_line_is_skipped_even_if_its_word_was_seen_among_moves(read):
    _, second = read('[White "Ann"]\n1. e4 %x *\n[White "Bo"]\n1. e4\n%x 0-1\ne5 1-0')
    assert (second["moves"], second["result"]) == (["e4", "e5"], "1-0")


def test_games_without_tags(read):
    assert [game["moves"] for game in read("1. e4 e5 1-0\n1.d4 *\n")] == [["e4", "e5"], ["d4"]]


def test_a_tag_wrapped_inside_its_value_is_one_tag(read):
    (game,) = read('[Event "The e4\r\n  club 1-0\r\nmatch"]\r\n[White "Ann"]\r\n\r\n1. e4 *')
    assert (game["event"], game["white"], game["plies"], game["flags"]) == ("The e4 club 1-0 match", "Ann", 1, 0)


DAMAGED_TAGS = {
    "a note after a tag": CLEAN.replace('"Ann"]', '"Ann"] (a junior),'),
    "a tag without its opening bracket": CLEAN.replace("[Black", 'Board "4"]\n[Black'),
    "quoted in an email": "> " + CLEAN.replace("\n", "\n> "),
    "line ends of rich text": CLEAN.replace("\n", "\\\n"),
    "curled quotes": CLEAN.replace(' "', " “").replace('"]', "”]"),
    "single quotes": CLEAN.replace('"', "'"),
    "doubled quotes from a spreadsheet": CLEAN.replace('"', '""'),
}


@pytest.mark.parametrize("text", DAMAGED_TAGS.values(), ids=DAMAGED_TAGS)
def test_damage_among_tags_is_flagged_and_splits_no_game(read, text):
    games = read(text)
    assert games[0]["flags"] == Flag.MALFORMED_TAG
    assert [game | {"flags": 0} for game in games] == read(CLEAN)


def test_bare_lines_without_results_are_not_joined(read):
    games = read("1. e4 e5\n\n1. d4 1... d5 (1. c4)\n1.c4\n1. Nf3 1. ... Nf6\n")
    assert [game["moves"] for game in games] == [["e4", "e5"], ["d4", "d5"], ["c4"], ["Nf3", "Nf6"]]


def test_the_tail_of_a_broken_game_is_no_game_even_if_legal(read_all):
    games, reasons = read_all('[White "Ann"]\n\n1. e4 e5 * 2. Nf3 Nc6 1-0')
    assert (len(games), reasons) == (1, ["no tags and no legal first move"])


def test_a_long_line_of_text_and_braces_is_passed_in_linear_time(read):
    assert read("x{}" * (MAX_RECORD_BYTES // 4) + CLEAN) == read(CLEAN)


def test_moves_after_a_result_are_rejected_not_lost(read_all):
    games, reasons = read_all(f"{FIRST}\n40. Kg2 Kg7 1-0\n{SECOND}")
    assert (len(games), reasons) == (2, ["no tags and no legal first move"])


def test_an_unclosed_variation_keeps_the_main_line(read):
    first, second = read(CLEAN.replace("e5 ", "e5 (1... c5 "))
    assert (first["moves"], first["flags"], second["plies"]) == (["e4", "e5"], Flag.UNCLOSED_VARIATION, 2)


BAD = '[Event "Bad"]\n[White "Ed"]\n\n'
PAST_A_LIMIT = {
    "unclosed comment": lambda: BAD + "1. e4 { never closed e5 1-0",
    "longer than 8 MiB": lambda: BAD + "1. e4 " + "x" * 3 * MAX_RECORD_BYTES,
    "longer than 8 MiB in a tag": lambda: '[Event "' + "x" * 2 * MAX_RECORD_BYTES + '"]\n[White "Ed"]\n\n1. e4 *',
    "longer than 8 MiB outside a game": lambda: "x" * 2 * MAX_RECORD_BYTES,
    "more than 20,000 plies": lambda: BAD + "Nf3 Nf6 Ng1 Ng8 " * (MAX_PLIES // 4) + "e4 *",
    "more than 1,000 tags": lambda: "".join(f'[T{n} "x"]\n' for n in range(MAX_TAGS + 5)) + "\n1. e4 *",
    "variations nested more than 10,000 deep": lambda: BAD + "1. e4 " + "(" * (MAX_NESTING + 1) + " *",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_record_past_a_limit_is_rejected_and_the_rest_are_read(read, read_all, name):
    games, (reason,) = read_all(f"{FIRST}\n\n{PAST_A_LIMIT[name]()}\n\n{SECOND}\n")
    assert name.startswith(reason)
    assert games == read(CLEAN)


def test_an_unclosed_comment_in_a_file_with_no_other_comments(read_all):
    games, reasons = read_all(BAD + "1. e4 { never closed\n\n" + f"{FIRST}\n\n" * 20_000)
    assert (len(games), reasons) == (20_000, ["unclosed comment"])


def test_the_longest_legal_game_fits(read):
    cycle = "".join(f"{move} {{ [%eval 0.25] [%clk 1:00:00] }} " for move in ["Nf3", "Nf6", "Ng1", "Ng8"])
    (game,) = read(BAD + cycle * 4_425 + "1/2-1/2")
    assert game["plies"] == len(game["clocks"]) == 17_700
