import io
import json
import re

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from notifications.features.broadcasts import drafts
from notifications.models import Category, Event
from notifications.models.broadcast import Broadcast
from tests.factories import RecipientFactory, TenantFactory
from tests.support.staff import browse_as, signed_in
from tests.support.timeline import at
from tests.support.work import drain, fan_out

PAGES = "/admin/notifications/broadcast"


@pytest.fixture
def staff(db):
    return signed_in()


def form(**fields):
    text = {"channel": "in_app", "language": "en", "text": {"title": "News", "body": "For you"}}
    return {
        "name": "Spring",
        "category": Category.objects.get(key="product_new_features").pk,
        "channels": ["in_app"],
        "message": json.dumps({"texts": [text]}),
        "audience": "everyone",
        "timing": "now",
        **fields,
    }


def confirm(staff, broadcast):
    return staff.post(f"{PAGES}/{broadcast.pk}/send/", {"seen": broadcast.updated_at.isoformat()})


def test_edits_to_a_draft_that_was_sent_meanwhile_are_refused_aloud(staff):
    staff.post(f"{PAGES}/add/", form())
    confirm(staff, broadcast := Broadcast.objects.get())
    page = staff.post(f"{PAGES}/{broadcast.pk}/change/", form(name="Late"), follow=True).text
    assert "edits were not saved" in page
    assert Broadcast.objects.get().name == "Spring"


def test_a_double_click_sends_once_and_a_changed_draft_not_at_all(staff):
    staff.post(f"{PAGES}/add/", form())
    seen = Broadcast.objects.get()
    staff.post(f"{PAGES}/{seen.pk}/change/", form(name="Changed"))
    confirm(staff, seen)
    assert not Event.objects.exists()
    seen.refresh_from_db()
    confirm(staff, seen), confirm(staff, seen)
    assert Event.objects.count() == 1


def test_a_time_is_read_in_the_zone_of_the_chosen_tenant(time, staff):
    brand = TenantFactory(timezone="Asia/Kathmandu")
    assert b"Whose broadcast" in staff.get(f"{PAGES}/add/").content
    staff.post(f"{PAGES}/add/?tenant={brand.pk}", form(timing="at", moment="2027-03-03T09:00"))
    draft = brand.broadcasts.get()
    assert draft.send_at == at("03-03 03:15")
    assert b'value="2027-03-03T09:00"' in staff.get(f"{PAGES}/{draft.pk}/change/").content


def workbook(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b"id\n007\nb\n",
        "\ufeffOur list\n\nName;E-Mail\nA;A@Example.org\n\nB;b@example.org\n".encode(),
        b"phone,email\n+351 912 345 678,\n,b@example.org\n",
        workbook(["ID"], ["007"], [], ["b"]),
    ],
)
def test_a_list_is_read_as_people_save_it(tenant, content):
    first = RecipientFactory(external_id="007", email="a@example.org", phone="+351912345678")
    second, _ = RecipientFactory(external_id="b"), RecipientFactory()
    assert drafts.read_list(tenant, content) == ([first.pk, second.pk], [])


def test_a_listed_address_means_its_owner_and_not_an_earlier_guest_too(time, tenant):
    time.accept([{"email": "a@example.org"}, {"email": "b@example.org"}])
    owner, guest = (
        RecipientFactory(email="A@example.org"),
        tenant.recipients.get(email="b@example.org"),
    )
    content = b"email\na@example.org\nb@example.org\n"
    assert drafts.read_list(tenant, content) == ([guest.pk, owner.pk], [])


def test_a_list_with_strangers_names_them_and_creates_nobody(staff, ana):
    def upload(**fields):
        file = SimpleUploadedFile("list.csv", b"id\nana\nnobody\n")
        return staff.post(f"{PAGES}/add/", form(audience="list", file=file, **fields))

    assert b"Row 3: Is not a recipient." in upload().content
    upload(skip_strangers="on")
    assert Broadcast.objects.get().recipient_ids == [ana.pk]
    assert ana.tenant.recipients.count() == 1


@pytest.mark.browser
def test_staff_write_forecast_send_pause_and_resume(site, page, staff, crowd, smtp):
    crowd[2].preference.delete(), crowd[6].preference.delete(), crowd[10].preference.delete()
    browse_as(staff, page, f"{site.url}{PAGES}/add/")
    page.locator("#id_name").fill("Spring")
    editor = page.locator("tocsin-editor")
    wanting = editor.locator("[data-part=channels] [role=tab]:has(.missing)")
    expect(wanting).to_contain_text(["In-app", "Push"])
    page.locator("#id_channels [value=push]").uncheck()
    page.locator("#id_channels [value=email]").check()
    expect(wanting).to_have_text([re.compile("In-app"), re.compile("Email")])
    editor.locator("[data-part=starts] button").first.click()
    editor.locator("[data-field=title] input").fill("News for {{ recipient.name }}")
    editor.locator("[data-part=source]").fill("Three new things.")
    expect(editor.locator("[data-part=stage]")).to_contain_text("News for Alex")
    editor.get_by_role("tab", name="Email").click()
    editor.locator("[data-part=starts] button", has_text="In-app").click()
    page.get_by_role("button", name="Review and send").click()

    expected = {c: page.locator(f"[data-forecast={c}]").inner_text() for c in ("In-app", "Email")}
    assert expected == {"In-app": "7", "Email": "6"}
    page.get_by_role("button", name="Confirm and send now").dblclick()
    expect(page.locator("#progress")).to_contain_text("sending")
    fan_out()
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#progress")).to_contain_text("paused")
    drain()
    assert smtp.received == []
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#progress")).to_contain_text("sending")
    drain()

    expect(page.locator("#progress h2")).to_contain_text("done", timeout=15_000)  # with no reload
    for channel, number in expected.items():
        expect(page.locator(f"[data-counts={channel}] .sent")).to_have_text(f"{number} sent")
    assert (len(smtp.received), Event.objects.count()) == (6, 1)
