from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning import activities, demo, reminders, rules
from learning.days import DAY
from learning.models import Activity, Learner, ProtectionItem
from notifications.models import Event, NotificationType
from tests.factories import many_recipients
from tests.support.threads import at_once
from tests.support.work import drain, inbox

START = date(2027, 3, 1)


def test_two_quests_on_one_day_count_once_and_midnight_starts_another(student):
    eva = student("Pacific/Kiritimati")
    moments = ["03-01 00:00", "03-01 23:59", "03-02 00:00"]
    assert [eva.at(moment).finishes()["streak"] for moment in moments] == [1, 1, 2]


def test_progress_is_right_before_the_job_has_run(student):
    eva = student()
    eva.at("03-01 10:00").finishes()
    eva.gets_items(1)
    seen = [eva.at(day).progress for day in ("03-02 23:59", "03-03 00:00", "03-04 00:00")]
    assert [(p["streak"], p["protection_items"]) for p in seen] == [(1, 1), (1, 0), (0, 0)]


def test_several_missed_days_make_one_message(student, run_jobs):
    eva = student()
    eva.at("03-01 10:00").finishes()
    eva.gets_items(3)
    eva.at("03-04 10:00")
    run_jobs(times=2)
    [item] = inbox(eva.recipient)
    assert item["body"] == "2 protection items saved your 1-day streak. You have 1 left."


def test_an_item_granted_after_the_missed_day_is_kept_and_saves_nothing(student, run_jobs):
    eva = student()
    eva.at("03-01 10:00").finishes()
    eva.at("03-03 00:01").gets_items(1)
    run_jobs()
    assert (eva.progress["streak"], eva.progress["protection_items"], eva.told) == (0, 1, [])


def test_a_quest_reported_late_mends_the_streak(student, run_jobs):
    eva = student()
    eva.at("03-01 10:00").finishes()
    eva.at("03-03 08:00")
    run_jobs()
    assert eva.finishes()["streak"] == 1
    assert eva.finishes(when="03-02 23:50")["streak"] == 3


def test_a_quest_reported_late_returns_the_item_and_stops_the_message(student, run_jobs):
    eva = student()
    eva.at("03-01 10:00").finishes()
    eva.gets_items(1)
    eva.at("03-03 00:00")
    run_jobs(then=lambda: eva.finishes(when="03-02 23:59"))
    drain()
    assert (eva.progress["streak"], eva.progress["protection_items"], eva.told) == (2, 1, [])


def test_a_day_lost_by_flying_east_is_excused(student, run_jobs):
    eva = student("America/Los_Angeles")
    eva.at("03-01 10:00").finishes()
    eva.at("03-02 09:00").moves_to("Pacific/Auckland")  # where it is the 3rd
    run_jobs()
    assert eva.finishes()["streak"] == 2


def test_a_day_lived_twice_by_flying_west_counts_once_and_needs_no_reminder(student, run_jobs):
    eva = student("Pacific/Auckland")
    eva.at("03-02 10:00").finishes()
    eva.moves_to("America/Los_Angeles")  # where it is the 1st
    for moment in ("03-01 18:00", "03-02 18:00"):
        eva.at(moment)
        run_jobs()
    assert (eva.finishes()["streak"], eva.told) == (1, [])
    assert eva.at("03-03 10:00").finishes()["streak"] == 2


def test_a_broken_template_does_not_refuse_a_quest(student, caplog):
    type_ = NotificationType.objects.get(key="learning_streak_protected")
    template = type_.templates.get(channel="in_app", language="en")
    template.publish(template.add_version(title="{{ streak // items_left }}", body="Saved"))
    eva = student()
    eva.at("03-01 10:00").finishes()
    eva.gets_items(1)
    assert eva.at("03-03 00:01").finishes()["streak"] == 2
    assert "could not be told" in caplog.text


@given(st.lists(st.booleans(), max_size=25), st.integers(0, 4))
def test_counting_day_by_day_and_recounting_agree_with_a_plain_walk(finished, granted):
    streak, longest, left = 0, 0, granted
    for has_quest in finished:
        if has_quest:
            streak += 1
        elif streak and left:
            left -= 1
        else:
            streak = 0
        longest = max(longest, streak)

    days = {START + DAY * number: has_quest for number, has_quest in enumerate(finished)}
    learner, items = Learner(), [ProtectionItem(granted_on=START) for _ in range(granted)]

    def counted():
        return learner.streak, learner.longest_streak, sum(not item.used_on for item in items)

    for day, has_quest in days.items():
        rules.advance(learner, [day] * has_quest, items, day)
    assert counted() == (streak, longest, left)
    rules.recount(learner, {day for day in days if days[day]}, items, max(days, default=START))
    assert counted() == (streak, longest, left)


@pytest.mark.postgres
def test_simultaneous_reports_and_jobs_count_and_remind_once(transactional_db, student):
    eva = student().at("03-01 10:00")

    results = at_once(
        6, lambda: activities.record([activities.Finished(eva.recipient, "q", "quest")])
    )
    assert sorted(result.duplicate for [result] in results) == [False] + [True] * 5
    eva.at("03-02 18:00")
    at_once(6, reminders.send_due)
    assert Event.objects.get().recipient_count == 1


def test_demo_data_has_streaks_sends_nothing_and_can_be_filled_twice(tenant, clock):
    people = many_recipients(12)
    demo.fill(tenant, people)
    first = Activity.objects.count(), ProtectionItem.objects.count()
    demo.fill(tenant, people)
    assert first == (Activity.objects.count(), 8)
    assert Learner.objects.filter(streak__gt=1).exists()
    assert not Event.objects.exists()
