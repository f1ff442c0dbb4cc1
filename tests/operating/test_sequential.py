from dataclasses import replace

import numpy as np
import promotion
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fitwright.evaluation import sequential
from fitwright.evaluation.sequential import EFFECTS, ERROR_RATE, Purse, weigh


def test_the_evidence_is_the_likelihood_ratio_of_the_t_statistic():
    gains = np.array([1.0, -0.4, 0.9, -0.2, 1.4, 0.1, 0.8, -0.5, 1.1, 0.2])  # they alternate, so none is discounted
    t, freedom = stats.ttest_1samp(gains, 0).statistic, len(gains) - 1
    ratios = stats.nct.pdf(t, freedom, EFFECTS * np.sqrt(len(gains))) / stats.t.pdf(t, freedom)
    assert sequential._e_value(gains, 1) == pytest.approx(ratios.mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "world"),
    [("log_loss", promotion.lingering), ("log_loss", promotion.rare_class), ("accuracy", promotion.classes)],
)
def test_challengers_that_are_no_better_are_seldom_promoted(name, world):
    contests = (world(np.random.default_rng(seed), 3000, 1.0) for seed in range(60))
    assert sum(promotion.falsely_promoted(promotion.named(name), each, 10)[0] for each in contests) <= 3


@pytest.mark.parametrize("name", ["log_loss", "accuracy", "f1", "roc_auc"])
def test_a_better_challenger_wins_under_any_criterion(name):
    cases, first, second = promotion.classes(np.random.default_rng(0), 4000, 0.2)
    evidence, reverse = (weigh(promotion.named(name), cases, *pair) for pair in ((first, second), (second, first)))
    assert evidence.better > Purse().staked().needed > 1 > evidence.worse
    assert reverse.worse == pytest.approx(evidence.better)
    assert weigh(promotion.named(name), cases, first, first).better == 1


def test_one_moment_is_one_block_however_many_rows_it_has():
    cases, *answers = promotion.classes(np.random.default_rng(0), 6000, 0.2)
    evidence = weigh(promotion.named("log_loss"), replace(cases, times=np.arange(6000) % 3 + 0.0), *answers)
    assert (evidence.blocks, evidence.better) == (3, 1)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0, 1), max_size=60))
def test_the_purse_never_grows_without_evidence_and_never_runs_dry(evidences):
    purse = Purse()
    for evidence in evidences:
        purse = purse.staked()
        assert purse.stake > 0
        assert purse.kept + purse.stake <= ERROR_RATE + 1e-12
        purse = purse.settled(evidence)
