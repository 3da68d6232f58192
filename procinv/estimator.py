"""The next-activity model as a scikit-learn estimator."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Floats, Ints
from procinv.core.options.building import Options, build_options
from procinv.core.options.preparing import OpenCases, PrepareOptions, Split
from procinv.core.options.reading import Lifecycle, ReadOptions
from procinv.core.options.training import Device, SettingValue, TrainOptions, Windows
from procinv.core.progress import silent
from procinv.preparation.build import prepare_source
from procinv.runs.later_files import labelled_for, read_like
from procinv.runs.training import train_run


@dataclass(eq=False, repr=False)
class NextActivityClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts what follows each event, from its case up to that event. It stores nothing on disk.

    X is a DataFrame with a row for each event, in any order and with any index. Events of one
    case and time keep X's order, unless `order` names a counter. Cross-validation must keep cases
    whole, so use `GroupKFold` with the case ids as groups.

    Parameters
    ----------
    method : str
        `easp-audit`, `easp`, `irm`, `erm` or `inv-erm`.
    learner : str, optional
        `lstm`, `boosting` or `blend`. By default, the method's own.
    prefix : int, optional
        Read only so many of the latest events.
    seed : int
        Of the split into training and validation cases, and of training.
    windows, drop, keep, since, settings, device
        As in `train`.
    split, environment, group, ignore, known_after, open_cases, open_when, end_activity
        As in `prepare`. No case is held out: `split` chooses the validation cases.
    until, known_in_time
        As in `prepare`. Rows after `until` are not learned from, and keep the forecast made there.
    case, activity, timestamp, start_timestamp, order : str, optional
        The columns. By default they are found as in `read_log`.
    date_format, timezone, decimal, lifecycle, keep_order, skip_blank_ids, case_table, case_key
        As in `read_log`.
    categorical, numeric
        Attributes whose kind is overruled, as in `read_log`.

    Attributes
    ----------
    classes_ : ndarray
        The activities that followed an event in training, and `[end]`; or the values of `y`.
    record_ : RunRecord
        With `relies_on`, `training_audit`, the validation scores in `evaluation`, and any
        warnings about X in `data.warnings`.

    Examples
    --------
    >>> import pandas as pd, procinv
    >>> from sklearn.model_selection import GroupKFold, cross_val_score
    >>> X = pd.DataFrame(
    ...     {"case": case, "activity": step, "time": day, "size": ["small", "large"][case % 2]}
    ...     for case, day in enumerate(pd.date_range("2024-01-01", periods=200))
    ...     for step in (["Order", "Check", "Pay"] if case % 2 else ["Order", "Pay"])
    ... )
    >>> model = procinv.NextActivityClassifier(learner="boosting").fit(X)
    >>> model.predict(X.head(5)).tolist()
    ['Pay', '[end]', 'Check', 'Pay', '[end]']
    >>> cross_val_score(model, X, groups=X["case"], cv=GroupKFold(2)).tolist()
    [1.0, 1.0]
    """

    method: str = TrainOptions.method
    _: KW_ONLY
    learner: str | None = None
    prefix: int | None = None
    seed: int = 0
    windows: Windows = "all"
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    since: str | None = None
    settings: Mapping[str, SettingValue] | None = None
    device: Device = "auto"
    split: Split = "time"
    environment: str | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    known_after: Mapping[str, str] | None = None
    open_cases: OpenCases = "auto"
    open_when: Mapping[str, str | bool | Sequence[str]] | None = None
    end_activity: Sequence[str] = ()
    until: Sequence[str] = ()
    known_in_time: Sequence[str] = ()
    case: str | None = None
    activity: str | None = None
    timestamp: str | None = None
    start_timestamp: str | None = None
    order: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    decimal: str | None = None
    lifecycle: Lifecycle = "auto"
    keep_order: bool = False
    skip_blank_ids: bool = False
    case_table: str | None = None
    case_key: str | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None) -> Self:
        """Learn from every case of X. Nothing is learned from the last event of an open case.

        Parameters
        ----------
        X : DataFrame
            The events.
        y : array-like, optional
            What follows each row. X tells that itself, so give it only where scikit-learn wants
            it, as for `scoring="f1_macro"`. Its values become the classes, so they may be codes.
            If they are activities, X fills in any that is missing, as at a case's end.

        Returns
        -------
        NextActivityClassifier
            Itself.
        """
        _check_frame(X)
        options = self._options(TrainOptions)
        preparing = replace(self._options(PrepareOptions), test_share=0)
        prepared = prepare_source(X, self._options(ReadOptions), preparing)
        examples = prepared.examples
        given, self._fitted_without_y = _given_labels(y, X), y is None
        classes = {str(value): value for value in given.dropna().unique()}
        self._predicts_activities = set(classes.values()) <= set(examples.labels.categories)
        texts = self._filled(given, examples).map(str, na_action="ignore")
        labels: pd.Categorical[Any] = pd.Categorical(
            texts.iloc[_rows(examples.log)].where(examples.labelled)
        )
        prepared = replace(prepared, examples=replace(examples, labels=labels))
        self._run = train_run(prepared, options, landmarks=False)
        names = self._run.predictor.labels
        values = pd.Index([classes.get(name, name) for name in names]).to_numpy()
        self._columns = np.argsort(values)
        self.classes_, self.record_ = values[self._columns], self._run.record
        counts = labels.value_counts()[list(names)].to_numpy(np.float64)
        self._class_shares = counts / counts.sum()
        return self

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        """The likeliest class to follow each row.

        Parameters
        ----------
        X : DataFrame
            The events, with each case's earlier ones.

        Returns
        -------
        ndarray
            One of `classes_` for each row of X, in X's order.
        """
        likeliest = self._probabilities(X, self._read(X)).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """The probability that each class follows each row.

        A row that reading leaves out, as `lifecycle="complete"` does a start, keeps the forecast
        after the last event of its case. Where there is none, it gets the classes' training shares.

        Parameters
        ----------
        X : DataFrame
            The events, with each case's earlier ones.

        Returns
        -------
        ndarray
            A row for each row of X, in X's order, and a column for each of `classes_`.
        """
        examples = self._read(X)
        if self._fitted_without_y and _within_cross_val_predict():
            self._check_fold(examples)
        return self._probabilities(X, examples)

    def score(
        self, X: pd.DataFrame, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy over all rows of which it is known what follows, whatever `windows` is.

        Parameters
        ----------
        X : DataFrame
            The events.
        y : array-like, optional
            What follows each row, as in `fit`.
        sample_weight : array-like, optional
            For each row.

        Returns
        -------
        float
            From 0 to 1.
        """
        examples = self._read(X)
        truth = self._filled(_given_labels(y, X), examples)
        if not (known := truth.notna().to_numpy()).any():
            raise ProcinvError(
                "It is not known what follows any row of X. Give y, which is always needed after "
                "a fit on a y of other values than activities."
            )
        right = self.predict(X)[known] == truth[known].to_numpy()
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(np.average(right, weights=weights))

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _options(self, shape: type[Options]) -> Options:
        names = {item.name for item in fields(shape)}  # type: ignore[arg-type]
        given = self.get_params(deep=False).items()
        return build_options(
            shape, {key: value for key, value in given if key in names and value is not None}
        )

    def _read(self, X: pd.DataFrame) -> Examples:
        check_is_fitted(self)
        _check_frame(X)
        examples = read_like(self._run, X, {}, silent)
        return labelled_for(self._run, examples, allow_missing=False, find_open=False)

    def _probabilities(self, X: pd.DataFrame, examples: Examples) -> Floats:
        by_event = np.vstack([self._run.predictor.probabilities(examples), self._class_shares])
        by_row = by_event[np.ix_(self._latest_events(X, examples.log), self._columns)]
        return np.asarray(by_row / by_row.sum(axis=1, keepdims=True))

    def _check_fold(self, examples: Examples) -> None:
        if unseen := set(examples.labels.dropna()) - set(self.classes_):
            raise ProcinvError(
                f"One fold's training cases lack the activity '{min(unseen)}', and scikit-learn "
                "aligns the folds' columns only by y. Give cross_val_predict a y: "
                'X.groupby(case)[activity].shift(-1).fillna("[end]"), with X in order of time.'
            )

    def _filled(self, given: "pd.Series[Any]", examples: Examples) -> "pd.Series[Any]":
        """Per row, the given label; failing that the log's own, if the classes are activities."""
        if not self._predicts_activities:
            return given
        own = pd.Series(examples.labels, index=_rows(examples.log), dtype=object)
        return given.where(given.notna(), own)

    def _latest_events(self, X: pd.DataFrame, log: EventLog) -> Ints:
        """Per row, its event; failing that the one before it in its case; failing that -1."""
        events = np.full(len(X), -1)
        events[_rows(log)] = np.arange(log.event_count)
        if (events < 0).any():
            whole = read_like(self._run, X, {"lifecycle": "ignore"}, silent).log
            latest = pd.Series(events[_rows(whole)]).groupby(whole.case_of_event).cummax()
            events[_rows(whole)] = latest
        return events


def _within_cross_val_predict() -> bool:
    """An estimator is not told, and anywhere else an unseen activity is no error."""
    return any(
        frame.f_code.co_name == "_fit_and_predict" for frame, _ in traceback.walk_stack(None)
    )


def _check_frame(X: object) -> None:
    if not isinstance(X, pd.DataFrame):
        raise ProcinvError(
            f"X must be a pandas DataFrame of events, not a {type(X).__name__}. In a Pipeline, "
            "call set_output(transform='pandas')."
        )


def _given_labels(y: ArrayLike | None, X: pd.DataFrame) -> "pd.Series[Any]":
    """By position, as everywhere in scikit-learn. Without `y`, all are missing."""
    values = np.full(len(X), None) if y is None else np.asarray(y, dtype=object)
    if values.shape != (len(X),):
        raise ProcinvError(
            f"y has the shape {values.shape}, and X has {len(X):,} rows. Give one label for each "
            "row, or leave y out."
        )
    return pd.Series(values, dtype=object)


def _rows(log: EventLog) -> Ints:
    if log.rows is None or np.bincount(log.rows).max() > 1:
        raise ProcinvError(
            "A row of X holds several steps, or belongs to several cases, so it has no one next "
            "activity. Give X a row for each event of each case, or use `procinv.train`."
        )
    return log.rows
