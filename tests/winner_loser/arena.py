"""A pool of players who meet in rounds. It shares no code, and not quite its model, with the package's simulators."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tests.datasets import make_dataset


@dataclass
class Arena:
    """A winner plays a session's next game `effect` log odds better than a loser. Drift is in Elo points a game."""

    players: int = 200
    rounds: int = 100
    effect: float = 0.0
    k_factor: float = 0.0
    drift: float = 0.0
    rating_error: float = 30.0
    pairing_noise: float = 100.0  # rating points; a huge value pairs at random
    rematch_share: float = 0.0
    draw_share: float = 0.04
    session_rounds: int = 50
    strangers: bool = False  # every second player goes unnamed, so no game has two focal players in it
    seed: int = 0

    def play(self):
        random = np.random.default_rng(self.seed)
        skill = random.normal(1800, 150, self.players)
        rating = skill + random.normal(0, self.rating_error, self.players)
        mood, pairs, rounds = np.zeros(self.players), np.arange(self.players).reshape(-1, 2), []
        for number in range(self.rounds):
            session, place = divmod(number, self.session_rounds)
            mood *= place > 0
            pairs = random.permuted(self._pair(pairs, rating, random), axis=1)
            white, black = pairs.T
            edge = 0.06 + (skill[white] - skill[black]) * np.log(10) / 400 + mood[white] - mood[black]
            score = (random.random(len(pairs)) < 1 / (1 + np.exp(-edge))).astype(float)
            score[random.random(len(pairs)) < self.draw_share] = 0.5
            ratings = {"white_rating": rating[white].round(), "black_rating": rating[black].round()}
            time = 1_700_000_000 + 86_400 * session + 120 * place
            rounds.append(pd.DataFrame({"white": white, "black": black, "score": score, "time": time, **ratings}))
            gain = self.k_factor * (score - 1 / (1 + 10 ** ((rating[black] - rating[white]) / 400)))
            rating[white] += gain
            rating[black] -= gain
            mood[white], mood[black] = self.effect * (score - 0.5), self.effect * (0.5 - score)
            skill += random.normal(0, self.drift, self.players)
        return pd.concat(rounds, ignore_index=True)

    def _pair(self, pairs, rating, random):
        """Some pairs stay; the rest meet someone of about their rating, and with `strangers` of the other parity."""
        stay = random.random(len(pairs)) < self.rematch_share
        free = pairs[~stay].ravel()
        queue = free[np.argsort(rating[free] + random.normal(0, self.pairing_noise, len(free)))]
        if self.strangers:
            queue = np.column_stack([queue[queue % 2 == 0], queue[queue % 2 == 1]])
        return np.vstack([pairs[stay], queue.reshape(-1, 2)])

    def dataset(self, folder, parts=1, **changes):
        games = self.play()
        names = np.array([None if self.strangers and n % 2 else f"p{n}" for n in range(self.players)], object)
        columns = {
            **{side: names[games[side]] for side in ("white", "black")},
            **{name: games[name] for name in ("time", "white_rating", "black_rating")},
            "result": games.score.map({0: "0-1", 0.5: "1/2-1/2", 1: "1-0"}),
            **{"speed": "bullet", "base_seconds": 60, "increment_seconds": 0, "time_control": "60+0", "duration": 100},
        }
        return make_dataset(folder, parts, **columns | changes)
