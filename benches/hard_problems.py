"""Problems of people who tune networks and systems, with no history."""

from collections.abc import Callable

import numpy as np
from tuners import Params, Space, choice, number, start

Problem = tuple[Space, Callable[[Params], float]]


def flags(width: int, rng: np.random.Generator) -> Problem:
    keys, weights = rng.permutation(width)[:10], np.full(width, 0.02)
    weights[keys], wanted = np.geomspace(8, 1, 10), rng.random(width) < 0.5

    def loss(params: Params) -> float:
        wrong = np.array([params[f"f{i}"] for i in range(width)]) != wanted
        return float(weights @ wrong + 2 * (wrong[keys[:3]] | wrong[keys[5:8]]).sum())

    return {f"f{i}": choice(False, True) for i in range(width)}, loss


def numbers(width: int, rng: np.random.Generator) -> Problem:
    keys, centre = rng.permutation(width)[:6], rng.uniform(0.1, 0.9, 6)

    def loss(params: Params) -> float:
        z = np.array([params[f"x{i}"] for i in keys]) - centre
        return float(np.geomspace(60, 15, 6) @ z**2 + 20 * (z[0] + z[1]) ** 2)

    return {f"x{i}": number(0.0, 1.0) for i in range(width)}, loss


def mixed(width: int, rng: np.random.Generator) -> Problem:
    space = {f"b{i}": choice(False, True) for i in range(width // 2)}
    space |= {f"c{i}": choice(*"wxyz") for i in range(width // 4)}
    space |= {f"x{i}": number(0.0, 1.0) for i in range(width - len(space))}
    wanted = rng.random(3) < 0.5
    costs = [dict(zip("wxyz", rng.permutation([0, 0.4, 0.7, 1]), strict=True)) for _ in range(3)]
    centre = rng.uniform(0.1, 0.9, 3)

    def part(params: Params, i: int) -> float:
        chosen = 6 * (params[f"b{i}"] != wanted[i]) + 8 * costs[i][params[f"c{i}"]]
        return float(chosen / 2**i + (40, 25, 15)[i] * (params[f"x{i}"] - centre[i]) ** 2)

    return space, lambda params: sum(part(params, i) for i in range(3))


#: Spaces in which six to ten parameters matter: the maker, the width and the noise.
MANY = {
    "mixed-60": (mixed, 60, 1),
    "mixed-100": (mixed, 100, 0),
    "flags-60": (flags, 60, 3),
    "numbers-50": (numbers, 50, 3),
}


def many(name: str, kind: str, seed: int) -> float:
    """The true loss of the trial with the best noisy result, of 100. The minimum is 0."""
    make, width, noise = MANY[name]
    space, loss = make(width, np.random.default_rng(500 + seed))
    tuner, rng, seen = start(kind, space, seed), np.random.default_rng(seed), []
    for _ in range(100):
        trial, params = tuner.ask()
        seen.append((loss(params) + rng.normal(0, noise), loss(params)))
        tuner.tell(trial, seen[-1][0])
    return min(seen)[1]


def from_default(name: str, kind: str, seed: int) -> float:
    """The best loss of two waves of eight trials, over that of an enqueued default.

    The default misses the optimum by N(0, 0.15) or N(0, 0.5) in each number, of falling weight.
    """
    miss, width = {"good": 0.15, "poor": 0.5}[name.split("-")[0]], int(name.split("-")[1])
    rng = np.random.default_rng(700 + seed)
    default = rng.uniform(0.15, 0.85, width)
    centre = (default + rng.normal(0, miss, width)).clip(0, 1)
    weights = rng.permutation(np.geomspace(1, 0.01, width))
    space = {f"x{i}": number(0.0, 1.0) for i in range(width)}
    tuner, values = start(kind, space, seed), []
    tuner.enqueue(dict(zip(space, default.tolist(), strict=True)))
    for _ in range(2):
        for trial, params in [tuner.ask() for _ in range(8)]:
            values.append(float(weights @ (np.array([params[x] for x in space]) - centre) ** 2))
            tuner.tell(trial, values[-1])
    return min(values) / values[0]
