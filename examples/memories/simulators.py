"""Targets with no noise, which public data sets seldom have and which call for other settings.

They are the usual test functions of computer experiments (Surjanovic and Bingham, 2013). Each is
given its columns as shares of their ranges.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def _within(shares: Array, *ranges: tuple[float, float]) -> list[Array]:
    return [low + own * (high - low) for own, (low, high) in zip(shares.T, ranges, strict=True)]


def borehole(shares: Array) -> Array:
    """The flow of water between two aquifers."""
    radius, reach, length, conductivity = _within(
        shares[:, :4], (0.05, 0.15), (100, 50_000), (1_120, 1_680), (9_855, 12_045)
    )
    upper, upper_head, lower, lower_head = _within(
        shares[:, 4:], (63_070, 115_600), (990, 1_110), (63.1, 116), (700, 820)
    )
    in_rock = np.log(reach / radius) * (1 / upper + 1 / lower)
    in_pipe = 2 * length / (radius**2 * conductivity)
    return np.asarray(2 * np.pi * (upper_head - lower_head) / (in_rock + in_pipe))


def circuit(shares: Array) -> Array:
    """The midpoint voltage of a push-pull amplifier with no transformer."""
    b1, b2, feedback, c1, c2, gain = _within(
        shares, (50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)
    )
    load, base = gain * (c2 + 9), 12 * b2 / (b1 + b2)
    return (load * (base + 0.74 + 0.74 * feedback / c1) + 11.35 * feedback) / (load + feedback)


def piston(shares: Array) -> Array:
    """The time of one cycle."""
    mass, area, start, spring = _within(
        shares[:, :4], (30, 60), (0.005, 0.02), (0.002, 0.01), (1_000, 5_000)
    )
    pressure, ambient, filling = _within(shares[:, 4:], (90_000, 110_000), (290, 296), (340, 360))
    gas = pressure * start * ambient / filling
    force = pressure * area + 19.62 * mass - spring * start / area
    volume = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * gas) - force)
    return np.asarray(2 * np.pi * np.sqrt(mass / (spring + gas * (area / volume) ** 2)))


def robot_arm(shares: Array) -> Array:
    """How far four jointed segments reach."""
    angles, lengths = 2 * np.pi * shares[:, :4].cumsum(axis=1), shares[:, 4:]
    return np.asarray(np.abs((lengths * np.exp(1j * angles)).sum(axis=1)))


#: Each function, and its number of columns.
SIMULATORS: dict[str, tuple[Callable[[Array], Array], int]] = {
    "borehole": (borehole, 8),
    "circuit": (circuit, 6),
    "piston": (piston, 7),
    "robot_arm": (robot_arm, 8),
}
