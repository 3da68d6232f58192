"""Encodings and compression: the guess, the option and what a run remembers."""

import codecs
import gzip

import pytest
from xopen import xopen

from procinv.core.errors import ProcinvError
from procinv.reading.source import read_event_log
from written_files import log_from, traces

STEPS = {
    "cp1250": ["Przyjęcie zamówienia", "Wysyłka", "Płatność"],
    "cp1251": ["Створити заявку", "Погодити"],
    "cp1252": ["Créer la demande", "Prüfen", "Señal"],
    "cp1253": ["Δημιουργία", "Έγκριση"],
    "cp1254": ["Sipariş oluştur", "Ödeme alındı"],
    "cp1255": ["יצירת בקשה", "אישור"],
    "cp1256": ["إنشاء طلب", "موافقة"],
    "koi8-r": ["Регистрация", "Проверка"],
    "cp932": ["受付", "承認", "支払い"],
    "cp949": ["접수", "승인", "결제"],
    "gb18030": ["创建订单", "审批", "付款"],
}


def table(steps):
    return "case,activity\n" + "".join(f"1,{step}\n" for step in steps)


@pytest.mark.parametrize("encoding", STEPS)
def test_a_code_page_is_found_and_shown(tmp_path, encoding):
    log = log_from(tmp_path, table(STEPS[encoding]).encode(encoding))
    assert traces(log) == {"1": STEPS[encoding]}
    assert f"Encoding: {encoding} (`encoding`)." in log.notes
    assert any("`encoding`" in message for message in log.warnings) == (encoding != "cp1252")


def test_a_later_file_too_short_to_tell_has_the_runs_code_page(tmp_path):
    like = log_from(tmp_path, table(STEPS["cp1251"]).encode("cp1251")).schema
    later = log_from(tmp_path, table(["Да"]).encode("cp1251"), like=like)
    assert (traces(later), later.warnings) == ({"1": ["Да"]}, ())


def test_a_letter_far_into_a_file_counts(tmp_path):
    log = log_from(tmp_path, table(["Check"] * 40_000 + ["Prüfen"]))
    assert list(log.activities.categories) == ["Check", "Prüfen"]


def test_the_option_wins_over_a_byte_order_mark(tmp_path):
    marked = codecs.BOM_UTF8 + table(["Prüfen"]).encode("cp1252")
    assert traces(log_from(tmp_path, marked, encoding="cp1252")) == {"1": ["Prüfen"]}
    with pytest.raises(ProcinvError, match=r"not text.*--encoding"):
        log_from(tmp_path, table(["Pay"]).encode("utf-16"), encoding="cp1252")


def test_a_suffix_does_not_tell_the_compression(tmp_path):
    assert log_from(tmp_path, table(["A"]), "unpacked.csv.gz").event_count == 1
    assert log_from(tmp_path, gzip.compress(table(["A"]).encode()), "log.bz2").event_count == 1


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_damage_within_a_packed_file_is_named(tmp_path, suffix):
    path = tmp_path / f"log.{suffix}"
    with xopen(path, "w", threads=0) as file:
        file.write(table(range(500)))
    assert read_event_log(path).event_count == 500
    data = path.read_bytes()
    path.write_bytes(data[:40] + bytes(40) + data[80:])
    with pytest.raises(ProcinvError, match="damaged"):
        read_event_log(path)


@pytest.mark.parametrize("start", [b"RDX3\nX\n", b"X\n"])
def test_a_file_of_r_data_is_no_table(tmp_path, start):
    numbers = b"\0\0\0\3\0\4\3\1" + b"\0\0\0\x2c\0\0\0\t" * 5000
    with pytest.raises(ProcinvError, match="not an event log or table"):
        log_from(tmp_path, gzip.compress(start + numbers), "log.RData")
