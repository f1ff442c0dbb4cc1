"""A weighted sum of members, each the mean of its fold models."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fitwright.features.step import Transform, require, shaped
from fitwright.machine import usable_cores

CALL_NANOSECONDS = 3000.0  # to enter one compiled routine from Python
BATCH_SPEED = 6  # over that of a lone row, for which the arrays must be fetched anew
BLOCK_CELLS = 8_000_000  # of intermediate results on one thread
WORTH_A_THREAD_NANOSECONDS = 1e6


@dataclass(frozen=True)
class Link:
    """Turns a form's answers into scores."""

    kind: Literal["same", "exp", "log", "logit", "ordered"] = "same"
    floor: float = 0.0  # exp: the value that answers approach. log, logit: the softness of the floor at 0.
    shift: float = 0.0
    scale: float = 1.0
    ceiling: float = 0.0  # of the exponent
    cuts: tuple[float, ...] = ()  # ordered: where on the answers' scale each class gives way to the next

    def scores(self, answers: np.ndarray) -> np.ndarray:
        if self.kind == "same":
            return answers
        if self.kind == "exp":
            return self.floor + np.exp(np.minimum(answers * self.scale + self.shift, self.ceiling))
        if self.kind == "ordered":
            below = 0.5 + 0.5 * np.tanh((np.array(self.cuts, answers.dtype) - answers) / (2 * self.scale))
            return np.log(np.diff(below, axis=1, prepend=0, append=1).astype(answers.dtype) + 1e-5)
        # The logarithm of a probability that was softly kept above 0.
        logs = np.arcsinh(answers / (2 * self.floor))
        is_one_of_many = self.kind == "log" and answers.shape[1] > 1
        return logs if is_one_of_many else logs - np.arcsinh((1 - answers) / (2 * self.floor))

    def inputs(self, outputs: int) -> int:
        """How many answers it takes to give this many scores."""
        require(self.kind != "ordered" or len(self.cuts) + 1 == outputs)
        return 1 if self.kind == "ordered" else outputs


@dataclass(frozen=True)
class Node:
    source: int  # 0 for the encoded table, or 1 plus the index of an earlier node
    transform: Transform


@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    link: Link
    ends: tuple[int, ...]  # the result of each fold's form, numbered as `Node.source` is


@dataclass(frozen=True, eq=False)
class Blend:
    nodes: tuple[Node, ...]
    members: tuple[Member, ...]
    offset: np.ndarray

    @classmethod
    def of(cls, parts: Sequence[tuple[str, float, Link, Sequence[Sequence[Transform]]]], offset: np.ndarray) -> Blend:
        """From each member's name, weight, link and chains of transforms. A shared step is applied once."""
        nodes: list[Node] = []
        numbers: dict[tuple[int, int], int] = {}

        def end_of(chain: Sequence[Transform]) -> int:
            source = 0
            for transform in chain:
                if (source, id(transform)) not in numbers:
                    nodes.append(Node(source, transform))
                    numbers[source, id(transform)] = len(nodes)
                source = numbers[source, id(transform)]
            return source

        members = tuple(Member(name, weight, link, tuple(map(end_of, chains))) for name, weight, link, chains in parts)
        return cls(tuple(nodes), members, np.asarray(offset, np.float64))

    def scores(self, values: np.ndarray) -> np.ndarray:
        results = [values]
        for node in self.nodes:
            results.append(node.transform.apply(results[node.source]))
        total = np.zeros((len(values), len(self.offset))) + self.offset
        for member in self.members:
            # A running sum fixes the order of addition; `sum` picks one by the shape of the batch.
            summed = np.array([results[end] for end in member.ends], np.float64).cumsum(axis=0)[-1]
            total += member.weight * member.link.scores(summed / len(member.ends))
        return total

    def in_blocks(self, values: np.ndarray, work: Callable[[np.ndarray], np.ndarray] | None = None) -> np.ndarray:
        """The scores, or the `work` that is built on them, in bounded memory and on as many cores as it is worth."""
        worth, work = int(len(values) * self.batch_nanoseconds / WORTH_A_THREAD_NANOSECONDS), work or self.scores
        threads = min(usable_cores(), worth, len(values)) if worth > 1 else 1
        cells = (len(self.nodes) + 1) * (3 * values.shape[1] + len(self.offset))
        block = min(-(-len(values) // threads), max(BLOCK_CELLS // cells, 16), 4096)
        if block >= len(values):
            return work(values)
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(
                list(pool.map(work, (values[at : at + block] for at in range(0, len(values), block))))
            )

    @cached_property
    def nanoseconds(self) -> float:
        return sum(node.transform.nanoseconds() for node in self.nodes)

    @cached_property
    def batch_nanoseconds(self) -> float:
        """For each row of many."""
        return sum(
            each.batch_nanoseconds() if hasattr(each, "batch_nanoseconds") else each.nanoseconds() / BATCH_SPEED
            for each in (node.transform for node in self.nodes)
        )

    def widths(self, inputs: int, outputs: int) -> list[int]:
        """Of the input and of each node. Raises ValueError unless the parts fit together."""
        widths = [inputs]
        for node in self.nodes:
            require(0 <= node.source < len(widths))
            widths.append(node.transform.width(widths[node.source]))
        require(shaped(self.offset, np.float64, outputs), all(member.ends for member in self.members))
        for member in self.members:
            require(*(0 < end < len(widths) and widths[end] == member.link.inputs(outputs) for end in member.ends))
        return widths

    def chain(self, end: int) -> list[Transform]:
        """The steps and the form that lead to this result."""
        return [*self.chain(self.nodes[end - 1].source), self.nodes[end - 1].transform] if end else []
