import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from tables import mixed

from fitwright import AutoClassifier, AutoRegressor


@pytest.mark.parametrize("kind", [AutoClassifier, AutoRegressor])
def test_scikit_learns_own_checks_pass(kind):
    results = check_estimator(kind(learners="additive", trials=1), on_fail=None, on_skip=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
    assert len(results) > 40


def test_in_a_pipeline_and_cross_validation():
    frame = mixed("regression")
    pipeline = make_pipeline(StandardScaler(), AutoRegressor(learners="kernel", trials=1))
    assert cross_val_score(pipeline, frame[["size", "rate"]].to_numpy(), frame["y"].to_numpy(), cv=2).min() > 0.5


def test_a_frame_keeps_its_text_and_costs_name_the_labels():
    frame = mixed("binary").to_pandas()
    labels = frame.pop("y")
    model = AutoClassifier(learners="linear", options={"cost": {"late:on time": 9}}).fit(frame, labels)
    assert "shop" in model.model_.columns
    assert list(model.classes_) == ["late", "on time"]
    np.testing.assert_array_equal(model.predict(frame) == "late", model.predict_proba(frame)[:, 0] > 0.1)


def test_weights_and_groups_reach_the_model_and_left_out_columns_are_told():
    frame = mixed("regression").to_pandas().assign(weight=1.0)
    targets, weights = frame.pop("y") + 100 * (np.arange(400) % 2), np.arange(400) % 2
    with pytest.warns(UserWarning, match="constant"):
        model = AutoRegressor(learners="linear").fit(frame, targets, sample_weight=weights, groups=np.arange(400) // 8)
    assert model.predict(frame).mean() == pytest.approx(150, abs=3)
    assert model.model_.to_dict()["validation"]["group"] == "group"
