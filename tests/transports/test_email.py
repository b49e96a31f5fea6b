import email
import email.policy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notifications.models import Provider, Tenant
from notifications.rendering import Content
from notifications.transports import connect, mime
from notifications.transports.base import Address, Attachment, Outgoing, Verdict
from notifications.transports.connection import News, callback_url
from notifications.transports.email_services import SERVICES
from tests import factories
from tests.fakes.base import loopback_tls
from tests.fakes.http import FakeHttp
from tests.fakes.smtp import FakeSmtp
from tests.transports.rigs import Mailgun, Smtp, through

AWKWARD = [
    "=?utf-8?q?x?=",
    "--=_alternative",
    "--=_mixed",
    "\n.\n",
    "\r",
    " \n",
    '"',
    ",",
    "é" * 80,
]


def texts(**alphabet):
    characters = st.characters(codec="utf-8", **alphabet)
    return st.lists(st.text(characters) | st.sampled_from(AWKWARD), max_size=6).map("".join)


lines = texts(exclude_categories=["C", "Zl", "Zp"]).map(lambda text: " ".join(text.split()))
files = st.builds(
    Attachment,
    st.from_regex(r'[a-zé😀][a-zé😀 ";]{0,80}\.pdf', fullmatch=True),
    st.sampled_from(["application/pdf", "text/csv", "message/rfc822"]),
    st.binary(),
)


def outgoing(content=Content("Hello", "Text", html="<p>Text</p>"), tenant=None, **fields):  # noqa: B008
    tenant = tenant or Tenant(platform_name="Brand", sender_email="news@example.org")
    return Outgoing("1-1", tenant, Address("ana@example.org"), content, {}, **fields)


@given(
    lines,
    lines.filter(lambda name: 0 < len(name) < 150),
    texts(),
    texts(),
    st.lists(files, max_size=2),
)
def test_the_standard_parser_reads_back_every_header_and_part(subject, name, text, html, attached):
    tenant = Tenant(sender_name=name, sender_email="news@example.org", reply_to="help@exämple.org")
    content = Content(subject, text, html=html, unsubscribe_url="https://example.org/u/1")
    raw = mime.build(outgoing(content, tenant, attachments=attached)).content
    parsed = email.message_from_bytes(raw, policy=email.policy.default)

    assert raw.isascii()
    assert all(len(line) <= 998 and not {10, 13} & set(line) for line in raw.split(b"\r\n"))
    assert not any(part.defects for part in parsed.walk())
    assert parsed["Subject"] == subject
    [sender] = parsed["From"].addresses
    assert (sender.display_name, sender.addr_spec) == (name, "news@example.org")
    assert (parsed["To"], parsed["Reply-To"]) == ("ana@example.org", "help@xn--exmple-cua.org")
    assert parsed["List-Unsubscribe"] == "<https://example.org/u/1>"
    for kind, written in (("plain", text), ("html", html)):
        read = parsed.get_body([kind]).get_payload(decode=True)
        assert read == b"\r\n".join(written.encode().splitlines())
    found = [part for part in parsed.walk() if part.is_attachment()]
    assert [(part.get_filename(), part.get_payload(decode=True)) for part in found] == [
        (each.filename, each.content) for each in attached
    ]


@through(Smtp, Mailgun)
def test_mail_has_its_sender_reply_address_attachment_and_one_click_headers(rig, tenant):
    tenant.sender_name, tenant.sender_email = "Ana, Inc.", "news@example.org"
    tenant.reply_to = "help@example.org"
    tenant.save()
    rig.person.refresh_from_db()
    rig.send(attachments=[Attachment("a.pdf", "application/pdf", b"%PDF\xff")])
    [got] = rig.fake.received
    if isinstance(rig, Smtp):
        [file] = got.parsed.iter_attachments()
        headers, file = dict(got.parsed), (file.get_filename(), file.get_content())
    else:
        headers, file = {k.removeprefix("h:").title(): v for k, v in got.items()}, got["attachment"]
    assert (headers["From"], file) == ('"Ana, Inc." <news@example.org>', ("a.pdf", b"%PDF\xff"))
    assert headers["Reply-To"] == "help@example.org"
    assert headers["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert headers["List-Unsubscribe"].strip("<>") in rig.shown(got)


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("is_trusted", [True, False])
def test_tls_needs_a_good_certificate(
    db, tmp_path, monkeypatch, loopback_allowed, security, is_trusted
):
    context, certificate = loopback_tls(tmp_path)
    with FakeSmtp(context, starttls=security == "starttls", login=("user", "pass")) as fake:
        options = {"security": security, "username": "user"}
        connection = connect(
            factories.smtp_provider(fake, "pass", options=options, is_trusted=is_trusted)
        )
        assert "CERTIFICATE_VERIFY_FAILED" in connection.send(outgoing()).result().detail
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert connection.send(outgoing()).result().verdict is Verdict.SENT
    assert [mail.is_encrypted for mail in fake.received] == [True]


def test_a_server_without_starttls_gets_nothing_when_it_is_asked_for(db):
    with FakeSmtp() as fake:
        connection = connect(factories.smtp_provider(fake, options={"security": "starttls"}))
        assert connection.send(outgoing()).result().verdict is Verdict.PROVIDER_DOWN
    assert not fake.attempts


@through(Smtp)
@pytest.mark.parametrize("pipelines", [True, False])
def test_a_session_is_kept_and_is_replaced_when_the_server_drops_it(rig, pipelines):
    rig.fake.pipelines = pipelines
    sent = [rig.send("One"), rig.send("Two")]
    rig.fake.stop()
    rig.fake.start()
    assert {record.status for record in [*sent, rig.send("Three")]} == {"sent"}
    assert rig.fake.sessions_opened == 2


@through(Smtp)
@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("552 5.2.2 Mailbox full", "rejected"),
        ("550 5.1.10 No mail for this domain", "dead_address"),
        ("550 5.1.1 <a@b>: Sender address rejected", "provider_down"),
        ("450 4.2.0 ana@example.org is greylisted", "temporary_error"),
        ("450 4.2.1 The user is receiving too much mail", "temporary_error"),
        ("452 4.5.3 Too many messages for this session", "provider_down"),
        ("550 5.4.5 Daily user sending limit exceeded", "provider_down"),
        ("552 5.3.4 Too much data", "rejected"),
    ],
)
def test_smtp_replies_are_read_by_their_codes(rig, reply, reason):
    rig.fake.refuse(reply)
    record = rig.send()
    assert (record.reason, rig.is_retired()) == (reason, reason == "dead_address")
    assert "ana@" not in record.errors[0]["detail"]


@pytest.mark.parametrize("kind", sorted(SERVICES.keys() - {"mailgun"}))
def test_each_other_service_is_called_with_its_key_and_takes_callbacks(db, client, kind):
    with FakeHttp() as fake:
        fake.refuse(503)
        secrets = {each.name: "key" for each in SERVICES[kind].settings if each.is_secret}
        provider = Provider.objects.create(
            channel="email", kind=kind, secrets=secrets, options={"endpoint": fake.url}
        )
        assert connect(provider).send(outgoing()).result().verdict is Verdict.PROVIDER_DOWN
    [call] = fake.attempts
    assert any("key" in value or "a2V5" in value for value in call.headers.values())
    assert all(part in call.body for part in (b"ana@example.org", b"Hello", b"1-1"))
    assert client.post(callback_url(provider), "{", "application/json").status_code == 400


def test_another_services_callback_is_read_by_anymail(db, rf):
    provider = Provider(channel="email", kind="postmark", secrets={"server_token": "key"})
    bounce = {
        "RecordType": "Bounce",
        "Type": "HardBounce",
        "ID": 7,
        "Metadata": {"reference": "1-1"},
    }
    [report] = connect(provider).read_callback(rf.post("/", bounce, "application/json"))
    assert report[:3] == ("7", News.BOUNCED, "1-1")


@through(Smtp)
def test_a_refusal_that_quotes_a_secret_field_is_stored_without_it(rig):
    factories.make_type("note", ["email"]).data_fields.create(name="title", is_secret=True)
    rig.fake.refuse("554 5.7.1 The subject 'open sesame' looks like spam", "message")
    assert rig.send("open sesame").errors[0]["detail"].endswith("subject '***' looks like spam")
