import json
from datetime import timedelta

import pytest
from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from lxml import html

from notifications.admin.base import url_of
from notifications.admin.editor import EditorField, Saved
from notifications.features.authoring import versions
from notifications.features.authoring.texts import Brief, Slot
from notifications.models import Category, NotificationType, Template, TemplateVersion
from notifications.models.audit import AuditEntry
from tests.factories import TenantFactory, make_type
from tests.support.staff import list_of, member, signed_in

PUSH = {"channel": "push", "language": "en"}


@pytest.fixture
def editor(db):
    return signed_in("Editor")


@pytest.fixture
def message(db):
    return NotificationType.objects.get(key="message")


def fields(client, url, form=0):
    """What a page's form posts when it is left as it is."""
    page = html.fromstring(client.get(url).content)
    return dict(page.xpath("//*[@id='content']//form[@method='post']")[form].form_values())


def write(client, type_, query="", button="save", **text):
    posted = {"texts": json.dumps({"texts": [PUSH | {"text": text}]}), button: ""}
    return client.post(url_of(type_, "templates") + query, posted, follow=True)


def call(client, type_, name, tenant, body):
    url = reverse("admin:notifications_notificationtype_calls", args=[type_.pk, name])
    return client.post(f"{url}?tenant={tenant.pk}", body, "application/json")


def test_a_type_is_made_with_its_fields_channels_and_nudges(editor, message, tenant):
    url = list_of(NotificationType, "add")
    posted = fields(editor, url) | {"name": "Order", "key": "order", "entity_field": "id"}
    posted |= {
        "category": message.category_id,
        "expires_after_0": "1.5",
        "expires_after_1": "hours",
    }
    assert "no data field named" in editor.post(url, posted).text
    posted |= {
        "data_fields-TOTAL_FORMS": 1,
        "data_fields-0-name": "id",
        "data_fields-0-kind": "text",
    }
    posted |= {"nudges-TOTAL_FORMS": 1, "nudges-0-follow_up": message.pk, "channels-1-delay_0": 5}
    response = editor.post(url, posted | {"nudges-0-after_0": 2, "nudges-0-after_1": "days"})

    type_ = NotificationType.objects.get(key="order", tenant=tenant)
    assert response.url == url_of(type_, "templates")
    assert (type_.expires_after, type_.nudges.get().after) == (timedelta(hours=1.5), timedelta(2))
    assert {c: use.delay.seconds for c, use in type_.by_channel.items()} == {
        "in_app": 0,
        "email": 300,
    }
    assert editor.post(url_of(type_), fields(editor, url_of(type_))).status_code == 302
    assert NotificationType.objects.get(pk=type_.pk).expires_after == type_.expires_after
    assert "already a type" in editor.post(url, posted | {"key": "message"}).text


def test_a_shared_types_settings_are_changed_on_a_copy(editor, message, tenant):
    assert editor.post(url_of(message), {"name": "Ours"}).status_code == 403
    editor.post(url_of(message, "copy"), fields(editor, url_of(message)))
    copy = NotificationType.objects.get(key="message", tenant=tenant)
    assert editor.post(url_of(copy), fields(editor, url_of(copy)) | {"name": "Ours"}).url
    listed = editor.get(list_of(NotificationType)).text
    assert (url_of(copy) in listed, url_of(message) in listed) == (True, False)
    assert editor.get(url_of(message, "templates")).url == url_of(copy, "templates")


def test_a_category_has_a_field_for_each_language(editor, tenant):
    url = list_of(Category, "add")
    posted = fields(editor, url) | {"key": "general", "label_en": "Orders"}
    assert "already a category" in editor.post(url, posted).text
    editor.post(url, posted | {"key": "orders", "new_language": "pt_br", "new_label": "Pedidos"})
    category = tenant.category_set.get()
    editor.post(url_of(category), fields(editor, url_of(category)) | {"label_en": "Buying"})
    assert tenant.category_set.get().labels == {"en": "Buying", "pt-BR": "Pedidos"}
    assert "Général (fr)" in editor.get(url_of(Category.objects.get(key="general"))).text


def test_the_list_shows_missing_translations_in_a_fixed_number_of_queries(editor, tenant):
    def listed():
        with CaptureQueriesContext(connection) as queries:
            return editor.get(list_of(NotificationType)).text, len(queries)

    page, count = listed()
    for key in "abc":
        french = make_type(key, ["email", "push"], tenant=tenant).templates.create(
            channel="push", language="fr"
        )
        french.publish(french.add_version(title="Salut"))
    later, later_count = listed()
    assert later.count("Missing for Email") - page.count("Missing for Email") == 3
    assert later_count == count


def test_only_a_superuser_writes_for_every_tenant_or_for_another(editor, message, tenant):
    other = TenantFactory()
    theirs = make_type("theirs", tenant=other)
    for type_, query in [(message, "?tenant=*"), (message, f"?tenant={other.slug}"), (theirs, "")]:
        assert write(editor, type_, query, title="x").status_code == 404
    for type_, whose in [(message, other), (theirs, tenant)]:
        assert call(editor, type_, "preview", whose, PUSH | {"text": {}}).status_code == 404
    write(editor, message, title="Ours")
    write(signed_in(), message, "?tenant=*", title="All")
    drafts = Template.objects.exclude(draft=None).values_list("tenant", "draft__title")
    assert dict(drafts) == {tenant.pk: "Ours", None: "All"}


def test_a_viewer_previews_but_neither_saves_nor_sends(message, tenant):
    viewer, asked = (
        signed_in("Viewer"),
        PUSH | {"text": {"title": "<b>{{ title }}"}, "to": "a@b.org"},
    )
    assert viewer.get(url_of(message, "templates")).status_code == 200
    assert "&lt;b&gt;Your report" in call(viewer, message, "preview", tenant, asked).json()["html"]
    assert call(viewer, message, "test", tenant, asked).status_code == 403
    assert write(viewer, message, title="x").status_code == 403
    assert viewer.get(list_of(NotificationType, "import_templates")).status_code == 403


def test_a_draft_that_was_saved_after_the_review_is_not_published_unseen(editor, message):
    assert "is optional" in write(editor, message, button="publish", title="{{ url }}").text
    reviewed = fields(editor, url_of(message, "publish"))
    write(editor, message, title="Later")
    assert "have changed" in editor.post(url_of(message, "publish"), reviewed, follow=True).text
    assert Template.objects.exclude(tenant=None).get().published is None


def test_rolling_back_keeps_a_draft_and_discarding_keeps_what_is_live(editor, message):
    for title in ("One", "Two"):
        write(editor, message, title=title)
        editor.post(url_of(message, "publish"), fields(editor, url_of(message, "publish")))
    write(editor, message, title="Three")
    own = Template.objects.exclude(tenant=None)
    history = url_of(message, "versions") + "?channel=push&language=en"
    one, _, three = own.get().versions.order_by("number")
    compared = html.fromstring(editor.get(f"{history}&version={three.pk}&against={one.pk}").text)
    assert compared.xpath("//del/text() | //ins/text()") == ["One", "Three"]
    editor.post(history, {"version": one.pk, "action": "publish"})
    assert (own.get().published, own.get().draft) == (one, three)
    editor.post(history, {"version": three.pk, "action": "discard"})
    assert (own.get().published, own.get().draft) == (one, None)


def test_a_first_version_is_shown_as_removing_nothing(db):
    first = TemplateVersion(template=Template(channel="email"), body="<p>Hi</p>", format="html")
    assert dict(versions.differences(None, first)) == {
        "body": [("+", "<p>Hi</p>")],
        "format": [("+", "html")],
    }


def test_an_import_is_previewed_before_it_changes_anything(editor):
    url = list_of(NotificationType, "import_templates")
    file = [{"channel_id": "sms", "name": "hello", "message": "Hi\n{who}"}]
    upload = SimpleUploadedFile("old.json", json.dumps(file).encode())
    shown = editor.post(url, fields(editor, url) | {"file": upload}).text
    assert "New type hello." in shown
    assert not NotificationType.objects.filter(key="hello").exists()
    hidden = html.fromstring(shown).xpath("//*[@id='content']//form")[0].form_values()
    editor.post(url, dict(hidden) | {"confirm": "publish"})
    url = list_of(NotificationType, "export_templates")
    exported = editor.post(url, fields(editor, url)).json()["templates"]
    assert "Hi\n{{ who }}" in [each.get("body") for each in exported]


def test_the_field_gives_another_page_every_text_that_remains(message, tenant):
    (request := RequestFactory().get("/")).user = member("Broadcaster")
    saved = {Slot("push", tag): Saved({"title": tag}) for tag in ("en", "fr")}
    field = EditorField(request, Brief(message, tenant, has_data=False), saved, channels=["push"])

    def cleaned(*edits):
        return field.clean(json.dumps({"texts": edits}))

    written = cleaned(PUSH | {"text": None}, PUSH | {"language": "de", "text": {"title": "Hallo"}})
    assert {slot.language: text["title"] for slot, text in written.texts.items()} == {
        "fr": "fr",
        "de": "Hallo",
    }
    for bad in (PUSH | {"text": {"title": "{{ title }}"}}, {"channel": "sms", "text": {}}, "x"):
        with pytest.raises(forms.ValidationError):
            cleaned(bad)


def test_sample_data_is_saved_or_the_page_says_why_not(editor, message, tenant):
    posted = {"texts": json.dumps({"sample": {"title": "Ours"}})}
    for type_, is_kept in [(message, False), (make_type("own", tenant=tenant), True)]:
        page = editor.post(url_of(type_, "templates"), posted, follow=True).text
        type_.refresh_from_db()
        assert (type_.sample_data == {"title": "Ours"}) == is_kept
        assert ("sample data is saved" in page) == is_kept
        assert ("sample data was not saved" in page) != is_kept


@pytest.mark.parametrize("role", ["Editor", None])
def test_work_on_a_shared_type_goes_in_the_trail_of_the_tenant_it_was_for(role, message, tenant):
    other = TenantFactory()
    client, query = signed_in(role, tenant, other), f"?tenant={other.slug}"
    write(client, message, query, title="Theirs")
    review = url_of(message, "publish") + query
    client.post(review, fields(client, review))
    call(client, message, "test", other, PUSH | {"text": {"title": "Hi"}, "to": "a@b.org"})
    entries = AuditEntry.objects.filter(model="notifications.notificationtype")
    assert [entry.tenant for entry in entries] == [other] * 3
