from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from hypothesis import given
from hypothesis import strategies as st

from alerts.tasks import retry_unsent
from competitions import leaderboard, lifecycle, tasks
from competitions.models import Competition
from notifications.infra.errors import Refused
from notifications.models import NotificationType
from portfolios.models import Portfolio
from tests.factories import RecipientFactory, TenantFactory
from tests.support.api import Api
from tests.support.markets import buy, items, told
from tests.support.threads import at_once

TERMS = {
    "name": "Cup",
    "starts_at": "2027-03-02T16:00:00Z",
    "ends_at": "2027-03-03T21:00:00Z",
    "starting_cash": 1000,
}


@pytest.fixture
def create(market, api):
    def make(**terms):
        return Competition.objects.get(pk=api.post("competitions", TERMS | terms).json()["id"])

    return make


@pytest.fixture
def race(market, create):
    """Five people in a running competition, each all in on the ticker that is their name."""
    market.tick(**dict.fromkeys("ABCDE", 100))
    lifecycle.publish(cup := create(rank_step=2))
    lifecycle.start(cup)
    people = {name: RecipientFactory(external_id=name) for name in "ABCDE"}
    for name, recipient in people.items():
        buy(lifecycle.join(cup, recipient)[0].portfolio, **{name: 10})
    return cup, people


def news(people):
    found = {name: told(recipient, "competition") for name, recipient in people.items()}
    return {name: bodies for name, bodies in found.items() if bodies}


@given(st.lists(st.integers(0, 5)))
def test_a_rank_is_one_more_than_the_number_ahead(values):
    assert leaderboard.ranks(values) == [1 + sum(other > v for other in values) for v in values]


def test_publishing_invites_those_who_are_eligible_once(create, api, ana):
    pro = RecipientFactory(attributes={"plan": "pro", "in": True})
    elsewhere = RecipientFactory(attributes=pro.attributes, tenant=TenantFactory())
    cup = create(required_attributes=pro.attributes)
    assert Api.of(pro).get("recipients/me/competitions").json()["results"] == []
    assert [api.post(f"competitions/{cup.pk}/publish").status_code for _ in "12"] == [200, 422]

    [invitation] = items(pro)
    assert (invitation["title"], invitation["icon"]) == ("New Competition", "trophy-01")
    assert invitation["data"]["competition_id"] == str(cup.pk)
    assert told(ana) == told(elsewhere) == []
    join = f"recipients/me/competitions/{cup.pk}/join"
    answers = [Api.of(each).post(join).status_code for each in (ana, elsewhere, pro, pro)]
    assert answers == [404, 404, 201, 200]


def test_its_portfolio_trades_only_between_the_start_and_the_end(create, market, ana):
    market.tick(A=100)
    lifecycle.publish(cup := create())
    entry = Api.of(ana).post(f"recipients/me/competitions/{cup.pk}/join").json()["entry"]
    path = f"recipients/me/portfolios/{entry['portfolio_id']}"
    answers = []
    for moment in ("02 10:59", "02 11:00", "03 16:00"):
        market.at(f"2027-03-{moment}")
        order = {"ticker": "A", "side": "buy", "shares": 1}
        answers.append(Api.of(ana).post(f"{path}/orders", order).status_code)
    assert answers == [422, 201, 422]
    assert Api.of(ana).get(path).json()["cash"] == "900.00"
    assert Api.of(ana).delete(path).status_code == 422
    with pytest.raises(Refused, match="has ended"):
        lifecycle.join(cup, RecipientFactory())


def test_it_starts_and_finishes_by_itself(create, market):
    lifecycle.publish(cup := create())
    statuses = []
    for moment in ("02 10:59", "02 11:01", "03 16:01"):
        market.at(f"2027-03-{moment}")
        tasks.advance_competitions()
        statuses.append(Competition.objects.get(pk=cup.pk).status)
    assert statuses == ["published", "running", "finished"]


def test_the_leaderboard_has_ties_pages_and_no_ones_identity(race, market, api):
    cup, people = race
    market.tick(A=90, B=110, C=120, D=110, E=100)
    tasks.advance_competitions()
    rows = api.get(f"competitions/{cup.pk}/leaderboard").json()["results"]
    assert [(row["recipient"], row["rank"]) for row in rows] == [
        *(("C", 1), ("B", 2), ("D", 2), ("E", 4), ("A", 5))
    ]
    app = Api.of(people["A"])
    first = app.get(f"recipients/me/competitions/{cup.pk}/leaderboard?page_size=4").json()
    last = app.get(first["next"].partition("/api/v1/")[2]).json()
    assert first["results"][0].keys() == {"rank", "nickname", "value", "return_percent", "is_me"}
    assert first["results"][0]["nickname"].startswith("Player ")
    assert [(row["is_me"], row["return_percent"]) for row in last["results"]] == [(True, "-10.00")]
    assert last["next"] is None


def test_a_change_of_rank_is_told_when_it_matters_and_not_too_often(race, market):
    _, people = race
    tasks.advance_competitions()
    assert news(people) == {}  # all are level

    market.tick(A=105, B=104, C=103, D=102, E=101)
    tasks.advance_competitions()
    assert news(people) == {n: [f"You are now #{r} of 5 in Cup"] for r, n in enumerate("ABC", 1)}

    market.tick(A=104, B=105, C=102, D=103)
    tasks.advance_competitions()
    assert news(people)["D"] == ["You are now #3 of 5 in Cup, from #4"]
    assert len(news(people)["C"]) == 1  # too soon

    market.clock.shift(timedelta(hours=1))
    tasks.advance_competitions()
    assert news(people)["C"][1] == "You are now #4 of 5 in Cup, from #3"
    assert len(news(people)["A"]) == 1  # one place

    market.tick(A=103, D=104)
    tasks.advance_competitions()
    assert news(people)["A"][1] == "You are now #3 of 5 in Cup, from #1"
    assert "E" not in news(people)


def test_each_entrant_gets_one_result_which_then_stands(transactional_db, race, market, api):
    cup, people = race
    market.tick(A=112.5, B=112.5, C=90)
    market.at("2027-03-03 16:01")
    at_once(2, tasks.advance_competitions)
    market.tick(C=500)
    tasks.advance_competitions()
    assert news(people)["B"] == ["You finished #1 of 5 in Cup, with a return of +12.50%"]
    assert news(people)["C"] == ["You finished #5 of 5 in Cup, with a return of -10.00%"]
    assert api.get(f"competitions/{cup.pk}/leaderboard").json()["results"][-1]["recipient"] == "C"


def test_a_finish_that_is_interrupted_is_completed_by_the_next_run(race):
    cup, people = race

    def crash(execute, sql, *rest):
        if "portfolios_holding" in sql:
            raise OperationalError
        return execute(sql, *rest)

    with connection.execute_wrapper(crash), pytest.raises(OperationalError):
        lifecycle.finish(cup)
    assert news(people) == {}
    tasks.advance_competitions()
    assert news(people)["A"] == ["You finished #1 of 5 in Cup, with a return of 0.00%"]


def test_one_that_is_extended_while_it_is_valued_goes_on(race, market):
    cup, people = race
    market.at("2027-03-03 16:01")

    def extend(execute, sql, *rest):
        if "portfolios_holding" in sql:
            lifecycle.save(cup, ends_at=cup.ends_at + timedelta(days=1))
        return execute(sql, *rest)

    with connection.execute_wrapper(extend):
        tasks.advance_competitions()
    assert (Competition.objects.get().status, news(people)) == ("running", {})


def test_finishing_early_closes_trading(race, api):
    cup, people = race
    assert api.post(f"competitions/{cup.pk}/finish").json()["status"] == "finished"
    with pytest.raises(Refused, match="only while"):
        buy(people["A"].portfolios.get(), A=-1)


@pytest.mark.parametrize(
    "change",
    [
        {"starting_cash": 5},
        {"starts_at": "2027-03-03T00:00:00Z"},
        {"ends_at": "2027-03-01T00:00:00Z"},
        {"ends_at": "9999-01-01T00:00:00Z"},
        {"rank_step": 0},
        {"required_attributes": {"plan": ["a"]}},
    ],
)
def test_a_change_that_is_unfair_or_senseless_is_refused(race, api, change):
    answer = api.patch(f"competitions/{race[0].pk}", change)
    assert [error["field"] for error in answer.json()["errors"]] == list(change)


def test_deleting_one_takes_its_portfolios(race, api):
    assert api.delete(f"competitions/{race[0].pk}").status_code == 204
    assert not Portfolio.objects.exists()


def test_refused_results_go_once_the_template_is_mended_and_refused_updates_do_not(race, market):
    cup, people = race
    type_ = NotificationType.objects.get(key="competition_update")
    own = type_.templates.create(tenant=cup.tenant, channel="in_app")
    own.publish(own.add_version(title="{{ nothing }}", body="Body"))
    market.tick(A=105)
    tasks.advance_competitions()
    lifecycle.finish(cup)
    own.publish(own.add_version(title="Cup", body="{{ kind }} {{ rank }}"))
    retry_unsent()
    assert news(people)["A"] == ["results 1"]
