import base64

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from notifications.models import DeviceToken
from tests.factories import DeviceFactory, RecipientFactory, TenantFactory
from tests.support.api import Api
from tests.support.inboxes import notify, refused
from tests.support.work import drain

DEVICES = "recipients/me/devices"
PHONE = {"token": "phone:1", "platform": "android"}


def encoded(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


POINT = (
    ec.generate_private_key(ec.SECP256R1())
    .public_key()
    .public_bytes(serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)
)
KEYS = {"p256dh": encoded(POINT), "auth": encoded(bytes(16))}
BROWSER = {"token": "https://push.example/1", "platform": "web", "kind": "webpush", "keys": KEYS}


def tokens(app, query=""):
    return [device["token"] for device in app.get(f"{DEVICES}?{query}").json()["results"]]


def test_registering_again_reactivates_the_same_device(app):
    first = app.post(DEVICES, PHONE)
    path = f"{DEVICES}/{first.json()['id']}"
    assert app.patch(path, {"is_active": False}).json() == first.json() | {"is_active": False}
    assert (tokens(app, "is_active=true"), tokens(app)) == ([], ["phone:1"])
    again = app.post(DEVICES, PHONE)
    assert (first.status_code, again.status_code) == (201, 200)
    assert again.json() == app.get(path).json()
    assert tokens(app, "is_active=true") == ["phone:1"]
    assert refused(app.get(f"{DEVICES}?is_active=yes")) == "is_active"


def test_a_second_person_on_the_phone_stops_the_firsts_pushes_waiting_ones_too(app, ana, fcm):
    app.post(DEVICES, PHONE)
    notify(ana, "For Ana")
    Api.of(ben := RecipientFactory()).post(DEVICES, PHONE)
    notify(ben, "For Ben")
    drain()
    assert [push["notification"]["title"] for push in fcm.received] == ["For Ben"]
    assert tokens(app) == []


def test_logout_removes_a_token_only_for_its_owner(app):
    ben = Api.of(RecipientFactory())
    ben.post(DEVICES, PHONE)
    assert app.post(f"{DEVICES}/logout", {"token": "phone:1"}).status_code == 204
    assert tokens(ben) == ["phone:1"]
    ben.post(f"{DEVICES}/logout", {"token": "phone:1"})
    assert tokens(ben) == []


def test_a_token_does_not_move_between_tenants(app):
    app.post(DEVICES, PHONE)
    assert Api.of(RecipientFactory(tenant=TenantFactory())).post(DEVICES, PHONE).status_code == 201
    assert tokens(app) == ["phone:1"]


def test_one_or_all_can_be_deleted(app, ana):
    first, *_ = DeviceFactory.create_batch(3, recipient=ana)
    others = DeviceFactory()
    assert app.delete(f"{DEVICES}/{first.pk}").status_code == 204
    assert refused(app.delete(DEVICES, {"token": "just this one"})) == "token"
    assert len(tokens(app)) == 2
    app.delete(DEVICES)
    assert list(DeviceToken.objects.all()) == [others]


def test_the_least_recently_used_gives_way_at_the_limit(app, settings):
    settings.MAX_DEVICES = 2
    for token in "abac":
        app.post(DEVICES, {**PHONE, "token": token})
    assert tokens(app, "is_active=true") == ["c", "a"]


def test_a_browser_subscription_keeps_its_keys_and_does_not_show_them(app):
    assert "keys" not in app.post(DEVICES, BROWSER).json()
    assert DeviceToken.objects.get(kind="webpush").keys == KEYS


@pytest.mark.parametrize(
    ("device", "field"),
    [
        ({"token": "ab" * 32, "platform": "ios"}, "token"),
        ({**PHONE, "token": "two words"}, "token"),
        ({**PHONE, "platform": "palm"}, "platform"),
        ({"token": BROWSER["token"], "platform": "web"}, "kind"),
        ({**BROWSER, "platform": "ios"}, "platform"),
        ({**BROWSER, "token": "https://127.0.0.1/push"}, "token"),
        ({**BROWSER, "keys": {**KEYS, "auth": "short"}}, "keys"),
        ({**BROWSER, "keys": {**KEYS, "p256dh": encoded(b"\4" + bytes(64))}}, "keys"),
        ({"token": BROWSER["token"], "platform": "web", "kind": "webpush"}, "keys"),
    ],
)
def test_a_device_that_could_not_be_sent_to_is_refused(app, device, field):
    assert refused(app.post(DEVICES, device)) == field
