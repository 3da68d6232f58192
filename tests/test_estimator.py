import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_val_score

from procinv import NextActivityClassifier, ProcinvError

TRACES = {"small": ["Order", "Pay"], "large": ["Order", "Check", "Pay"]}
QUICK = {"method": "erm", "learner": "boosting", "open_cases": "none", "settings": {"rounds": 10}}


def events(cases=120, hours=1):
    """The events, and what follows each. `size` decides whether an order is checked."""
    rows = [
        (f"c{case}", step, pd.Timestamp("2024") + pd.Timedelta(days=case, hours=hours * at), size)
        for case in range(cases)
        for size in [("small", "large")[case % 2]]
        for at, step in enumerate(TRACES[size])
    ]
    X = pd.DataFrame(rows, columns=["case", "activity", "time", "size"])
    return X, X.groupby("case")["activity"].shift(-1).fillna("[end]").to_numpy(dtype=object)


def classifier(**parameters):
    return NextActivityClassifier(**QUICK | parameters)


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(events()[0])


def test_results_follow_the_rows_in_any_order_and_with_any_index(fitted):
    X, y = events()
    order = np.random.default_rng(0).permutation(len(X))
    shuffled = X.iloc[order].set_axis(["same"] * len(X))
    assert fitted.classes_.tolist() == ["Check", "Pay", "[end]"]
    assert fitted.predict(shuffled).tolist() == y[order].tolist()
    np.testing.assert_allclose(fitted.predict_proba(shuffled), fitted.predict_proba(X)[order])
    assert classifier().fit(shuffled, y[order]).score(X) == 1


def test_tied_times_keep_the_order_of_the_rows_or_of_a_counter():
    X, y = events(hours=0)
    interleaved = np.argsort(X.groupby("case").cumcount().to_numpy(), kind="stable")
    tied = X.iloc[interleaved]
    assert classifier().fit(tied).predict(tied).tolist() == y[interleaved].tolist()
    counted = X.assign(n=range(len(X))).sample(frac=1, random_state=0)
    assert classifier(order="n").fit(counted).predict(counted).tolist() == y[counted.index].tolist()


def test_no_later_row_reaches_a_prediction(fitted):
    X, _ = events()
    first = (X["activity"] == "Order").to_numpy()
    np.testing.assert_allclose(fitted.predict_proba(X[first]), fitted.predict_proba(X)[first])


def test_a_row_that_reading_drops_keeps_the_forecast_before_it():
    done, y = events()
    begun = done.assign(time=done["time"] - pd.Timedelta(minutes=5), lifecycle="start")
    nameless = done.head(1).assign(case=None, lifecycle="complete")
    X = pd.concat([nameless, begun, done.assign(lifecycle="complete")])
    model = classifier(lifecycle="complete", skip_blank_ids=True).fit(X)
    (unplaced,), at_start, at_end = np.split(model.predict_proba(X), [1, 1 + len(done)])
    later = (done["activity"] != "Order").to_numpy()
    assert model.classes_[at_end.argmax(axis=1)].tolist() == y.tolist()
    np.testing.assert_allclose(at_start[later], at_end[np.flatnonzero(later) - 1])
    np.testing.assert_allclose([unplaced, at_start[0]], [[0.2, 0.4, 0.4]] * 2)
    assert model.score(X) == 1


def test_the_score_leaves_out_what_follows_an_open_case():
    X, y = events()
    model = classifier(end_activity=["Pay"]).fit(X)
    running = X[X["activity"] != "Pay"]
    assert model.score(running) == 1
    assert model.score(running, ["Check"] * len(running)) == pytest.approx(1 / 3)
    assert model.score(X, np.where(y == "Pay", "Check", y), sample_weight=y != "Pay") == 1


def test_the_values_of_y_become_the_classes():
    X, y = events()
    codes = pd.Series(y).map({"Check": 10, "Pay": 2, "[end]": 1})
    model = classifier().fit(X, codes)
    assert model.classes_.tolist() == [1, 2, 10]
    assert model.predict(X).tolist() == codes.tolist()
    with pytest.raises(ProcinvError, match="Give y"):
        model.score(X)
    shifted = X.groupby("case")["activity"].shift(-1)
    assert classifier().fit(X, shifted).predict(X).tolist() == y.tolist()


def test_model_selection_works_and_leaves_nothing_on_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROCINV_DIR", str(tmp_path / "work"))
    X, y = events()
    folds = {"groups": X["case"], "cv": GroupKFold(2, shuffle=True, random_state=0)}
    search = GridSearchCV(classifier(), {"drop": [["size"], []]}, cv=folds["cv"])
    search.set_params(estimator__settings={"rounds": 10, "times": False})
    assert search.fit(X, groups=X["case"]).best_params_ == {"drop": []}
    assert cross_val_score(classifier(), X, y, scoring="f1_macro", **folds).tolist() == [1, 1]
    chances = cross_val_predict(classifier(), X, y, method="predict_proba", **folds)
    assert np.unique(y)[chances.argmax(axis=1)].tolist() == y.tolist()
    assert not list(tmp_path.iterdir())


def test_folds_whose_columns_would_differ_ask_for_y():
    X, _ = events()
    X.loc[(X["case"] == "c1") & (X["activity"] == "Check"), "activity"] = "Audit"
    folds = {"groups": X["case"], "cv": GroupKFold(2, shuffle=True, random_state=0)}
    with pytest.raises(ProcinvError, match=r"'Audit'.*a y"):
        cross_val_predict(classifier(), X, method="predict_proba", **folds)
    assert len(cross_val_predict(classifier(), X, **folds)) == len(X)


def test_the_default_can_be_cloned_and_sent_to_another_process():
    X, _ = events()
    model = NextActivityClassifier(seed=3, settings={"steps": 10, "rounds": 5}).fit(X)
    again, sent = clone(model).fit(X), pickle.loads(pickle.dumps(model))
    assert model.record_.options.learner == "blend"
    for other in (again, sent):
        np.testing.assert_array_equal(other.predict_proba(X), model.predict_proba(X))


def test_wrong_calls_name_their_fix(fitted):
    X, y = events()
    with pytest.raises(NotFittedError):
        classifier().predict(X)
    with pytest.raises(ProcinvError, match="must be a pandas DataFrame"):
        fitted.predict(X.to_numpy())
    with pytest.raises(ProcinvError, match="one label for each row"):
        classifier().fit(X, y[1:])
    with pytest.raises(ProcinvError, match="relies on 'size'"):
        fitted.predict(X.drop(columns="size"))
    with pytest.raises(ProcinvError, match="Did you mean 'boosting'"):
        classifier(learner="bosting").fit(X)


def test_kinds_and_a_milestone_are_parameters():
    X, _ = events()
    X["size"] = X["size"].map({"small": 1, "large": 2})
    model = clone(classifier(categorical=["size"], until=["Check"], known_in_time=["size"])).fit(X)
    assert [item.kind for item in model.record_.schema.attributes] == ["category"]
    assert model.predict(X.head(5)).tolist() == ["Pay", "[end]", "Check", "[end]", "[end]"]
    assert model.score(X) == 1
