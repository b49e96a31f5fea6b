from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection

from notifications.features import preferences
from notifications.models import Event
from tenders import radar, searches
from tenders.models import SavedSearch, Tender, TenderMatch
from tenders.telling import digests
from tests.factories import DeviceFactory, RecipientFactory, many_recipients
from tests.support.threads import at_once
from tests.tenders.notices import heard, in_days, publish, release, search, store


def matched(saved):
    return sorted(saved.matches.values_list("tender__title", flat=True))


@contextmanager
def database_lost_at(statement):
    def fail(execute, sql, *rest):
        if sql.replace('"', "").startswith(statement):
            raise ConnectionError
        return execute(sql, *rest)

    with connection.execute_wrapper(fail), pytest.raises(ConnectionError):
        yield


def test_a_new_or_edited_search_gets_only_what_opens_later(ana):
    publish(release("a", "Old cleaning"), release("b", "Old catering"))
    mine = search(ana, keywords=["cleaning"])
    publish(release("c", "New cleaning"), release("a", "Old cleaning", days=40))
    searches.save(mine, filters={"keywords": ["catering"]})
    publish(release("d", "New catering"))
    assert matched(mine) == ["New catering", "New cleaning"]


def test_a_tender_is_new_when_it_first_opens_though_its_row_existed(ana):
    mine = search(ana)
    publish(release("a", "Planned", tag="planning", date=in_days(-2)))
    publish(release("b", "Lapsed", days=-1, date=in_days(-2)), release("c", tag="award"))
    assert matched(mine) == []
    publish(release("a", "Planned"), release("b", "Lapsed"))
    assert matched(mine) == ["Lapsed", "Planned"]


def test_an_empty_delta_reads_no_search(ana, django_assert_num_queries):
    search(ana)
    publish(release())
    with django_assert_num_queries(2) as context:  # the two looks for marked tenders
        radar.sweep()
    assert not any("savedsearch" in query["sql"] for query in context.captured_queries)


def test_queries_do_not_grow_with_people(ana, django_assert_max_num_queries):
    people = many_recipients(150)
    SavedSearch.objects.bulk_create(SavedSearch(recipient=p, instant_alert=True) for p in people)
    store([release(n) for n in range(5)], notify=True)
    with django_assert_max_num_queries(50):
        radar.sweep()
    assert TenderMatch.objects.exclude(notified_at=None).count() == 750


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO tenders_tendermatch",
        "INSERT INTO notifications_event",
        "UPDATE tenders_tendermatch",
        "UPDATE tenders_tender SET",
    ],
)
def test_a_crash_at_any_step_loses_and_repeats_nothing(ana, clock, statement):
    search(ana, instant=True)
    store(release(), notify=True)
    with database_lost_at(statement):
        radar.sweep()
    assert Event.objects.count() == TenderMatch.objects.exclude(notified_at=None).count()
    clock.shift(timedelta(minutes=5))
    radar.sweep()
    assert len(heard(ana)) == TenderMatch.objects.count() == 1


def test_matching_again_keeps_the_time_of_telling(ana, clock):
    search(ana, instant=True)
    publish(release())
    before = TenderMatch.objects.values().get()
    clock.shift(timedelta(hours=1))
    Tender.objects.update(is_new=True)
    radar.sweep()
    assert TenderMatch.objects.values().get() == before
    assert len(heard(ana)) == 1


@pytest.mark.parametrize("broken", [[], {"keywords": 5}, {"colour": "red"}, {"min_value": "x"}])
def test_a_broken_search_is_marked_and_stops_no_other(ana, broken):
    bad, good = search(ana), search(ana)
    SavedSearch.objects.filter(pk=bad.pk).update(filters=broken)
    publish(release())
    bad.refresh_from_db()
    assert (matched(bad), matched(good)) == ([], ["School cleaning"])
    assert bad.problem
    assert not searches.save(bad, filters={}).problem


def test_paused_searches_and_disabled_people_are_passed_over(ana):
    searches.save(search(ana), is_active=False)
    search(RecipientFactory(is_active=False))
    publish(release())
    assert not TenderMatch.objects.exists()


def test_an_alert_gives_the_facts_on_every_channel(ana, smtp, fcm):
    DeviceFactory(recipient=ana)
    search(ana, instant=True)
    facts = {"buyer": {"name": "O'Neil & <Sons>"}, "value": {"amount": 490000, "currency": "GBP"}}
    url = "https://example.org/n?a=1&b=(2)"
    publish(release(title="*Roof* [x](y)", submissionMethodDetails=url, **facts))
    [item], [mail], [push] = heard(ana), smtp.received, fcm.received
    assert item["title"] == mail.subject == "*Roof* [x](y)"
    assert item["body"].startswith("O'Neil & <Sons> · £490,000.00 · Deadline: June 4, 2027, 12:00")
    assert push["data"]["tender_id"] == str(Tender.objects.get().pk)
    assert "&lt;Sons&gt;" in mail.html
    assert "*Roof* [x](y)</a>" in mail.html
    assert url in mail.text


@pytest.mark.parametrize(
    ("language", "title", "body"),
    [
        ("fr", "2 nouveaux appels d'offres", "Date limite : 19 juin 2027"),
        ("pt", "2 novos concursos", "Prazo: 19 de junho de 2027"),
    ],
)
def test_alerts_are_in_the_readers_language_and_a_day_is_not_shifted(db, language, title, body):
    reader = RecipientFactory(language=language, timezone="Pacific/Auckland")
    search(reader, instant=True)
    publish(release("a", deadline="2027-06-19"))
    publish(release("b"), release("c"))
    first, second = heard(reader)
    assert (first["body"], second["title"]) == (body, title)


def test_one_poll_makes_one_alert_however_many_searches_and_tenders(ana, smtp):
    search(ana, instant=True), search(ana, instant=True, keywords=["school"])
    publish([release(n) for n in range(60)])
    [item] = heard(ana)
    assert item["title"] == "60 new tenders"
    assert len(item["data"]["tender_ids"].split(",")) == 20
    assert "And 40 more." in smtp.received[0].text


def test_what_was_alerted_is_never_in_the_digest_too(ana, clock):
    search(ana), search(ana, instant=True, keywords=["cleaning"])
    publish(release("a", "Cleaning"), release("b", "Catering"))
    clock.shift(timedelta(days=1))
    digests.send_due()
    alert, digest = heard(ana)
    assert alert["title"] == "Cleaning"
    assert digest["data"]["tender_ids"] == str(Tender.objects.get(title="Catering").pk)


def test_with_alerts_turned_off_matches_go_to_the_digest(ana, clock):
    preferences.update(ana, {"categories": {"tender_instant_alerts": False}}, "test")
    search(ana, instant=True)
    publish(release())
    assert TenderMatch.objects.get().notified_at is None
    clock.shift(timedelta(days=1))
    digests.send_due()
    assert [item["type"] for item in heard(ana)] == ["tender_digest"]


def test_workers_that_race_tell_each_person_once(transactional_db, ana, clock):
    search(ana, instant=True, keywords=["cleaning"]), search(ana)
    at_once(4, lambda: publish(release("a", "Cleaning"), release("b", "Catering")))
    clock.shift(timedelta(days=1))
    at_once(4, digests.send_due)
    at_once(4, lambda: publish(release("a", "Cleaning", days=50)))
    assert [item["type"] for item in heard(ana)] == [
        "tender_alert",
        "tender_digest",
        "tender_changed",
    ]
