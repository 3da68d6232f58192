"""Tables of texts, and word vectors."""

import gzip

import numpy as np
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv.reading.text.vectors import read_vectors
from procinv.reading.text.words import words_of
from written_files import described, examples_from, written


def texts_from(folder, table, **options):
    return examples_from(written(folder, table), "text", **options)


def test_other_columns_are_attributes(tmp_path):
    table = 'id,review,stars,shop,date\na,"Good, really",10,web,2024-01-02\nb,NA,2,app,2024-01-01\n'
    examples = texts_from(tmp_path, table, label="stars")
    assert list(examples.texts) == ["Good, really", "NA"]
    assert list(examples.labels) == ["10", "2"]
    assert list(examples.labels.categories) == ["2", "10"]
    assert list(examples.log.case_ids) == ["a", "b"]
    assert list(examples.log.activities) == ["", ""]
    assert examples.log.times[1] == np.datetime64("2024-01-01")
    assert described(examples.log) == {"shop": ("case", "category")}


@pytest.mark.parametrize(
    "sentences",
    [
        ['" fine , he said', "dull , so dull"],
        ['" fine', 'is what he said "', "dull"],
        ['"Jaws" is fine', 'a "dull" film'],
    ],
)
def test_stray_quotes_in_tab_separated_sentences_are_text(tmp_path, sentences):
    rows = "".join(f"{text}\t{at % 2}\n" for at, text in enumerate(sentences))
    assert list(texts_from(tmp_path, "sentence\tlabel\n" + rows).texts) == sentences


def test_proper_quotes_in_a_tab_separated_table_are_quotes(tmp_path):
    examples = texts_from(tmp_path, 'text\tlabel\n"two\nlines"\t0\n"a ""b"""\t1\n')
    assert list(examples.texts) == ["two\nlines", 'a "b"']


def test_a_table_without_a_heading_needs_its_columns_named(tmp_path):
    table = '"3","Rates rise","Banks are glad of it"\n"2","","A late goal wins it"\n'
    with pytest.raises(ProcinvError, match="--columns"):
        texts_from(tmp_path, table)
    examples = texts_from(tmp_path, table, columns="label,title,body", text="title,body")
    assert list(examples.texts) == ["Rates rise Banks are glad of it", "A late goal wins it"]
    for later in (table, "label,title,body\n" + table):
        assert list(texts_from(tmp_path, later, like=examples.log.schema).labels) == ["3", "2"]


def test_empty_texts_stay_and_unlabelled_ones_go(tmp_path):
    table = "text,label\ngood,1\n,0\nunsure,\n"
    examples = texts_from(tmp_path, table)
    assert list(examples.texts) == ["good", ""]
    assert "missing label, the first in line 4" in examples.log.warnings[0]
    assert "empty text, the first in line 3" in examples.log.warnings[1]
    assert list(texts_from(tmp_path, table, like=examples.log.schema).labelled) == [1, 1, 0]


def test_a_later_table_may_have_texts_alone(tmp_path):
    like = texts_from(tmp_path, "text,label\ngood,1\nbad,0\n").log.schema
    later = texts_from(tmp_path, "text\nfine, really\nno, no\n", like=like)
    assert list(later.texts) == ["fine, really", "no, no"]
    assert not later.labelled.any()


@pytest.mark.parametrize("test", ["test", "Testing"])
def test_a_split_column_holds_cases_out(test):
    frame = pd.DataFrame(
        {"text": list("abc"), "label": [0.0, 1, 0], "split": ["train", test, "dev"]}
    )
    examples = examples_from(frame, "text")
    assert list(examples.held_out) == [False, True, False]
    assert list(examples.labels) == ["0", "1", "0"]
    assert not examples.log.attributes


@pytest.mark.parametrize(
    ("columns", "warning"),
    [
        ({}, None),
        ({"name": ["no", "yes"] * 20}, "'name' is the label in other words"),
        ({"name": ["no", "yes"] * 19 + ["yes"] * 2}, None),
        ({"label": np.arange(40) / 7}, "40 labels in 40 cases"),
        ({"text": [f"word{at % 30}" for at in range(40)]}, "10 repeats"),
    ],
)
def test_what_would_make_the_scores_meaningless_is_reported(columns, warning):
    frame = pd.DataFrame({"text": [f"word{at}" for at in range(40)], "label": [0, 1] * 20})
    warnings = examples_from(frame.assign(**columns), "text").log.warnings
    assert [warning in message for message in warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("text,stars\ngood,1\n", {}, "--label.*'stars'"),
        ("text,label\ngood,1\nfine,1\n", {}, "two classes"),
        ("text,label\ngood,\n", {}, "No text.*has a label"),
        ("text,label\n,0\n,1\n", {}, "Every text.*is empty"),
        ("text,label\n", {}, "no rows"),
        ("text,label\nfine,1\nno, no, no, no,0\nok,1\n", {}, "line 3, has 5 fields"),
        ("text,label\na,0\nb,1\n", {"text": "label", "label": "label"}, "cannot be both"),
        ("text,label,by\na,0,x\nb,1,x\n", {"case": "by"}, "duplicate ids"),
    ],
)
def test_refusal_names_the_cause(tmp_path, table, options, message):
    with pytest.raises(ProcinvError, match=message):
        texts_from(tmp_path, table, **options)


def test_words():
    assert words_of("It's a CAFÉ-au-lait, 2 go!") == [
        "it",
        "s",
        "a",
        "café",
        "au",
        "lait",
        "2",
        "go",
    ]


VECTORS = "the 0.5 -1\n. . . 1e-1 2\n7 3 4\nthe 9 9\n"


@pytest.mark.parametrize(
    "file",
    [
        VECTORS,
        "4 2\r\n" + VECTORS.replace("\n", " \r\n"),
        "\ufeff" + VECTORS,
        gzip.compress(VECTORS.encode(), mtime=0),
    ],
)
def test_vectors(tmp_path, file):
    vectors = read_vectors(written(tmp_path, file))
    assert vectors.words == ("the", ". . .", "7")
    np.testing.assert_array_equal(vectors.matrix, np.float32([[0.5, -1], [0.1, 2], [3, 4]]))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("a 1 2\nb 1\n", "line 2.*1 value, where the first vector has 2"),
        ("a 1 2\nb 1 2 3\n", "line 2.*3 values"),
        ("a 1 2\nb 1 x\n", "line 2.*no finite number"),
        ("a 1 nan\n", "line 1.*no finite number"),
        ("a,1,2\n", "line 1.*malformed"),
        ("\n", "no word vectors"),
    ],
)
def test_malformed_vectors_are_refused(tmp_path, file, message):
    with pytest.raises(ProcinvError, match=message):
        read_vectors(written(tmp_path, file))
