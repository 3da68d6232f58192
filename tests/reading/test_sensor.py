"""Windows from arrays, from a long table and from the UCI HAR folder."""

import numpy as np
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from written_files import described, examples_from

X = np.random.default_rng(0).normal(size=(6, 8, 2)).astype(np.float32)
Y = np.array([0, 1, 0, 1, 0, 1])


def from_arrays(folder, like=None, **arrays):
    np.savez(folder / "windows.npz", **arrays)
    return examples_from(folder / "windows.npz", "sensor", like=like)


def test_arrays_in_parts(tmp_path):
    parts = {"x_test": X[4:], "y_test": Y[4:], "subject_test": [3, 3]}
    parts |= {"x_train": X[:4], "y_train": Y[:4], "subject_train": [1, 1, 2, 2]}
    examples = from_arrays(tmp_path, classes=["walk", "sit"], channels=["a", "b"], **parts)
    np.testing.assert_array_equal(examples.windows, X)
    assert list(examples.labels) == ["walk", "sit"] * 3
    assert list(examples.held_out) == [False] * 4 + [True] * 2
    assert list(examples.groups) == [0, 0, 1, 1, 2, 2]
    assert described(examples.log) == {"subject": ("case", "category")}


@pytest.mark.parametrize("labels", [Y, Y[:, None], Y.astype(float), np.eye(2)[Y], Y.astype("S1")])
def test_plain_arrays_with_attributes(tmp_path, labels):
    examples = from_arrays(tmp_path, X=X, y=labels, device=list("aabbcc"), age=Y + 30.5, rate=50)
    assert list(examples.labels) == ["0", "1"] * 3
    assert described(examples.log) == {"device": ("case", "category"), "age": ("case", "number")}
    assert (examples.groups, examples.held_out) == (None, None)
    assert "'rate'" in examples.log.warnings[0]


def test_other_shapes(tmp_path):
    assert from_arrays(tmp_path, x=X[:, :, 0], y=Y).windows.shape == (6, 8, 1)
    turned = X.transpose(0, 2, 1)
    np.testing.assert_array_equal(
        from_arrays(tmp_path, x=turned, y=Y, channels=["a", "b"]).windows, X
    )
    assert "transpose" in from_arrays(tmp_path, x=turned, y=Y).log.warnings[0]


def test_overlapping_windows_are_grouped_in_any_order(tmp_path):
    recordings = np.random.default_rng(1).normal(size=(3, 20, 2))
    windows = np.array([item[start : start + 8] for item in recordings for start in (0, 4, 8, 12)])
    order = np.random.default_rng(2).permutation(12)
    examples = from_arrays(tmp_path, x=windows[order], y=order % 2)
    assert list(examples.groups) == list(pd.factorize(order // 4)[0])


def cut(signal, starts, window):
    return signal[np.asarray(starts)[:, None] + np.arange(window)]


@pytest.mark.parametrize("ids", [{}, {"window_id": np.arange(199)}])
def test_arrays_of_one_recording_are_split_in_blocks_that_share_no_reading(tmp_path, ids):
    starts = np.random.default_rng(0).permutation(np.arange(0, 995, 5))
    windows = cut(np.random.default_rng(1).normal(size=(1000, 2)), starts, 10)
    examples = from_arrays(tmp_path, x=windows, y=starts % 2, **ids)
    within = starts % 50 != 45
    assert examples.log.case_ids.astype(int).tolist() == list(np.flatnonzero(within) + 1)
    np.testing.assert_array_equal(examples.windows, np.float32(windows[within]))
    assert list(examples.groups) == list(pd.factorize(starts[within] // 50)[0])
    assert from_arrays(tmp_path, examples.log.schema, x=windows).log.case_count == 199


@pytest.mark.parametrize("walk", [False, True])
def test_coarse_readings_are_grouped_only_where_they_overlap(tmp_path, walk):
    signal = np.random.default_rng(0).integers(-1, 2, 32_000)
    signal = signal.cumsum() if walk else signal
    labels = np.arange(300) % 2
    assert from_arrays(tmp_path, x=cut(signal, np.arange(300) * 96, 96), y=labels).groups is None
    starts = np.arange(300) * 48 + np.arange(300) // 30 * 500
    examples = from_arrays(tmp_path, x=cut(signal, starts, 96), y=labels)
    assert list(examples.groups) == list(np.arange(300) // 30)


def test_bare_arrays_beside_test_arrays_are_the_training_part(tmp_path):
    arrays = {"x": X[:4], "y": Y[:4], "x_test": X[4:], "y_test": Y[4:]}
    examples = from_arrays(tmp_path, device=list("aabbcc"), interval=np.arange(6) / 2, **arrays)
    np.testing.assert_array_equal(examples.windows, X)
    assert list(examples.held_out) == [False] * 4 + [True] * 2
    assert set(described(examples.log)) == {"device", "interval"}


def test_named_channels_are_matched_by_name(tmp_path):
    like = from_arrays(tmp_path, x=X, y=Y, channels=["a", "b"]).log.schema
    chosen = examples_from(tmp_path / "windows.npz", "sensor", channels="b", window=4)
    np.testing.assert_array_equal(chosen.windows, X[:, :, 1:])
    assert "`window`" in chosen.log.warnings[0]
    with pytest.raises(ProcinvError, match="Unknown channel 'c'"):
        examples_from(tmp_path / "windows.npz", "sensor", channels="c")
    swapped = {"x": X[:, :, ::-1], "channels": ["b", "a"]}
    np.testing.assert_array_equal(from_arrays(tmp_path, like, **swapped).windows, X)
    later = from_arrays(tmp_path, chosen.log.schema, **swapped)
    np.testing.assert_array_equal(later.windows, X[:, :, 1:])
    assert "other names" in from_arrays(tmp_path, like, x=X, channels=["p", "q"]).log.warnings[0]


def test_labels_from_one_keep_their_meaning_in_a_file_without_the_last_class(tmp_path):
    classes = ["walk", "sit", "lie"]
    like = from_arrays(tmp_path, x=X, y=[1, 2, 3] * 2, classes=classes).log.schema
    later = from_arrays(tmp_path, like, x=X[:2], y=[1, 2], classes=classes)
    assert list(later.labels) == ["walk", "sit"]


def test_non_finite_and_unlabelled_windows_are_left_out(tmp_path):
    readings, labels = X.copy(), Y.astype(float)
    readings[1, 3, 0], labels[4] = np.inf, np.nan
    examples = from_arrays(tmp_path, x=readings, y=labels)
    assert list(examples.log.case_ids) == ["1", "3", "4", "6"]
    np.testing.assert_array_equal(examples.windows, X[[0, 2, 3, 5]])
    assert "non-finite reading, the first in window 2" in examples.log.warnings[0]
    assert "missing label" in examples.log.warnings[1]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.array([X[0], X[1, :5]], object), "y": Y[:2]}, "does not unpickle.*Ragged"),
        ({"x": X}, "no labels"),
        ({"y": Y}, "needs an array x"),
        ({"x": X, "y": Y[:5]}, "6 windows, but labels"),
        ({"x": X * np.nan, "y": Y}, "Every window"),
        ({"x": X[:0], "y": Y[:0]}, "no windows"),
        ({"x": X, "y": Y + 5, "classes": ["a", "b"]}, "do not all index"),
        ({"x_train": X, "x_test": X[:, :4], "y_train": Y, "y_test": Y}, "parts of 'x'"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, arrays, message):
    with pytest.raises(ProcinvError, match=message):
        from_arrays(tmp_path, **arrays)


def test_later_arrays_need_the_shape_but_no_labels(tmp_path):
    like = from_arrays(tmp_path, x=X, y=Y, classes=["walk", "sit"]).log.schema
    assert not from_arrays(tmp_path, like, x=X[:1]).labelled.any()
    assert list(from_arrays(tmp_path, like, x=X[:2], y=Y[:2]).labels) == ["walk", "sit"]
    with pytest.raises(ProcinvError, match="1 channel, but the run's had 8 steps by 2"):
        from_arrays(tmp_path, like, x=X[:, :, :1])


def readings(subjects=3, length=20):
    """`x` numbers the rows, so that a window says where it was cut."""
    rows = np.arange(subjects * length)
    return pd.DataFrame(
        {
            "user": rows // length,
            "time": rows % length * 0.02,
            "x": rows,
            "y": np.sin(rows),
            "age": 30 + rows // length,
            "activity": np.where(rows % length < length // 2, "walk", "sit"),
        }
    )


def test_a_long_table_is_cut_within_subjects_and_labels(tmp_path):
    readings().sample(frac=1, random_state=0).to_csv(
        tmp_path / "r.csv", index=False, sep=";", decimal=","
    )
    examples = examples_from(tmp_path / "r.csv", "sensor", window=6, stride=4)
    rows = examples.windows[:, :, 0].astype(int)
    assert sorted(rows[:, 0]) == [start + at for start in range(0, 60, 10) for at in (0, 4)]
    assert (np.diff(rows) == 1).all()
    np.testing.assert_allclose(examples.windows[:, :, 1], np.sin(rows), rtol=1e-6)
    assert list(examples.labels) == list(readings()["activity"][rows[:, 0]])
    assert list(examples.groups) == list(pd.factorize(rows[:, 0] // 20)[0])
    assert described(examples.log) == {"user": ("case", "category"), "age": ("case", "number")}
    (warning,) = examples.log.warnings
    assert "'x' is read as a channel, but rises" in warning


def first_rows(table, **options):
    examples = examples_from(table, "sensor", window=10, channels="x,y", **options)
    rows = examples.windows[:, :, 0]
    assert set(np.diff(rows).ravel()) == {1}
    return sorted(rows[:, 0]), " ".join(examples.log.warnings)


def test_readings_are_ordered_under_awkward_clocks():
    table, starts = readings(), list(range(0, 60, 10))
    restarting = table["x"] % 10 + table["x"] / 1000
    assert first_rows(table.assign(time=restarting)) == (starts, "")
    assert first_rows(table.assign(time=table["x"] // 5)[::-1]) == (starts, "")
    one_repeat = table.assign(time=table["time"].mask(table["x"] == 1, 0))
    shuffled = pd.concat([one_repeat[:2], one_repeat[2:].sample(frac=1, random_state=0)])
    found, warnings = first_rows(shuffled)
    assert (found, "some share a time" in warnings) == (starts, True)


def test_times_that_cannot_order_the_readings_are_reported():
    table = readings()
    assert "has blanks" in first_rows(table.assign(time=table["time"].mask(table["x"] == 3)))[1]
    assert "has no dates" in first_rows(table.assign(time="10:00:01"))[1]


def test_a_channel_named_like_a_clock_orders_nothing():
    table = readings().drop(columns="time").rename(columns={"y": "t"})
    examples = examples_from(table, "sensor", window=10, channels="x,t")
    assert examples.windows[:, :, 0].ravel().tolist() == list(range(60))


def test_one_recording_is_split_in_blocks_that_share_no_reading():
    examples = examples_from(readings(1, 2000), "sensor", window=10)
    rows = pd.DataFrame(
        {"row": examples.windows[:, :, 0].ravel(), "group": examples.groups.repeat(10)}
    )
    assert rows["group"].nunique() == 20
    assert rows.groupby("row")["group"].nunique().max() == 1
    assert rows["row"].duplicated().any()


def test_an_id_under_an_unknown_heading_is_no_channel_and_is_never_crossed():
    table = readings().drop(columns=["time", "age"]).rename(columns={"user": "clip"})
    table["activity"] = np.where(table["clip"] < 2, "walk", "sit")
    examples = examples_from(table, "sensor", window=8, stride=8)
    assert examples.windows.shape == (6, 8, 2)
    assert list(examples.windows[:, 0, 0]) == [0, 8, 20, 28, 40, 48]


def test_no_window_crosses_a_pause():
    table = readings()
    table.loc[table["x"] % 20 >= 5, "time"] += 60
    examples = examples_from(table, "sensor", window=5, stride=1)
    assert list(examples.windows[:3, 0, 0]) == [0, 5, 10]


def test_a_later_table_is_cut_as_the_first_was():
    like = examples_from(readings(), "sensor", window=4, channels="y,x").log.schema
    later = examples_from(readings(1, 6).drop(columns="activity"), "sensor", like=like)
    assert later.windows[:, :, 1].tolist() == [[0, 1, 2, 3], [2, 3, 4, 5]]
    with pytest.raises(ProcinvError, match="lacks some of the run's channels"):
        examples_from(readings().drop(columns="y"), "sensor", like=like)


def test_bad_tables_are_refused():
    with pytest.raises(ProcinvError, match=r"longest stretch.*has 10.*--window"):
        examples_from(readings(), "sensor", window=11)
    with pytest.raises(ProcinvError, match="--label"):
        examples_from(readings().drop(columns="activity"), "sensor")
    with pytest.raises(ProcinvError, match="--channels"):
        examples_from(readings().drop(columns=["x", "y"]), "sensor")


def test_the_uci_har_folder(tmp_path):
    root = tmp_path / "UCI HAR Dataset"
    for part, rows in (("train", slice(4)), ("test", slice(4, 6))):
        (root / part / "Inertial Signals").mkdir(parents=True)
        for at, channel in enumerate(["body_acc_x", "total_acc_x"]):
            np.savetxt(root / part / "Inertial Signals" / f"{channel}_{part}.txt", X[rows, :, at])
        np.savetxt(root / part / f"y_{part}.txt", Y[rows] + 1, "%d")
        np.savetxt(root / part / f"subject_{part}.txt", np.arange(6)[rows] // 2, "%d")
    (root / "activity_labels.txt").write_text("1 WALKING\n2 SITTING\n3 LYING DOWN\n")
    for folder in (root, tmp_path):
        examples = examples_from(folder, "sensor")
        np.testing.assert_array_equal(examples.windows, X)
        assert list(examples.labels) == ["WALKING", "SITTING"] * 3
        assert list(examples.held_out) == [False] * 4 + [True] * 2
        assert list(examples.groups) == [0, 0, 1, 1, 2, 2]
    assert list(examples_from(root / "test", "sensor").labels) == ["WALKING", "SITTING"]
    signals = root / "test/Inertial Signals"
    (signals / "total_acc_x_test.txt").rename(signals / "gyro_x_test.txt")
    with pytest.raises(ProcinvError, match="only one has 'gyro_x' and 'total_acc_x'"):
        examples_from(root, "sensor")
    (signals / "body_acc_x_test.txt").write_text("1 2\n3\n")
    with pytest.raises(ProcinvError, match="ragged"):
        examples_from(root, "sensor")
    with pytest.raises(ProcinvError, match="UCI HAR"):
        examples_from(root / "test/Inertial Signals", "sensor")
