"""Other libraries' search spaces in scot's terms, and scot's settings in theirs."""

import itertools
import math
import random
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scot_tuner._records import Params, Table, Value

#: A longer list of numbers is searched as a range, since its order says too much to ignore.
_MOST_UNORDERED_NUMBERS = 8
_CANDIDATES = 4096
_LONGEST_LABEL = 200
#: A space's whole numbers are smaller than this.
_LARGEST_INT = 2**53
#: A distribution with tails is searched between this quantile and its mirror image.
TAIL = 0.005

#: The values that each parent must have for a parameter to be active.
When = dict[str, list[Value]]


def label(choice: object) -> Value:
    """What a history stores for a choice: itself if it can, or text that is the same next time."""
    if getattr(choice, "ndim", None) == 0 and hasattr(choice, "item"):
        choice = choice.item()
    if choice is None or isinstance(choice, bool):
        return choice
    if isinstance(choice, str):
        return str.__str__(choice)
    if isinstance(choice, int) and abs(choice) < 2**63:
        return int(choice)
    if isinstance(choice, float) and math.isfinite(choice):
        return float(choice)
    text = " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(_with_lists(choice))).split())
    if len(text) > _LONGEST_LABEL:
        return f"{text[:_LONGEST_LABEL]}… {zlib.crc32(text.encode()):08x}"
    return text


def _with_lists(choice: object) -> object:
    """Tuples come back from Optuna's databases as lists, and must still be the same choice."""
    if isinstance(choice, dict):
        return {key: _with_lists(item) for key, item in choice.items()}
    return [_with_lists(item) for item in choice] if isinstance(choice, list | tuple) else choice


@dataclass
class Dimension:
    """One parameter. This class is a plain range, whose values are stored as they are."""

    table: Table

    def decode(self, stored: Any) -> Any:
        """The user's object for a stored value."""
        return stored

    def encode(self, given: Any) -> Value:
        """The stored value for a user's object."""
        return label(given)

    def values(self) -> Sequence[Any] | None:
        """Every stored value, or None for a continuum."""
        low, high = self.table["low"], self.table["high"]
        step = self.table.get("step")
        if self.table["type"] == "int":
            return range(low, high + 1, step or 1)
        if step is None or (high - low) / step > _CANDIDATES:
            return None
        count = math.floor((high - low) / step + 1e-9) + 1
        return [min(low + index * step, high) for index in range(count)]

    def draw(self, generator: random.Random) -> Any:
        """A stored value at random."""
        low, high = self.table["low"], self.table["high"]
        is_whole = self.table["type"] == "int"
        if self.table.get("log"):
            number = math.exp(generator.uniform(math.log(low), math.log(high + is_whole)))
            return min(max(int(number) if is_whole else number, low), high)
        step = self.table.get("step", 1 if is_whole else None)
        if step is None:
            return generator.uniform(low, high)
        return min(low + generator.randint(0, math.floor((high - low) / step + 1e-9)) * step, high)


def between(low: Any, high: Any, *, whole: bool, log: bool = False, step: Any = None) -> Dimension:
    """A range with both ends included."""
    if whole and max(abs(low), abs(high)) >= _LARGEST_INT:
        return Vast(int(low), int(high), log=log, step=int(step or 1))
    number = int if whole else float
    table: Table = {"type": number.__name__, "low": number(low), "high": number(high)}
    if log:
        table["log"] = True
    if step is not None:
        table["step"] = number(step)
    return Dimension(table)


def suits_log(low: float, median: float, high: float) -> bool:
    """Whether the median is nearer the centre on a log scale than on a linear one."""
    return bool(low > 0 and median < (math.sqrt(low * high) + (low + high) / 2) / 2)


class Vast(Dimension):
    """Whole numbers too large for a space, such as seeds of 64 bits, searched as real ones."""

    def __init__(self, low: int, high: int, *, log: bool, step: int) -> None:
        self._range = range(low, high + 1, step)
        #: The numbers that the user gave, which a real number may not hold exactly.
        self._given: dict[float, int] = {}
        super().__init__(between(low, high, whole=False, log=log).table)

    def decode(self, stored: Any) -> Any:
        low, high, step = self._range[0], self._range[-1], self._range.step
        nearest = low + (int(stored) - low + step // 2) // step * step
        return self._given.get(float(stored), min(max(nearest, low), high))

    def encode(self, given: Any) -> Value:
        self._given[float(given)] = int(given)
        return int(given) if abs(given) < 2**63 else float(given)


class Choice(Dimension):
    """Any objects, hashable or not, in no order."""

    def __init__(self, objects: Iterable[Any]) -> None:
        # By type too, since 1, 1.0 and True are three choices.
        self._objects: dict[tuple[type, Value], Any] = {}
        for choice in objects:
            stored = first = label(choice)
            is_object = isinstance(stored, str) and not isinstance(choice, str)
            copies = 1
            while is_object and self._objects.get((str, stored), choice) is not choice:
                copies += 1
                stored = f"{first} #{copies}"
            self._objects.setdefault((type(stored), stored), choice)
        super().__init__({"type": "choice", "values": [stored for _, stored in self._objects]})

    def decode(self, stored: Any) -> Any:
        return self._objects[type(stored), stored]

    def encode(self, given: Any) -> Value:
        own = (stored for (_, stored), choice in self._objects.items() if choice is given)
        return next(own, label(given))

    def values(self) -> Sequence[Any]:
        return list(self.table["values"])

    def draw(self, generator: random.Random) -> Any:
        return generator.choice(self.table["values"])


class Ladder(Dimension):
    """Two or more numbers, searched as the range that they lie in."""

    def __init__(self, objects: Iterable[Any], *, log: bool = False) -> None:
        self._objects = sorted(set(objects))
        self._numbers: list[Any] = [label(number) for number in self._objects]
        low, high = self._numbers[0], self._numbers[-1]
        whole = isinstance(low, int)
        step = (high - low) / (len(self._numbers) - 1)
        self.is_even = not log and all(
            abs(low + index * step - number) < 1e-10 * step
            for index, number in enumerate(self._numbers)
        )
        middle = self._numbers[len(self._numbers) // 2]
        log = log or (not self.is_even and suits_log(low, middle, high))
        spacing = float(f"{step:.15g}") if self.is_even else None
        super().__init__(between(low, high, whole=whole, log=log, step=spacing).table)
        # A vast range has no steps.
        self.is_even &= "step" in self.table

    def decode(self, stored: Any) -> Any:
        above = min(bisect_left(self._numbers, stored), len(self._numbers) - 1)
        nearest = min(max(above - 1, 0), above, key=lambda i: abs(self._numbers[i] - stored))
        return self._objects[nearest]

    def values(self) -> Sequence[Any]:
        return self._numbers

    def draw(self, generator: random.Random) -> Any:
        return generator.choice(self._numbers)


def listed(objects: Iterable[Any]) -> Dimension:
    """One of some values, in their order if they are numbers and enough for that to matter."""
    objects = list(objects)
    # 1 and 1.0 mean different things to `max_features`, so a mixed list stays a choice.
    if {type(label(choice)) for choice in objects} in ({int}, {float}) and len(set(objects)) > 2:
        ladder = Ladder(objects)
        if ladder.is_even or len(objects) > _MOST_UNORDERED_NUMBERS:
            return ladder
    return Choice(objects)


@dataclass
class Layout:
    """Dimensions by name, each after those that it depends on."""

    dimensions: dict[str, Dimension] = field(default_factory=dict)
    _conditions: dict[str, When] = field(default_factory=dict)

    def add(self, name: str, dimension: Dimension, when: When) -> str:
        """Adds a parameter, and gives the name that it is stored under.

        Branches of one choice share a parameter if they give it the same values.
        """
        for copy in itertools.count(1):
            stored = name if copy == 1 else f"{name}#{copy}"
            if stored not in self.dimensions:
                self.dimensions[stored], self._conditions[stored] = dimension, dict(when)
                break
            known = self._conditions[stored]
            # As text, since objects such as arrays cannot be compared.
            is_twin = repr(vars(self.dimensions[stored])) == repr(vars(dimension))
            if is_twin and len(when) == 1 and known.keys() == when.keys():
                known.update({parent: known[parent] + when[parent] for parent in when})
                break
        return stored

    def space(self) -> dict[str, Table]:
        """The space as a `Tuner` takes it."""
        return {
            name: {**dimension.table, "when": self._conditions[name]}
            for name, dimension in self.dimensions.items()
        }

    def candidates(self) -> list[Params] | None:
        """The settings to choose from, if some range has gaps that a space cannot express."""
        if not any(isinstance(d, Ladder) and not d.is_even for d in self.dimensions.values()):
            return None
        generator = random.Random(0)
        return self._every_setting() or [self._draw(generator) for _ in range(_CANDIDATES)]

    def _is_active(self, name: str, setting: Params) -> bool:
        conditions = self._conditions[name].items()
        return all(parent in setting and setting[parent] in values for parent, values in conditions)

    def _every_setting(self) -> list[Params] | None:
        settings: list[Params] = [{}]
        for name, dimension in self.dimensions.items():
            values = dimension.values()
            active = [setting for setting in settings if self._is_active(name, setting)]
            if values is None or len(active) * len(values) > _CANDIDATES:
                return None
            settings = [setting for setting in settings if not self._is_active(name, setting)]
            settings += [{**setting, name: value} for setting in active for value in values]
        return settings

    def _draw(self, generator: random.Random) -> Params:
        setting: Params = {}
        for name, dimension in self.dimensions.items():
            if self._is_active(name, setting):
                setting[name] = dimension.draw(generator)
        return setting


def labelled(fixed: object) -> Params:
    """The argument `fixed`, with any object as a history would store it."""
    if not isinstance(fixed, Mapping):
        raise TypeError(f"fixed must be a dict, not {type(fixed).__name__}")
    return {name: label(value) for name, value in fixed.items()}
