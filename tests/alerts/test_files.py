from datetime import date
from decimal import Decimal

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from alerts.feeds import spellings
from alerts.models import DailyPrice, FeedProblem, Quote
from tests.support.commands import manage
from tests.support.markets import price

CLEAN = [
    (date(2020, 3, 13), Decimal("1785"), 8809700),
    (date(2020, 3, 16), Decimal("1689.15"), 8917300),
]


@pytest.fixture
def load(db, tmp_path):
    def run(text, *options, name="AMZN.csv"):
        (tmp_path / name).write_text(text)
        return manage("import_prices", tmp_path / name, *options)

    return run


def days():
    return list(DailyPrice.objects.order_by("day").values_list("day", "close", "volume"))


@pytest.mark.parametrize(
    "text",
    [
        "Date,Close,Adj Close,Volume\n2020-03-13,1785,1,8809700\n2020-03-16,1689.150024,1,8917300",
        "Date, Close/Last, Volume\n03/16/2020, $1689.15, 8917300\n03/13/2020, $1785, 8809700",
        "Prices\n\nDATE;CLOSE;VOLUME\n13.03.2020;1.785;8.809.700\n\n16.03.2020;1.689,15;8.917.300",
        'Date,Close*,Volume\n"Mar 13, 2020","1,785.00","8,809,700"\n16-Mar-20,1689.15,8.9173E+06',
        "Date\tClose\tVolume\n2020-03-13 00:00:00-04:00\t1785\t8809700.0\n43906\t1689.15\t8917300",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(load, text):
    assert load(text) == "AMZN: 2 days, 2020-03-13 to 2020-03-16\n"
    assert days() == CLEAN
    assert (price("AMZN"), Quote.objects.get().previous_close) == (Decimal("1689.15"), 1785)


@pytest.mark.parametrize(
    ("row", "option", "day", "close"),
    [
        ("03/04/2020;10", ["--dates", "day-first"], date(2020, 4, 3), 10),
        ("2020-03-04;1,785", ["--decimal", "."], date(2020, 3, 4), 1785),
    ],
)
def test_an_ambiguous_file_is_refused_until_an_option_settles_it(load, row, option, day, close):
    with pytest.raises(CommandError):
        load(f"Date;Close\n{row}")
    assert option[0] in FeedProblem.objects.get().problem
    load(f"Date;Close\n{row}", *option)
    assert days() == [(day, close, None)]
    assert not FeedProblem.objects.exists()


@pytest.mark.parametrize(
    "row",
    ["2020-03-12,null", "2020-03-12,0", "2020-03-12,-3", "2020-03-12,1,5", "2020-03-12", "soon,5"],
)
def test_a_bad_row_is_shown_and_invents_no_move(load, row):
    output = load(f"Date,Close\n2020-03-11,10\n{row}\n2020-03-13,20")
    assert "row 3 is left out" in output
    assert FeedProblem.objects.get().subject == "row 3"
    assert list(DailyPrice.objects.values_list("previous_close", flat=True)) == [None, None]


def test_a_mistyped_ticker_makes_no_instrument(load):
    assert "'KO.' is not a ticker" in load("Symbol,Date,Close\nKO.,2020-03-11,9\nko,2020-03-12,9")
    assert str(Quote.objects.get().instrument) == "KO"


def test_rows_that_disagree_about_a_day_are_both_left_out(load):
    load("Date,Close\n2020-03-11,10\n2020-03-11,10\n2020-03-12,11\n2020-03-12,44")
    assert days() == [(date(2020, 3, 11), 10, None)]


@pytest.mark.parametrize(
    ("name", "ticker"), [("nasdaq_AAPL.csv", "AAPL"), ("BRK-B (1).csv", "BRK-B"), ("F.csv", "F")]
)
def test_the_ticker_comes_from_the_files_name(load, name, ticker):
    assert load("Date,Close\n2020-03-11,10", name=name).startswith(f"{ticker}: ")


def test_a_file_that_names_no_ticker_needs_the_option(load):
    with pytest.raises(CommandError):
        load("Date,Close\n2020-03-11,10", name="HistoricalData_1612.csv")
    assert load("Date,Close\n2020-03-11,10", "--ticker", "ko", name="data.csv").startswith("KO: ")


def test_a_file_that_cannot_be_read_stops_no_other(db, tmp_path):
    (tmp_path / "KO.csv").write_text("Date,Close\n2020-03-11,10")
    with pytest.raises(CommandError, match="1 of 2 files"):
        manage("import_prices", tmp_path / "GONE.csv", tmp_path / "KO.csv")
    assert price("KO") == 10


def test_two_vendors_files_invent_no_move_between_them(load):
    load("Date,Close\n2020-03-11,400\n2020-03-12,404")
    load("Date,Close\n2020-03-13,100\n2020-03-16,101")
    closes = DailyPrice.objects.order_by("day").values_list("previous_close", flat=True)
    assert list(closes) == [None, 400, None, 100]


@given(st.decimals(0, 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_price_is_read_back_in_any_convention(value, marks):
    cell = f"{value:,f}".translate(str.maketrans(",.", marks))
    assert spellings.number(cell, spellings.decimal_mark([cell])) == value
