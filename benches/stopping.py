"""Early stopping on a real network: eight workers share the epochs of 16 trainings.

    python benches/stopping.py [--seeds 40] [--tuners stopping,whole,hyperband]

It prints the best last-epoch loss, and in how many runs a stopped trial would have beaten that
by 0.02. The clock is simulated. Needs optuna and scikit-learn.
"""

import argparse
import heapq
import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import optuna
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from tuners import Optuna, Params, Scot, choice, number

EPOCHS, TRAININGS, WORKERS, ROWS = 27, 16, 8, 384
SPACE = {
    "rate": number(1e-4, 0.3, log=True),
    "decay": number(1e-3, 10.0, log=True),
    "dropout": number(0.0, 0.6),
    "noise": number(0.0, 1.0),
    "warmup": number(0.0, 0.3),
    "batch": choice(64, 128),
    "units": number(16, 96, log=True),
    "beta": number(0.5, 0.95),
}
TUNERS: dict[str, Callable[[int], Scot | Optuna]] = {
    "stopping": lambda seed: Scot(SPACE, seed, stop_early=True, steps=EPOCHS),
    "whole": lambda seed: Scot(SPACE, seed),
    "hyperband": lambda seed: Optuna(
        "tpe", SPACE, seed, pruner=optuna.pruners.HyperbandPruner(3, EPOCHS, 3)
    ),
}

Array = NDArray[Any]


class Network:
    """A perceptron on digits with some wrong labels: AdamW, a warm-up and a cosine schedule."""

    def __init__(self) -> None:
        images, digits = load_digits(return_X_y=True)
        rng = np.random.default_rng(0)
        order = rng.permutation(len(digits))
        self.x, self.y = (
            ((images[order] - images.mean()) / images.std()).astype("f4"),
            digits[order],
        )
        labels = np.where(rng.random(ROWS) < 0.15, rng.integers(0, 10, ROWS), self.y[:ROWS])
        self.labels = np.eye(10, dtype="f4")[labels]

    def gradients(
        self, weights: list[Array], batch: Array, p: Params, rng: np.random.Generator
    ) -> list[Array]:
        x = self.x[batch] + p["noise"] * 3.46 * (rng.random((len(batch), 64), "f4") - 0.5)
        z = x @ weights[0] + weights[1]
        kept = (z > 0) & (rng.random(z.shape, "f4") > p["dropout"])
        gate = kept * np.float32(1 / (1 - p["dropout"]))
        out = (z * gate) @ weights[2] + weights[3]
        out = np.exp(out - out.max(1, keepdims=True))
        error = (out / out.sum(1, keepdims=True) - self.labels[batch]) / len(batch)
        back = error @ weights[2].T * gate
        return [x.T @ back, back.sum(0), (z * gate).T @ error, error.sum(0)]

    def loss(self, weights: list[Array]) -> float:
        out = np.maximum(self.x[ROWS:900] @ weights[0] + weights[1], 0) @ weights[2] + weights[3]
        out -= out.max(1, keepdims=True)
        right = out[np.arange(len(out)), self.y[ROWS:900]]
        return float(np.mean(np.log(np.exp(out).sum(1)) - right))

    def curve(self, p: Params, rng: np.random.Generator) -> list[float]:
        units, beta, warmup = p["units"], p["beta"], p["warmup"]
        shapes = [((64, units), 64**-0.5), ((units,), 0), ((units, 10), units**-0.5), ((10,), 0)]
        weights = [rng.normal(0, size, shape).astype("f4") for shape, size in shapes]
        moments, count, curve = [np.zeros((2, *own.shape), "f4") for own in weights], 0, []
        for _ in range(EPOCHS):
            for batch in rng.permutation(ROWS).reshape(-1, p["batch"]):
                count += 1
                done = count * p["batch"] / (EPOCHS * ROWS)
                cosine = 0.5 + 0.5 * math.cos(math.pi * (done - warmup) / (1 - warmup))
                rate = p["rate"] * (done / warmup if done < warmup else cosine)
                unbiased = (1 - 0.99**count) ** 0.5 / (1 - beta**count)
                gradients = self.gradients(weights, batch, p, rng)
                for w, (m, v), g in zip(weights, moments, gradients, strict=True):
                    m += (1 - beta) * (g - m)
                    v += 0.01 * (g * g - v)
                    w -= rate * (p["decay"] * w + unbiased * m / (np.sqrt(v) + 1e-8))
            curve.append(self.loss(weights))
        return curve


def tune(tuner: Scot | Optuna, network: Network, seed: int) -> tuple[float, bool]:
    rng, used, now, best, best_stopped = np.random.default_rng(seed), 0, 0.0, math.inf, math.inf
    running: list[tuple[float, float, int, Any, list[float]]] = []
    while True:
        while len(running) < WORKERS:
            if used + sum(EPOCHS - run[2] for run in running) + EPOCHS > TRAININGS * EPOCHS:
                break
            (trial, params), pace = tuner.ask(), rng.uniform(0.8, 1.25)
            heapq.heappush(running, (now + pace, pace, 0, trial, network.curve(params, rng)))
        if not running:
            return best, best_stopped < best - 0.02
        now, pace, epoch, trial, curve = heapq.heappop(running)
        used += 1
        if epoch + 1 == EPOCHS:
            tuner.tell(trial, curve[-1])
            best = min(best, curve[-1])
        elif tuner.step(trial, epoch + 1, curve[epoch]):
            best_stopped = min(best_stopped, curve[-1])
        else:
            heapq.heappush(running, (now + pace, pace, epoch + 1, trial, curve))


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--seeds", type=int, default=40)
    flags.add_argument("--first-seed", type=int, default=0)
    flags.add_argument("--tuners", default=",".join(TUNERS))
    args, network = flags.parse_args(), Network()
    optuna.logging.disable_default_handler()
    logging.getLogger("scot_tuner").setLevel(logging.ERROR)
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print("| Tuner | Loss | Runs that stopped a clear winner |\n|---|---|---|")
    for name in args.tuners.split(","):
        losses, regretted = zip(
            *(tune(TUNERS[name](own), network, own) for own in seeds), strict=True
        )
        error = np.std(losses) / len(losses) ** 0.5
        print(f"| {name} | {np.mean(losses):.3f} ± {error:.3f} | {sum(regretted)} |")


if __name__ == "__main__":
    main()
