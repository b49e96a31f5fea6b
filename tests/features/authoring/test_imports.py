import json
from datetime import timedelta

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from notifications import dispatcher
from notifications.features.authoring import catalogue, files, imports, single_brace
from notifications.infra.errors import Refused
from notifications.models import NotificationType, Template, TemplateVersion
from notifications.pipeline import intake
from notifications.types import Payload
from tests.factories import TenantFactory, make_type
from tests.notification_types.test_starters import rendered
from tests.rendering.support import ANA, text
from tests.support.commands import manage
from tests.support.work import drain


def old(name, message, channel="sms", **rest):
    return {"channel_id": channel, "language_id": "en", "name": name, "message": message, **rest}


def run(tenant, file, **options):
    return imports.run(tenant, files.read(json.dumps(file).encode()), **options)


@pytest.mark.parametrize(
    ("data", "name", "greeting"), [({}, "Ana", "Ana"), ({"name": "Bo"}, "Ana", "Bo"), ({}, "", "")]
)
def test_a_single_brace_text_replaces_a_starter_for_one_tenant(tenant, data, name, greeting):
    tenant.android_app_hash = "FA+9qCX9VSu"
    message = "{name}, your sign-in code is {otp}.{sms_retriever_hash_block}"
    report = run(tenant, [old("send2FA", message, subject="Sign-in code", id=7)])
    assert (report.changes, report.summary) == ([], "0 new, 1 changed, 0 unchanged")
    ours, theirs = (
        rendered(each, "send2FA", {"otp": "0042", **data}, ANA._replace(name=name))["sms", "en"]
        for each in (tenant, TenantFactory())
    )
    assert ours.body == f"{greeting}, your sign-in code is 0042.\nFA+9qCX9VSu"
    assert theirs.body.startswith("Brand")


def test_a_missing_type_is_created_with_its_secrets_and_can_be_sent(transactional_db, ana, smtp):
    body = "<style>@media print{#a{color:red}}</style><p>{card}: {PIN}</p>"
    run(ana.tenant, [old("cardPin", body, "EMAIL", subject="Card {card}")])
    event = dispatcher.dispatch(Payload("cardPin", {"card": "<4>", "PIN": "7301"}), to=ana).event
    drain()
    [mail] = smtp.received
    assert (mail.subject, mail.text.splitlines()[0]) == ("Card <4>", "<4>: 7301")
    assert "7301" not in str(event.data)
    with pytest.raises(Refused, match=r"data\.card"):
        dispatcher.dispatch(Payload("cardPin", {"PIN": "1"}), to=ana)


def test_a_new_field_of_a_shared_type_is_optional_and_goes_on_the_tenants_own_copy(tenant):
    report = run(tenant, [old("DEPOSIT", "{transaction.amount}, so {balance}")])
    own, shared = (intake.find_type(each, "DEPOSIT") for each in (tenant, TenantFactory()))
    assert [(f.name, f.is_required) for f in own.fields[len(shared.fields) :]] == [
        ("balance", False)
    ]
    assert "'balance' is optional" in report.templates[0].warnings[0]
    contents = rendered(tenant, "DEPOSIT", {"amount": "5", "currency": "USD", "balance": "9"})
    assert contents["sms", "en"].body == "5, so 9"
    assert contents["push", "en"].body == "Your deposit of $5.00 has arrived."


@given(st.lists(st.sampled_from([*"{}%#: \n'", "{a}", "{{ a }}", "x:y;"]), max_size=12))
def test_all_but_a_placeholder_stays_as_written(pieces):
    written = "".join(f"<{piece}>" if "a" in piece else piece for piece in pieces) + "."
    expected = written.replace("{{ a }}", "A").replace("{a}", "A")
    assert text(single_brace.source(written), {"a": "A"}) == expected


@pytest.mark.parametrize(
    ("written", "shown"),
    [("p{width:100%}", "p{width:100%}"), ("{{a}}{ a }", "AA"), ('{"k":{a}}', '{"k":A}')],
)
def test_braces_that_are_not_placeholders_are_kept(written, shown):
    assert text(single_brace.source(written), {"a": "A"}) == shown


@pytest.mark.parametrize(
    ("entry", "place"),
    [
        (old("b", "{first name}"), "message"),
        (old("b", "{amount:.2f}"), "message"),
        (old("b", "{0}"), "message"),
        (old("b", None), "message"),
        (old("b", "x", "fax"), "channel"),
        (old("b", "x", language_id="English"), "language"),
        (old("b c", "x"), "type"),
        (old("b", "x", "email"), "title"),
        (old("a", "another text"), ""),
        ({"type": "b", "channel": "sms", "body": "{{ x"}, "body"),
        ({"type": "b", "channel": "sms", "bodi": "x"}, "bodi"),
        ("x", ""),
    ],
)
def test_one_bad_entry_is_named_and_nothing_is_imported(tenant, entry, place):
    with pytest.raises(Refused) as raised:
        run(tenant, [old("a", "fine"), entry])
    assert raised.value.field == f"templates[1].{place}".strip(".")
    assert not NotificationType.objects.filter(tenant=tenant).exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(encoding):
    file = json.dumps([old("a", "Olá\r\n{x}")], indent=2, ensure_ascii=False).replace("\n", "\r\n")
    [entry] = files.read(file.encode(encoding)).entries
    assert entry.text["body"] == "Olá\n{{ x }}"


def test_an_export_carries_types_categories_and_texts_to_another_tenant(tenant):
    category = tenant.category_set.create(key="orders", labels={"en": "Orders"})
    first = make_type("a", ["push"], {"title": "{{ x }}"}, tenant=tenant, category=category)
    first.data_fields.create(name="x", kind="number", is_secret=True)
    first.nudges.create(follow_up=make_type("b", [], tenant=tenant), after=timedelta(hours=1))
    exported, other = files.export(tenant), TenantFactory()
    imports.run(other, files.read(exported))
    assert files.export(other) == exported
    assert catalogue.types(other).filter(tenant=other).count() == 2
    again = imports.run(other, files.read(exported))
    assert (again.changes, {each.status for each in again.templates}) == ([], {"unchanged"})


def test_seeding_adds_what_is_missing_and_keeps_an_edit(tenant):
    edited, gone = Template.objects.filter(type__key="message", channel="push")[:2]
    edited.publish(edit := edited.add_version(title="Ours"))
    gone.delete()
    assert (imports.seed(), imports.seed()) == (1, 0)
    assert Template.objects.get(pk=edited.pk).published == edit


def test_the_commands_preview_import_and_export(tenant, tmp_path):

    (file := tmp_path / "old.json").write_text(json.dumps([old("hello", "Hi {who}")]))
    before = TemplateVersion.objects.count()
    assert "New field who in hello." in manage("import_templates", file, "--preview")
    assert TemplateVersion.objects.count() == before
    manage("import_templates", file, "--drafts")
    assert "Hi {{ who }}" not in manage("export_templates")
    assert "Imported: 1 new" in manage("import_templates", file)
    assert "Hi {{ who }}" in manage("export_templates")
    file.write_text("[{,]")
    with pytest.raises(CommandError, match="line 1 column 3"):
        manage("import_templates", file)
