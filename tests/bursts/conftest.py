import pytest


@pytest.fixture
def tiny_pieces(monkeypatch):
    """Cut ordinal time, and the players, into many pieces however few the games."""
    monkeypatch.setattr("chessdask.store.time_order.PIECE_ROWS", (700, 700))
