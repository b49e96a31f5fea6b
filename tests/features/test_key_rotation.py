import pytest
from django.core.management import CommandError

from notifications.features import access
from notifications.models import DeliveryRecord, Provider
from notifications.pipeline import digests
from notifications.rendering import links
from notifications.transports.connection import callback_url
from tenders import sign_in
from tests.factories import smtp_provider
from tests.fakes.smtp import FakeSmtp
from tests.support.commands import manage
from tests.support.work import drain

EVENT = {"type": "message", "to": ["ana"], "data": {"title": "Hello", "body": "It works"}}


@pytest.fixture
def rotate(settings):
    old = settings.SECRET_KEY

    def rotate(*, retired=False):
        settings.SECRET_KEY = "a new key " * 6
        settings.SECRET_KEY_FALLBACKS = [] if retired else [old]
        settings.SECRET_KEY_RETIRED = [old] if retired else []

    return rotate


def test_a_provider_and_a_waiting_secret_outlive_the_key_they_were_stored_under(api, ana, rotate):
    with FakeSmtp(login=("tocsin", "hunter2")) as mail:
        smtp_provider(mail, "hunter2", options={"username": "tocsin"})
        api.post("events", {"type": "sendOTP", "to": ["ana"], "data": {"otp": "481516"}})
        rotate()
        manage("reseal_secrets")
        rotate(retired=True)
        drain()
    assert "481516" in mail.received[0].text


def test_a_secret_under_a_missing_key_is_named_and_left_as_it_is(db, rotate):
    provider = smtp_provider(FakeSmtp(), "hunter2")
    rotate(retired=True)
    with pytest.raises(CommandError, match=f"provider {provider.pk}.*SECRET_KEY_FALLBACKS"):
        manage("reseal_secrets")
    rotate()
    assert Provider.objects.get().secrets == {"password": "hunter2"}


def test_a_retired_key_opens_old_links_and_no_tokens(ana, rotate, settings):
    link, token = links.unsubscribe_url(ana.pk).rpartition("/")[2], access.mint_token(ana)[0]
    rotate()
    assert access.read_token(token).recipient == ana
    rotate(retired=True)
    assert links.read(link).recipient_id == ana.pk
    with pytest.raises(access.BadCredentials):
        access.read_token(token)
    settings.SECRET_KEY_RETIRED = []
    assert links.read(link) is None


def test_a_retired_key_opens_a_digest_but_no_sign_in_link_or_callback(client, ana, rotate):
    digest = DeliveryRecord.objects.create(tenant=ana.tenant, recipient=ana, channel="email")
    callback = callback_url(smtp_provider(FakeSmtp(), "hunter2"))
    urls = [digests.page_url(digest.pk), callback]
    pass_ = sign_in.link(ana)[0].rpartition("/")[2]
    rotate()
    assert [client.get(url).status_code for url in urls] == [200, 200]
    assert sign_in.holder(pass_) == ana
    rotate(retired=True)
    assert [client.get(url).status_code for url in urls] == [200, 404]
    assert sign_in.holder(pass_) is None


def test_a_retry_across_a_rotation_is_still_a_repeat(api, ana, rotate):
    first = api.post("events", EVENT, {"Idempotency-Key": "order-1"})
    rotate()
    again = api.post("events", EVENT, {"Idempotency-Key": "order-1"})
    assert (again.status_code, again.json()["id"]) == (200, first.json()["id"])
