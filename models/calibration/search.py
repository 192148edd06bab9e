"""How simbased judges its simulated fits, and what it tries next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from models.health import TROUBLES

SAFE_TROUBLE = 0.005
"""Half of what makes a run unhealthy by default, since other replications are drawn again."""
FIRST_SATURATION = {True: 0.9, False: 0.7}
MOST_SATURATION = 1.05


@dataclass(frozen=True)
class Trial:
    name: str
    saturation: float
    rmse: float
    geh_under_5: float
    mean_geh: float
    trouble: float
    """The share of vehicles that teleported, were never inserted or got stuck."""

    @classmethod
    def of(cls, name: str, saturation: float, score: Mapping[str, float], account: Mapping[str, int]) -> Self:
        trouble = sum(account[kind] for kind in TROUBLES) / max(1, account["planned"])
        return cls(name, saturation, score["rmse"], score["geh_under_5"], score["mean_geh"], trouble)

    @property
    def is_jammed(self) -> bool:
        return self.trouble > SAFE_TROUBLE


@dataclass(frozen=True)
class Caution:
    saturation: float
    """The load that the queueing model allows each approach."""
    margin: float = 1.0
    """The share of what got through a jam that is allowed there next."""
    relief: float = 1.0
    """The factor on limits learnt earlier."""


def best_trial(trials: Sequence[Trial]) -> Trial | None:
    """Health comes first, then the share of counts that are met, and then RMSE."""
    return min(trials, key=lambda it: (max(it.trouble, SAFE_TROUBLE), -round(it.geh_under_5, 3), it.rmse), default=None)


def next_caution(base: Trial | None, *, bold: bool) -> Caution:
    """Each iteration tries a bold and a careful step: away from jams, or from a healthy run towards the counts."""
    if base is None:
        return Caution(FIRST_SATURATION[bold])
    if base.is_jammed:
        return Caution(base.saturation, margin=0.9) if bold else Caution(0.85 * base.saturation, margin=0.75)
    room = MOST_SATURATION - base.saturation
    return Caution(base.saturation + 0.6 * room, 0.95, relief=1.2) if bold else Caution(base.saturation + 0.25 * room)
