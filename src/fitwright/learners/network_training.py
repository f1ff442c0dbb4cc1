"""The network's training loop, compiled whole so that it never holds the interpreter lock.

All parameters lie in one vector: a scale for each column, then the embedding tables, then the layers. The
table of a number column is kept as the steps from knot to knot, so that a change carries over to all larger
values, which makes the learned curves smooth.
"""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from fitwright.compiling import compiled_loosely
from fitwright.model.forms.network import embed, gate
from fitwright.problem.target import Target

ZERO, HALF, ONE, TWO, FOUR = (np.float32(number) for number in (0, 0.5, 1, 2, 4))
BLANK = np.float32(1e30)  # an answer that is not known; loose arithmetic cannot test for NaN
# The rows of the optimiser's state.
VALUE, SLOPE, MOMENTUM, VARIANCE, AVERAGE, RATE, DECAY = range(7)


class Layout(NamedTuple):
    table_starts: np.ndarray
    input_starts: np.ndarray
    is_number: np.ndarray
    fixed: np.ndarray  # the part of the tables that is not learned
    sizes: np.ndarray


class Loss(NamedTuple):
    """As in `Target` and `Kinks`. With no knots, the loss of a number is the squared error."""

    classes: int
    starts: np.ndarray
    knots: np.ndarray
    jumps: np.ndarray

    @classmethod
    def of(cls, target: Target) -> Loss:
        parts = astuple(target.kinks) if target.kinks else ((), (), ())
        return cls(target.classes, *(np.array(part, np.float32) for part in parts))


@compiled_loosely
def build_tables(layout: Layout, parameters: np.ndarray, unscaled: np.ndarray, tables: np.ndarray) -> None:
    columns = len(layout.is_number)
    for column in range(columns):
        start, stop = np.uint64(layout.table_starts[column]), np.uint64(layout.table_starts[column + 1])
        width = np.uint64(layout.input_starts[column + 1] - layout.input_starts[column])
        for at in range(start, stop):
            unscaled[at] = parameters[np.uint64(columns) + at]
        if layout.is_number[column]:
            for at in range(start + width + width, stop):
                unscaled[at] += unscaled[at - width]
        for at in range(start, stop):
            unscaled[at] += layout.fixed[at]
            tables[at] = unscaled[at] * parameters[column]


@compiled_loosely
def _table_slopes(
    layout: Layout, positions: np.ndarray, back: np.ndarray, unscaled: np.ndarray, state: np.ndarray
) -> None:
    columns = len(layout.is_number)
    slopes = state[SLOPE, columns:]
    for column in range(columns):
        start, stop = np.uint64(layout.table_starts[column]), np.uint64(layout.table_starts[column + 1])
        first = np.uint64(layout.input_starts[column])
        width = np.uint64(layout.input_starts[column + 1] - layout.input_starts[column])
        for at in range(start, stop):
            slopes[at] = 0
        for row in range(len(positions)):
            position = positions[row, column]
            share, low = position - np.floor(position), start + np.uint64(position) * width
            for index in range(width):
                slope = back[row, first + index]
                slopes[low + index] += slope - share * slope
                slopes[low + width + index] += share * slope
        total = ZERO
        for at in range(start, stop):
            total += slopes[at] * unscaled[at]
            slopes[at] *= state[VALUE, column]
        state[SLOPE, column] = total
        if layout.is_number[column]:
            for index in range(np.int64(stop - width) - 1, np.int64(start + width) - 1, -1):
                slopes[index] += slopes[index + np.int64(width)]


@compiled_loosely
def _score_slopes(scores: np.ndarray, answers: np.ndarray, loss: Loss) -> None:
    """Turns scores into the slopes of the mean loss. A row's weight follows its answers."""
    classes = loss.classes
    for row in range(len(scores)):
        each = answers[row, -1] / np.float32(len(scores))
        if classes > 2:
            top, total = scores[row, 0], ZERO
            for index in range(classes):
                top = scores[row, index] if scores[row, index] > top else top
            for index in range(classes):
                lowered = scores[row, index] - top
                scores[row, index] = np.exp(lowered) if lowered > -25 else ZERO
                total += scores[row, index]
            for index in range(classes):
                scores[row, index] *= each / total
            scores[row, int(answers[row, 0])] -= each
            continue
        for index in range(scores.shape[1]):
            expected = HALF + HALF * np.tanh(HALF * scores[row, index]) if classes else scores[row, index]
            error = expected - answers[row, index]
            slope = loss.starts[index] if len(loss.knots) else error
            for corner in range(len(loss.knots)):
                slope += loss.jumps[corner] if error > loss.knots[corner] else ZERO
            scores[row, index] = slope * each if answers[row, index] < BLANK else ZERO


@compiled_loosely
def _adam(state: np.ndarray, step: int, rate: float, memory: float) -> None:
    """AdamW, and a running average of the weights that stands in for lowering the rate."""
    size = np.float32(rate * np.sqrt(1 - 0.97 ** np.float64(step)) / (1 - 0.9 ** np.float64(step)))
    shrink, recent = np.float32(rate), np.float32((memory + 1) / (step + memory))
    values, slopes, momenta, variances = state[VALUE], state[SLOPE], state[MOMENTUM], state[VARIANCE]
    averages, rates, decays = state[AVERAGE], state[RATE], state[DECAY]
    for at in range(len(values)):
        slope = slopes[at] + np.float32(1e-15)  # keeps unused weights from decaying into slow subnormals
        momentum = momenta[at] + np.float32(0.1) * (slope - momenta[at])
        variance = variances[at] + np.float32(0.03) * (slope * slope - variances[at])
        value = values[at] - size * rates[at] * momentum / (np.sqrt(variance) + np.float32(1e-7))
        value -= shrink * decays[at] * value
        momenta[at], variances[at], values[at] = momentum, variance, value
        averages[at] += recent * (value - averages[at])


@compiled_loosely
def train(
    layout: Layout,
    state: np.ndarray,
    positions: np.ndarray,
    answers: np.ndarray,
    loss: Loss,
    noise: np.ndarray,
    offsets: np.ndarray,
    rates: np.ndarray,
    memory: float,
    steps_before: int,
) -> None:
    """One step for each of the batches in `positions` (steps, batch, columns). `noise` is the dropout mask."""
    sizes, batch = layout.sizes, positions.shape[1]
    layers = len(sizes) - 1
    tables, unscaled = np.empty(len(layout.fixed), np.float32), np.empty(len(layout.fixed), np.float32)
    widest = 0
    for size in sizes:
        widest = size if size > widest else widest
    # For each layer: its values, and the slope of its activation. Two more carry the slopes backwards.
    room = np.empty((2 * layers + 4, batch * widest), np.float32)
    for step in range(len(positions)):
        build_tables(layout, state[VALUE], unscaled, tables)
        values = room[0, : batch * sizes[0]].reshape(batch, sizes[0])
        embed(positions[step], layout.table_starts, layout.input_starts, tables, values)
        at = len(layout.is_number) + len(tables)
        for layer in range(1, layers + 1):
            inputs, outputs = sizes[layer - 1], sizes[layer]
            sums = room[2 * layer, : batch * outputs].reshape(batch, outputs)
            np.dot(values, state[VALUE, at : at + inputs * outputs].reshape(inputs, outputs), sums)
            at += (inputs + 1) * outputs
            bias = state[VALUE, at - outputs : at]
            for row in range(batch):
                for unit in range(outputs):
                    sums[row, unit] += bias[unit]
            if layer < layers:
                flat, bends, kept = room[2 * layer], room[2 * layer + 1], noise[offsets[step] + 131 * layer :]
                for cell in range(batch * outputs):
                    opening = gate(flat[cell])
                    bends[cell] = kept[cell] * opening * (ONE + (ONE - opening) * (FOUR * opening - TWO))
                    flat[cell] *= opening * kept[cell]
            values = sums

        _score_slopes(values, answers[step], loss)
        for layer in range(layers, 0, -1):
            inputs, outputs = sizes[layer - 1], sizes[layer]
            bias = state[SLOPE, at - outputs : at]
            at -= (inputs + 1) * outputs
            for unit in range(outputs):
                bias[unit] = 0
            for row in range(batch):
                for unit in range(outputs):
                    bias[unit] += values[row, unit]
            before = room[2 * layer - 2, : batch * inputs].reshape(batch, inputs)
            np.dot(before.T, values, state[SLOPE, at : at + inputs * outputs].reshape(inputs, outputs))
            flat, bends = room[2 * layers + 2 + layer % 2, : batch * inputs], room[2 * layer - 1]
            back = flat.reshape(batch, inputs)
            np.dot(values, state[VALUE, at : at + inputs * outputs].reshape(inputs, outputs).T, back)
            if layer > 1:
                for cell in range(batch * inputs):
                    flat[cell] *= bends[cell]
            values = back
        _table_slopes(layout, positions[step], values, unscaled, state)
        _adam(state, steps_before + step + 1, rates[step], memory)
