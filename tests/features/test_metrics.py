from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from notifications.features import access
from notifications.models import DeliveryRecord, Provider
from notifications.pipeline import latency
from notifications.transports.base import Verdict
from tests.factories import RecipientFactory, TenantFactory, many_recipients
from tests.support.work import accept, drain, fan_out

TOKEN = "a-token-for-prometheus"


@pytest.fixture(autouse=True)
def nothing_noted():
    latency._noted.clear()


@pytest.fixture
def scrape(client, settings):
    """Reads the page once, and gives the sum of a series over the labels that are left out."""
    settings.METRICS_TOKEN = TOKEN

    def read():
        page = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
        samples = [
            s for family in text_string_to_metric_families(page.text) for s in family.samples
        ]

        def value(name, **labels):
            named = (s for s in samples if s.name == f"tocsin_{name}")
            found = [s.value for s in named if labels.items() <= s.labels.items()]
            return sum(found) if found else None

        return value

    return read


@pytest.mark.parametrize(
    ("expected", "given"), [("", ""), (TOKEN, ""), (TOKEN, "wröng"), (TOKEN, None)]
)
def test_the_page_is_closed_without_its_token(client, settings, tenant, expected, given):
    settings.METRICS_TOKEN = expected
    secret = access.create_api_key(tenant, "a tenant's key") if given is None else given
    assert client.get("/metrics", headers={"Authorization": f"Bearer {secret}"}).status_code == 401


def test_messages_show_in_each_queue_and_then_in_their_outcomes(clock, api, smtp, scrape):
    accept(people := many_recipients(3))
    accept(people[0], send_at=timezone.now() + timedelta(days=1))
    clock.shift(timedelta(seconds=40))
    assert api.get("metrics").json()["queues"]["fan_out"] == {
        "depth": 3,
        "later": 1,
        "age_seconds": 40,
    }

    fan_out()
    clock.shift(timedelta(seconds=5))
    value = scrape()
    assert (value("queue_depth", queue="email"), value("queue_age_seconds", queue="email")) == (
        3,
        5,
    )
    assert (value("queue_depth", queue="fan_out"), value("queue_later")) == (0, 1)

    DeliveryRecord.objects.filter(recipient=people[0]).update(status="dead", due_at=None)
    drain()
    value, counts = scrape(), api.get("metrics").json()["counts"]
    for status, number in {"sent": 2, "dead": 1, "pending": 0, "failed": 0}.items():
        assert (
            value("messages", channel="email", status=status) == counts["email"][status] == number
        )
    assert counts["in_app"]["sent"] == 3


def test_the_api_counts_from_a_day(clock, api, ana):
    clock.move_to("2027-03-01T12:00Z")
    accept(ana)
    drain()
    clock.move_to("2027-03-31T12:00Z")
    assert api.get("metrics").json()["counts"]["in_app"]["sent"] == 0
    assert api.get("metrics?since=2027-03-01").json()["counts"]["in_app"]["sent"] == 1
    assert api.get("metrics?since=March").status_code == 422


def test_answer_times_from_several_stores_add_up(api, smtp, scrape):
    Provider.objects.update(name='Mail "one"\n')
    provider = Provider.objects.get()
    for batch in ([0.05] * 10, [0.05] * 8 + [0.3]):
        for seconds in batch:
            latency.note(provider, Verdict.SENT, seconds)
        latency.store()
    latency.note(provider, Verdict.TRY_AGAIN, 38.8)
    latency.store()

    value = scrape()
    bounds = ("0.025", "0.05", "0.5", "30.0", "+Inf")
    assert [value("provider_latency_seconds_bucket", le=le) for le in bounds] == [0, 18, 19, 19, 20]
    assert value("provider_latency_seconds_sum", provider=provider.name) == pytest.approx(40)
    assert value("provider_answers_total", verdict="rejected") == 0
    [shown] = api.get("metrics").json()["providers"]
    assert shown["answers"] == {"sent": 19, "try_again": 1}
    assert (shown["mean_seconds"], shown["p50_seconds"], shown["p95_seconds"]) == (2, 0.05, 0.5)


def test_a_key_sees_nothing_of_another_tenants_sending(api, smtp, scrape):
    other = RecipientFactory(tenant=TenantFactory(slug="other"))
    accept(other)
    fan_out()
    latency.note(Provider.objects.get(), Verdict.SENT, 0.1)
    latency.store()
    own = api.get("metrics").json()
    assert (own["counts"]["in_app"]["sent"], own["queues"]["email"]["depth"]) == (0, 0)
    assert own["providers"] == []
    assert scrape()("queue_depth", tenant="other") == 1


def test_channels_without_a_provider_are_timed_each_as_one(db, scrape):
    for channel in ("slack", "webhook", "webhook"):
        latency.note(Provider(channel=channel), Verdict.SENT, 0.1)
    latency.store()
    value = scrape()
    assert [value("provider_answers_total", channel=each) for each in ("slack", "webhook")] == [
        1,
        2,
    ]
