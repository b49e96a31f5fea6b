import pytest

from notifications import dispatcher
from notifications.features import recipient_imports
from notifications.models import Recipient
from notifications.notification_types.general import Message
from tests.support import work
from tests.support.staff import PASSWORD, member

pytestmark = pytest.mark.browser


@pytest.fixture
def console(page, live_server, db):
    page.goto(f"{live_server.url}/admin/")
    page.fill("[name=username]", member("Support").username)
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    return page


def test_support_finds_out_why_an_email_did_not_arrive_and_replays_it(console, ana, smtp):
    smtp.refuse("554 5.7.1 Not today", stage="message", times=1)
    dispatcher.dispatch(Message(title="Your report", body="It is ready"), to=ana)
    work.drain()

    console.get_by_placeholder("Recipient, address or event").fill(ana.email)
    console.keyboard.press("Enter")
    console.get_by_role("link", name="Your report").click()
    console.get_by_text("Not today").wait_for()
    console.frame_locator("iframe").get_by_text("It is ready").first.wait_for()

    console.get_by_role("link", name="Deliveries").click()
    console.get_by_text("Replay failures").click()
    console.get_by_role("button", name="Replay failures").click()
    console.get_by_text("1 queued to be tried again.").wait_for()
    work.drain()
    assert [mail.to for mail in smtp.received] == [ana.email]


def test_an_import_shows_its_progress_without_a_reload(console, live_server):
    console.goto(f"{live_server.url}/admin/notifications/recipientimport/add/")
    file = {"name": "people.csv", "mimeType": "text/csv", "buffer": b"ID;Name\n007;Bo\n"}
    console.set_input_files("[name=file]", file)
    console.get_by_role("button", name="Upload and preview").click()
    console.get_by_text("rows checked so far").wait_for()
    recipient_imports.run_due()
    console.get_by_role("button", name="Import 1 row").click()
    console.get_by_text("0 of 1 rows").wait_for()
    recipient_imports.run_due()
    console.get_by_role("link", name="See the recipients").wait_for()
    assert Recipient.objects.get().external_id == "007"
