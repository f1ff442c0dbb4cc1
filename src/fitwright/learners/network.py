"""A small neural network with a learned embedding for each column."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fitwright.features.arithmetic import Arithmetic
from fitwright.features.group_means import GroupMeans
from fitwright.features.positions import Knots, Positions
from fitwright.features.step import Step, starts_of
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage, always, growing
from fitwright.learners.network_training import AVERAGE, BLANK, DECAY, RATE, VALUE, Layout, Loss, build_tables, train
from fitwright.model.forms.network import Network

MOST_INPUTS = 320  # embeddings narrow as columns multiply
MANY_CLASSES = 10  # which need wider embeddings, and are too various for a few formulas to help
MOST_EPOCHS = 1000
WORK_BETWEEN_CHECKS = 2e8  # weights times rows


def steps(settings: Settings, shape: Shape) -> tuple[Step, ...]:
    formulas = [Arithmetic(settings["formulas"])] if settings["formulas"] and shape.outputs < MANY_CLASSES else []
    return *formulas, GroupMeans(least_levels=30, crosses=settings["crosses"]), Positions(settings["knots"])


def units_of(settings: Settings, shape: Shape) -> int:
    return 16 * int(np.clip(round(settings["size"] * shape.rows**0.25 * 0.75), 2, 24))


def lay_out(lesson: Lesson, settings: Settings, random: np.random.Generator) -> Layout:
    """A number's embedding starts as its robustly scaled value, and a category's as a code or as noise."""
    knots, levels = lesson.steps[-1], lesson.matrix.levels
    assert isinstance(knots, Knots)
    room = max(MOST_INPUTS // len(levels), 1)
    embedding = max(settings["embedding"], 3) if lesson.shape.outputs >= MANY_CLASSES else settings["embedding"]
    tables = []
    for column, count in enumerate(levels):
        points = knots.knots[knots.starts[column] : knots.starts[column + 1]]
        if count:
            width = 1 if count == 2 else min(count, 8, 2 * room)
            table = np.zeros((count + 2, width))
            table[1:-1] = (
                1.5 * np.eye(count, width)
                if count <= max(width, 2)
                else random.normal(0, 0.3 if count < 30 else 0.03, (count, width))
            )
        else:
            table = np.zeros((len(points) + 2, 1 if len(points) <= 2 else min(embedding, room)))
            table[1:-1, 0] = _robustly_scaled(points, lesson.matrix.values[:2000, column])
        tables.append(table)
    inputs = starts_of([table.shape[1] for table in tables])
    sizes = [inputs[-1], *[units_of(settings, lesson.shape)] * settings["depth"], lesson.target.outputs]
    fixed = np.concatenate([table.ravel() for table in tables]).astype(np.float32)
    return Layout(
        starts_of([table.size for table in tables]),
        inputs,
        np.array(levels) == 0,
        fixed,
        np.array(sizes, np.int64),
    )


def _robustly_scaled(points: np.ndarray, positions: np.ndarray) -> np.ndarray:
    if len(points) <= 2:
        return np.arange(len(points)) * 1.5
    values = np.sort(np.interp(positions[positions > 0], np.arange(1, len(points) + 1), points))
    values = values if len(values) else points
    low, middle, high = values[[len(values) // 10, len(values) // 2, len(values) * 9 // 10]]
    scaled = (points - middle) / ((high - low) / 2.5 or (points[-1] - points[0]) / 4)
    return scaled / np.sqrt(1 + (scaled / 4) ** 2)


def starting_state(layout: Layout, lesson: Lesson, settings: Settings, random: np.random.Generator) -> np.ndarray:
    def block(values: np.ndarray, rate: float | np.ndarray, decay: float) -> np.ndarray:
        state = np.zeros((7, values.size), np.float32)
        state[VALUE], state[RATE], state[DECAY] = values.ravel(), rate, decay
        return state

    # More rows need less restraint.
    columns, decay = len(layout.is_number), settings["decay"] * min(1000 / len(lesson.target), 2.0) ** 0.75
    table_rates = np.where(layout.is_number, settings["curve_rate"] / np.sqrt(settings["knots"]), 2.0)
    blocks = [
        block(np.ones(columns), settings["scale_rate"], settings["scale_rate"] * decay),
        block(np.zeros(len(layout.fixed)), table_rates.repeat(np.diff(layout.table_starts)), 2 * decay),
    ]
    for layer, (inputs, outputs) in enumerate(pairwise(layout.sizes)):
        is_last = layer == len(layout.sizes) - 2
        spread = (0.1 if is_last else 1.2) / np.sqrt(columns * 1.5 if layer == 0 else inputs)
        weights = spread * random.standard_normal((inputs, outputs), np.float32)
        blocks.append(block(weights, min(1.0, 8 / np.sqrt(inputs)), decay))
        blocks.append(block(lesson.target.prior() if is_last else random.normal(0, 0.3, outputs), 1.0, 0.0))
    return np.concatenate(blocks, axis=1)


def as_form(layout: Layout, parameters: np.ndarray) -> Network:
    tables = np.empty_like(layout.fixed)
    build_tables(layout, parameters, np.empty_like(tables), tables)
    weights = parameters[len(layout.is_number) + len(tables) :].copy()
    return Network(layout.table_starts, layout.input_starts, tables, layout.sizes, weights)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    random = np.random.default_rng(lesson.seed)
    layout = lay_out(lesson, settings, random)
    state = starting_state(layout, lesson, settings, random)
    positions, rows, loss = lesson.matrix.values, len(lesson.target), Loss.of(lesson.target)
    masses = np.ones(rows, np.float32) if lesson.target.weights is None else lesson.target.weights
    truth = np.where(True if lesson.target.known is None else lesson.target.known, lesson.target.values, BLANK)
    answers = np.column_stack([truth, masses]).astype(np.float32)
    batch = min(rows, settings["batch"] * (1 if rows < 2000 else 2))
    mask_cells = batch * int(layout.sizes[1]) + 1024
    noise = ((random.random(2 * mask_cells) >= settings["dropout"]) / (1 - settings["dropout"])).astype(np.float32)
    stride = max(int(WORK_BETWEEN_CHECKS / (state.shape[1] * batch)), 1)
    queue, done = np.zeros(0, np.int64), 0
    for length in growing(int(np.clip(2 * rows / batch, 24, 150)), max(MOST_EPOCHS * rows // batch, 500)):
        for start in range(0, length, stride):
            lesson.check()
            count = min(stride, length - start)
            while len(queue) < count * batch:
                queue = np.concatenate([queue, random.permutation(rows)])
            batches, queue = queue[: count * batch].reshape(count, batch), queue[count * batch :]
            numbers = done + 1 + np.arange(count)
            rates = settings["rate"] * np.minimum(numbers / 10, 1) / np.sqrt(1 + numbers / settings["patience"])
            offsets = random.integers(mask_cells, size=count)
            train(
                layout,
                state,
                positions[batches],
                answers[batches],
                loss,
                noise,
                offsets,
                rates,
                settings["memory"],
                done,
            )
            done += count
        form = as_form(layout, state[AVERAGE])
        yield Stage(form, form.apply(lesson.valid))


def cost(settings: Settings, shape: Shape) -> Cost:
    units = units_of(settings, shape)
    weights = units * (
        max(min(4 * shape.columns, MOST_INPUTS), shape.columns) + units * (settings["depth"] - 1) + shape.outputs
    )
    seconds = 3e-8 * shape.rows * shape.columns + 2e-10 * weights * np.clip(2 * shape.rows, 3000, 40_000)
    return Cost(float(seconds), 60.0 * weights + 10.0 * shape.rows * shape.columns)


LEARNER = Learner(
    name="network",
    about="a feed-forward neural network with a learned embedding for each column",
    fit=fit,
    steps=steps,
    cost=cost,
    defaults={
        "rate": 0.02,
        "size": 1.0,
        "depth": 2,
        "embedding": 3,
        "knots": 16,
        "curve_rate": 2.0,
        "scale_rate": 3.0,
        "decay": 0.08,
        "dropout": 0.1,
        "batch": 128,
        "patience": 2000.0,
        "memory": 6.0,
        "formulas": 0,
        "crosses": 0,
    },
    space={
        "rate": Span(0.006, 0.04),
        "size": Span(0.6, 1.6),
        "depth": (2, 3),
        "embedding": (1, 2, 4),
        "knots": (8, 16, 48),
        "curve_rate": Span(0.3, 8.0),
        "scale_rate": Span(0.5, 8.0),
        "decay": Span(0.02, 0.4),
        "dropout": (0.03, 0.1, 0.25),
        "batch": (64, 128),
        "formulas": (0, 12),
        "crosses": (0, 6),
    },
    share=1.0,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.SEVERAL,
    is_automatic=always,
)
