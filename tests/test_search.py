import _thread
import dataclasses
import random
import signal
import threading

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls
from tables import LINEAR, ONCE, QUICK, mixed

import fitwright
from fitwright.features.arithmetic import Arithmetic
from fitwright.features.step import Matrix
from fitwright.learners import lightgbm_library
from fitwright.learners.learner import Cost, discover
from fitwright.problem.folds import Folding, seal
from fitwright.problem.target import Target
from fitwright.search import weights
from fitwright.search.proposals import Proposals

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


@pytest.fixture
def add_learner(monkeypatch, compiled):
    def add(name, **changes):
        monkeypatch.setitem(discover(), name, dataclasses.replace(discover()["linear"], name=name, **changes))

    return add


def test_the_blend_beats_the_baselines_where_there_is_more_to_learn(models, task):
    facts = models[task].to_dict()
    assert facts["task"] == task
    assert {each["baseline"]: each["outcome"] for each in facts["comparisons"]} == {
        "constant": "better",
        "linear": "better",
    }
    assert {"constant", "linear"} < {entry.name for entry in models[task].leaderboard}


def test_a_replay_gives_the_same_model(models, task, tmp_path):
    models[task].save(tmp_path / "m.fw")
    again, new = fitwright.fit(mixed(task), replay=tmp_path / "m.fw", threads=1, quiet=True), mixed(task, seed=1)
    assert again.score == models[task].score
    assert again.predict(new).select("prediction").equals(models[task].predict(new).select("prediction"))
    if task != "regression":
        np.testing.assert_array_equal(again.predict_proba(new), models[task].predict_proba(new))
    else:
        assert again.predict(new).equals(models[task].predict(new))


def test_a_replay_on_other_data_is_scored_anew(models):
    other = fitwright.fit(mixed("binary", seed=5), replay=models["binary"], quiet=True)
    assert other.score != models["binary"].score
    assert any("differs" in note for note in other.notes)


def test_a_failing_learner_is_reported_and_skipped(add_learner):
    def fail(lesson, settings):
        raise RuntimeError("no licence")

    add_learner("broken", fit=fail)
    model = fitwright.fit(mixed("binary"), "y", learners="broken", **QUICK)
    assert "Skipped broken: no licence." in model.notes
    assert [member["name"] for member in model.to_dict()["members"]] == ["linear"]


def test_a_learner_that_overruns_is_left_behind(add_learner):
    release = threading.Event()

    def hang(lesson, settings):
        release.wait(60)
        return iter(())

    add_learner("stuck", fit=hang)
    model = fitwright.fit(mixed("binary"), "y", learners="stuck,linear", **QUICK)
    release.set()
    assert "Skipped stuck: no model was ready in time." in model.notes
    assert model.to_dict()["members"]


def test_a_learner_that_would_exhaust_memory_never_starts(add_learner):
    add_learner("greedy", cost=lambda settings, shape: Cost(0.0, 1e15), fit=None)
    model = fitwright.fit(mixed("binary"), "y", learners="greedy,linear", **QUICK)
    assert any(note.startswith("Skipped greedy: it would need") for note in model.notes)


def test_a_missing_system_library_is_named(monkeypatch, compiled):
    def lacking(path):
        raise OSError("libgomp.so.1: cannot open shared object file")

    lightgbm_library.library.cache_clear()
    monkeypatch.setattr(lightgbm_library.runpy, "run_path", lacking)
    model = fitwright.fit(mixed("binary"), "y", learners="boosting,linear", **QUICK)
    assert any("Skipped boosting" in note and "libgomp1" in note for note in model.notes)


def test_ctrl_c_keeps_the_best_model_so_far(add_learner, request):
    # A test run that was started in the background inherits a deaf ear for Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    once = threading.Lock()

    def interrupt_later(lesson, settings):
        stages = discover()["linear"].fit(lesson, settings)
        yield next(stages)
        yield next(stages)
        if once.acquire(blocking=False):
            _thread.interrupt_main()
        lesson.stop.wait(60)

    add_learner("impatient", fit=interrupt_later)
    model = fitwright.fit(mixed("binary"), "y", learners="impatient", seconds=30, quiet=True)
    assert "Interrupted: this is the best model so far." in model.notes
    assert model.evaluate(mixed("binary", seed=1)).metrics["accuracy"] > 0.7


def test_the_search_stops_when_more_time_does_not_help(compiled):
    model = fitwright.fit(mixed("binary", 60), "y", learners="additive", seconds=600, quiet=True)
    assert any("Stopped early" in note for note in model.notes)


def test_with_no_time_there_is_still_a_linear_model():
    model = fitwright.fit(mixed("binary"), "y", seconds=0.001, quiet=True)
    assert [member["name"] for member in model.to_dict()["members"]] == ["linear"]
    assert any("only a baseline" in note for note in model.notes)


def test_a_table_too_long_for_the_time_is_sampled_without_losing_a_class():
    x = np.random.default_rng(0).normal(size=200_000)
    labels = pl.Series(np.where(x > 0, "up", "down")).scatter(123_456, "flat")
    model = fitwright.fit(pl.DataFrame({"x": x, "y": labels}), "y", keep="x", seconds=0.1, **LINEAR)
    assert model.classes == ["down", "flat", "up"]
    assert 49_000 < model.to_dict()["rows"] < 51_000
    assert any("of the 200,000 rows" in note for note in model.notes)


def test_a_number_is_compared_with_the_mean_of_its_category():
    random = np.random.default_rng(0)
    town, bargain = random.integers(40, size=2000), random.normal(size=2000)
    values = np.column_stack([town, 10 * random.normal(size=40)[town] + bargain]).astype(np.float32)
    fitted, made = Arithmetic(1).fit(Matrix(values, (40, 0)), Target((bargain > 0).astype(int), 2), 0)
    assert np.corrcoef(made.values[:, 2], bargain)[0, 1] > 0.95
    assert np.isnan(fitted.apply(np.array([[np.nan, 1], [40, 1]], np.float32))[:, 2]).all()


def test_a_limit_on_latency_gives_a_lighter_model_and_says_what_it_cost(models):
    light = fitwright.fit(mixed("regression"), "y", max_latency_ms=0.25, **ONCE)
    assert len(light._core.cautious.blend.nodes) < len(models["regression"]._core.cautious.blend.nodes) / 2
    assert any("latency" in note for note in light.notes)


def test_the_callers_data_and_random_state_are_untouched(compiled):
    frame = mixed("regression").to_pandas()
    frame.loc[0, "size"] = np.inf
    copy, python_state, numpy_state = frame.copy(), random.getstate(), np.random.get_state()  # noqa: NPY002
    fitwright.fit(frame, "y", **QUICK).predict(frame)
    assert frame.equals(copy)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(), numpy_state)  # noqa: NPY002


def test_a_test_file_scores_the_very_model_that_is_returned(task):
    test = mixed(task, seed=1)
    model = fitwright.fit(mixed(task), "y", test=test, **LINEAR)
    assert model.to_dict()["test"]["score"] == dataclasses.asdict(model.evaluate(test).score)


def test_held_out_rows_are_sealed_from_the_search_and_then_learned():
    frame = mixed("regression")
    sealed = seal(Target(np.zeros(400)), 0.25, 0)
    spoiled = frame.with_columns(y=pl.col("y") + pl.Series(1000 * sealed))
    clean, misled = (fitwright.fit(each, "y", holdout=0.25, **LINEAR) for each in (frame, spoiled))
    assert misled.score.value == pytest.approx(clean.score.value, rel=1e-3)
    assert misled.to_dict()["test"]["rows"] == 100
    assert misled.to_dict()["test"]["score"]["value"] > 900
    assert (misled.predict(frame)["prediction"] - clean.predict(frame)["prediction"]).abs().mean() > 1


def test_tuning_suggests_settings_inside_the_space():
    learner = discover()["boosting"]
    proposals, seen = Proposals(learner, 0), []
    for _ in range(25):
        seen.append(proposals.peek())
        proposals.take()
        proposals.tell(seen[-1], seen[-1]["rate"])
    assert len({str(each) for each in seen}) == 25
    assert learner.space["size"].low <= seen[-1]["size"] <= learner.space["size"].high
    assert isinstance(seen[-1]["leaf_rows"], int)


@seeded
@given(st.integers(8, 300), st.sampled_from([0, 2, 7]), st.integers(2, 8), st.integers(0, 3))
def test_every_row_is_judged_once_and_learned_by_the_other_folds(rows, classes, parts, repeat):
    target = Target(np.random.default_rng(rows).integers(max(classes, 2), size=rows), classes)
    folds = Folding(parts, parts, rows, seed=rows).split(np.arange(rows), target, repeat)
    assert sorted(np.concatenate([fold.valid for fold in folds])) == list(range(rows))
    for fold in folds:
        assert sorted([*fold.train, *fold.valid]) == list(range(rows))
    if classes:
        counts = np.array([np.bincount(target.values[fold.valid], minlength=classes) for fold in folds])
        assert np.ptp(counts, axis=0).max() <= 1


def test_capped_folds_share_the_rows_between_them():
    folds = Folding(20, 2, 5200, seed=0).split(np.arange(10_000), Target(np.zeros(10_000)))
    assert all(len(fold.train) == 5200 and not set(fold.train) & set(fold.valid) for fold in folds)
    assert len({*folds[0].train, *folds[1].train}) > 9400


@seeded
@given(st.integers(0, 10_000), st.integers(1, 12))
def test_the_weights_match_scipy(seed, count):
    generator = np.random.default_rng(seed)
    design = generator.normal(size=(50, count + 1)) + generator.normal(size=(50, 1))
    answers = generator.normal(size=50)
    theirs = nnls(np.column_stack([design, -design[:, -1]]), answers)[0]
    ours = weights._least_nonnegative(design.T @ design, design.T @ answers)
    np.testing.assert_allclose(ours, [*theirs[:-2], theirs[-2] - theirs[-1]], atol=1e-6)


def test_the_blend_calibrates_an_overconfident_member_and_ignores_noise():
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(5000, 3)).astype(np.float32)
    target = Target((logits + generator.gumbel(size=logits.shape)).argmax(axis=1), 3)
    fit = weights.weigh(np.stack([3 * logits, generator.permutation(logits)]), target, target.prior())
    np.testing.assert_allclose(fit.members, [1 / 3, 0], atol=0.04)
