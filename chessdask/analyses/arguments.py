"""What every analysis of games checks before it starts."""

from chessdask.errors import ChessdaskError
from chessdask.parameters import check_seed
from chessdask.store.games import Games


def check_games_and_seed(games: object, seed: object) -> None:
    if not isinstance(games, Games):
        given = type(games).__name__
        raise ChessdaskError(f"An analysis takes the games that cd.ingest or cd.open_games gives, not a {given}.")
    check_seed(seed)
