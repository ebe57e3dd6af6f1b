import pytest

import chessdask as cd

pytestmark = pytest.mark.slow


def test_h_of_leading_players_games_matches_an_independent_measurement(mentor):
    summary = cd.memory(mentor).summary
    assert summary["hurst"] == pytest.approx({"par": 0.63, "gar": 0.56, "uar": 0.55}, abs=0.03)
    assert summary["nulls"]["shuffled"]["par"] == pytest.approx(0.495, abs=0.03)
    assert summary["nulls"]["within_player"]["par"] == pytest.approx(0.545, abs=0.03)


def test_h_in_the_papers_years_matches_too(mentor):
    summary = cd.memory(mentor.select(since="1998", until="2007")).summary
    assert summary["hurst"] == pytest.approx({"par": 0.58, "gar": 0.54, "uar": 0.54}, abs=0.03)
