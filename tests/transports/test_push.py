from urllib.parse import quote

import orjson
from hypothesis import given
from hypothesis import strategies as st

from notifications.models import DeliveryRecord, Provider, Tenant
from notifications.rendering import Content
from notifications.transports import connect, fcm_message
from notifications.transports.base import Address, Outgoing
from tests.factories import DeviceFactory, fcm_provider
from tests.fakes.fcm import FakeFcm
from tests.support.api import Api
from tests.transports.rigs import TEXT, Fcm, WebPush, through

LINK, IMAGE = "https://example.org/a", "https://example.org/a.png"
RICH = TEXT | {"action_url": LINK, "image_url": IMAGE, "android_channel": "orders"}


@through(Fcm)
def test_fcm_gets_the_image_the_link_and_the_android_channel(rig):
    rig.person.devices.update(platform="web")
    rig.send(text=RICH)
    [push] = rig.fake.received
    assert push["notification"]["image"] == IMAGE
    assert push["data"]["url"] == push["webpush"]["fcm_options"]["link"] == LINK
    assert push["android"]["notification"]["channel_id"] == "orders"
    assert push["apns"]["payload"]["aps"]["mutable-content"] == 1


@through(Fcm)
def test_a_link_that_is_not_https_does_not_cost_the_message(rig):
    rig.person.devices.update(platform="web")
    assert rig.send(text=TEXT | {"action_url": "app://a", "image_url": "/a.png"}).status == "sent"
    assert rig.fake.received[0]["data"]["url"] == "app://a"


@through(Fcm)
def test_a_token_of_another_project_is_kept(rig):
    rig.fake.refuse(403, "SENDER_ID_MISMATCH")
    assert (rig.send().reason, rig.is_retired()) == ("rejected", False)


@given(
    st.text(),
    st.dictionaries(st.text(min_size=1) | st.just("from"), st.text()),
    st.integers(1, 500),
)
def test_any_push_fits_and_keeps_what_routes_it(text, data, repeats):
    data = {key: value * repeats for key, value in data.items()} | {"type": "note"}
    content = Content(text * repeats, text * repeats)
    message = Outgoing("1", Tenant(), Address("t", 1, "token"), content, data)
    body = fcm_message.request_body(message)
    sent = orjson.loads(body)["message"]["data"]
    assert len(body) <= fcm_message.MAX_BYTES
    assert sent["type"] == "note"
    assert "from" not in sent
    assert sent.items() <= data.items()


short = st.text(max_size=20) | st.sampled_from(["%(title)b", "100%", '"', "\\"])


@given(short, short, short, st.sampled_from(["web", "ios"]), st.integers(0, 9), st.booleans())
def test_a_filled_frame_is_what_firebase_would_build(text, path, token, platform, badge, is_urgent):
    url = "https://example.org/" + quote(path)
    content = Content(text, text[::-1], action_url=url, image_url=url, android_channel=path)
    address = Address(f"t{token}", 1, "fid" if is_urgent else "token", platform)
    data = {"type": text, f"k{path}": token, "url": url}
    message = Outgoing("1", Tenant(), address, content, data, badge, is_urgent=is_urgent)
    shape = fcm_message.shape_of(message)
    built = fcm_message.build(shape, address.value, "1", content.title, content.body, data)
    assert orjson.loads(fcm_message.request_body(message)) == {"message": orjson.loads(str(built))}


@through(WebPush)
def test_a_browser_gets_its_key_and_then_a_push_that_only_it_can_read(rig):
    assert Api.of(rig.person).get("push/vapid-key").json() == {"public_key": rig.fake.server_key}
    rig.send(text=RICH)
    [call] = rig.fake.received
    opened = rig.fake.opened(call)
    assert (opened["url"], opened["image"], opened["data"]["type"]) == (LINK, IMAGE, "note")
    assert b"Hello" not in call.body


@through(WebPush)
def test_each_device_goes_by_its_own_network(rig):
    DeviceFactory(recipient=rig.person)
    assert rig.send("Without Firebase").event.deliveries.count() == 1
    with FakeFcm() as firebase:
        fcm_provider(firebase)
        rig.send("With it")
    assert (len(rig.fake.received), len(firebase.received)) == (2, 1)
    assert DeliveryRecord.objects.values("lane").distinct().count() == 2


@through(WebPush)
def test_a_vapid_key_can_be_brought_as_pem(rig):
    provider = Provider.objects.get()
    pem = connect(provider)._vapid.private_pem().decode()
    provider.secrets = {"private_key": pem.replace("\n", "")}  # as a password box keeps it
    assert connect(provider).public_key == rig.fake.server_key
