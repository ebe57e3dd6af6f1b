"""The main lines as a tree that the reader unfolds, beside a board."""

from dataclasses import dataclass, field
from typing import Any

import chess
import chess.svg
import pandas as pd
from markupsafe import Markup

from chessdask.report.page import templates
from chessdask.report.values import numbered

_LINES_SHOWN = 300


@dataclass
class _Node:
    board: chess.Board
    text: str = ""  # the whole line, with move numbers
    label: str = ""  # its last move
    squares: tuple[int, ...] = ()  # that the move left and reached
    row: Any = None  # of the table of top lines
    is_open: bool = False
    children: list["_Node"] = field(default_factory=list)


def render_explorer(top_lines: pd.DataFrame, opened: str) -> Markup:
    """HTML for the most played of these lines. It starts unfolded as far as the line whose SAN is `opened`."""
    nodes = {"": _Node(chess.Board())}
    for row in top_lines.sort_values(["games", "id"], ascending=[False, True]).head(_LINES_SHOWN).itertuples():
        if parent := nodes.get(row.san.rpartition(" ")[0]):
            nodes[row.san] = _play(parent, row, is_open=opened.startswith(f"{row.san} "))
            parent.children.append(nodes[row.san])
    pieces = [Markup(drawing) for drawing in chess.svg.PIECES.values()]
    template = templates(__package__).get_template("explorer.html")
    return Markup(template.render(root=nodes[""], opened=opened, pieces=pieces))


def _play(parent: _Node, row: Any, is_open: bool) -> _Node:
    board = parent.board.copy(stack=False)
    label = f"{board.fullmove_number}{'.' if board.turn == chess.WHITE else '…'}{row.move}"
    move = board.push_san(row.move)
    return _Node(board, numbered(row.san), label, (move.from_square, move.to_square) if move else (), row, is_open)
