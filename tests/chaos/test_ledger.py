import pytest

from tests.chaos.ledger import Arrival, Doubt, judge

MAIL = ("email", "ana", "Hello")
KILL = Doubt("kill", 9.75, 10)


@pytest.mark.parametrize(
    ("copies", "wrong", "excused"),
    [
        ([("a", 1, 2)], {}, {}),
        ([], {"lost": 1}, {}),
        ([("a", 9, 11), ("a", 20, 21)], {}, {"kill": 1}),
        ([("a", 9, 9.76), ("a", 20, 21)], {}, {"kill": 1}),
        ([("a", 9, 9.74), ("a", 20, 21)], {"repeats with no excuse": 1}, {}),
        ([("a", 10.01, 11), ("a", 20, 21)], {"repeats with no excuse": 1}, {}),
        ([("a", 9, 11), ("a", 20, 21), ("a", 30, 31)], {"repeats with no excuse": 1}, {"kill": 1}),
        ([("a", 9, 11), ("b", 20, 21)], {"repeats under a new id": 1}, {"kill": 1}),
    ],
)
def test_only_a_send_that_a_fault_left_in_doubt_may_repeat(copies, wrong, excused):
    verdict = judge({MAIL}, [Arrival(MAIL, *copy) for copy in copies], [KILL])
    assert (+verdict[0], verdict[1]) == (wrong, excused)


@pytest.mark.parametrize(("grace", "unexcused"), [(0.5, 1), (1, 0)])
def test_grace_allows_for_a_result_that_was_stored_late(grace, unexcused):
    wrong, *_ = judge({MAIL}, [Arrival(MAIL, "a", 8, 9), Arrival(MAIL, "a", 20, 21)], [KILL], grace)
    assert wrong["repeats with no excuse"] == unexcused


def test_a_thaw_excuses_one_send_for_each_connection():
    mails = [("email", name, "Hello") for name in "abc"]
    arrivals = [Arrival(mail, "id", at, at) for mail in mails for at in (5, 10)]
    wrong, excused, _ = judge(set(mails), arrivals, [Doubt("thaw", 9, 12, {"email": 2})])
    assert (+wrong, excused) == ({"repeats with no excuse": 1}, {"thaw": 2})
