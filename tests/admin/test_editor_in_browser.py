"""The template editor, as staff use it."""

import re

import pytest
from lxml import html
from playwright.sync_api import expect

from notifications import dispatcher
from notifications.admin.base import url_of
from notifications.models import Template
from notifications.types import Payload
from tests.factories import make_type
from tests.support.staff import browse_as, signed_in
from tests.support.work import drain

pytestmark = pytest.mark.browser

FIRST = {"title": "Your order", "body": "<p>It is on its way.</p>", "format": "html"}


@pytest.fixture
def order(tenant):
    tenant.host = "https://shop.test"
    tenant.save()
    type_ = make_type("order", ["email"], FIRST, tenant=tenant, sample_data={"id": "A-1"})
    type_.data_fields.create(name="id")
    return type_


@pytest.fixture
def editor(live_server, page, order):
    page.set_default_timeout(15_000)
    expect.set_options(timeout=15_000)
    browse_as(signed_in("Editor"), page, live_server.url + url_of(order, "templates"))
    expect(visual(page)).to_contain_text("on its way")
    return page


def visual(page):
    return page.locator(".ProseMirror")


def source(page):
    return page.locator("textarea[aria-label=Message]")


def preview(page):
    return page.frame_locator("iframe[title='The email']")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def switch(page, mode):
    press(page, mode)
    expect(page.locator("[inert]")).to_have_count(0)


def answer(page, confirm="OK", **values):
    for label, value in values.items():
        page.locator("dialog").get_by_label(label).fill(value)
    page.locator("dialog").get_by_role("button", name=confirm).click()
    expect(page.locator("dialog")).to_have_count(0)


def publish(page):
    page.get_by_role("button", name="Review and publish").click()
    press(page, "Publish")
    expect(page.get_by_text(re.compile("Published [0-9]"))).to_be_visible()


def sent(smtp, ana, **data):
    dispatcher.dispatch(Payload("order", data), to=ana)
    drain()
    return smtp.received[-1]


def test_a_link_with_a_variable_is_written_previewed_tested_published_and_rolled_back(
    editor, smtp, ana
):
    visual(editor).click()
    editor.keyboard.press("Control+End")
    editor.keyboard.type(" Order {{ id }} for ")
    press(editor, "Insert variable")
    editor.get_by_label("Search variables").fill("recipient.name")
    editor.keyboard.press("Enter")
    expect(editor.locator(".te-chip")).to_have_count(2)
    editor.keyboard.type(": ")
    press(editor, "Add a link")
    answer(editor, Address="/orders/{{ id | urlencode }}?a=1&b=2", Text="track it")

    link = preview(editor).get_by_role("link", name="track it")
    expect(link).to_have_attribute("href", "https://shop.test/orders/A-1?a=1&b=2")
    expect(preview(editor).locator(".card")).to_contain_text("Order A-1 for Alex Example: track")
    editor.get_by_text("Sample data").click()
    editor.get_by_label("id", exact=True).fill("B 2")
    expect(link).to_have_attribute("href", "https://shop.test/orders/B%202?a=1&b=2")

    with editor.expect_response(re.compile("/editor/test/")):
        press(editor, "Send me a test")
        answer(editor, "Send", To="ana@example.org")
    drain()
    expect(editor.get_by_role("status")).to_have_text("Sent to ana@example.org.")
    assert "Order B 2 for Ana" in smtp.received[0].text
    assert "track it" not in sent(smtp, ana, id="1").text

    publish(editor)
    assert 'href="https://shop.test/orders/2?a=1&amp;b=2"' in sent(smtp, ana, id="2").html

    editor.get_by_role("link", name="History").click()
    editor.get_by_role("link", name="Default text").click()
    expect(editor.locator("del")).to_contain_text("track it")
    press(editor, "Roll back to this")
    expect(editor.get_by_text("Went back to the default text.")).to_be_visible()
    assert "track it" not in sent(smtp, ana, id="3").text


KEPT = [
    "<p>Hi{% if id > 'a' and id < \"z\" %} <strong>{{ id }}</strong>{% endif %} &amp; bye</p>",
    '<ul>\n{% for x in [id, "b"] %}\n<li><a href="{{ route(\'/p\', q=x) }}">{{ x }}</a></li>\n'
    "{% endfor %}\n</ul>",
    '{% if id %}\n<h2>A</h2>\n{% else %}\n<p><img src="{{ tenant.logo_url }}" alt="B"></p>\n'
    "{% endif %}",
    '<p><a href="/x{% if id %}?id={{ id }}{% endif %}">go <em>now</em></a>{# note #}</p>',
    '<blockquote>\n<p>a<br>b</p>\n</blockquote>\n<ol start="3">\n<li>1 * 2 &lt; 3</li>\n</ol>',
]
SOURCE_ONLY = [
    "<table>{% for x in [id] %}<tr><td>{{ x }}</td></tr>{% endfor %}</table>",
    '<p style="color: red">a</p>',
    "<p>a</p><!--[if mso]>b<![endif]-->",
    '<p>{% if id %}<a href="/x">{% endif %}a{% if id %}</a>{% endif %}</p>',
    "<p>{% raw %}{{ a }}{% endraw %}</p>",
]


def test_tags_survive_the_visual_editor_and_what_it_would_lose_stays_as_source(editor):
    for body in KEPT + SOURCE_ONLY:
        switch(editor, "HTML")
        source(editor).fill(f"<p>Start</p>\n{body}")
        switch(editor, "Visual")
        if body in KEPT:
            visual(editor).get_by_text("Start").click()
            editor.keyboard.press("End")
            editor.keyboard.type("!")
            switch(editor, "HTML")
        else:
            expect(editor.get_by_text("The visual editor would lose that")).to_be_visible()
        expect(source(editor)).to_have_value(f"<p>Start{'!' * (body in KEPT)}</p>\n{body}")


def test_html_says_the_same_as_markdown(editor):
    def card(mark):
        expect(preview(editor).locator(".card")).to_contain_text(mark)
        shown = preview(editor).locator(".card").inner_html().replace(mark, "")
        return re.sub(r"\s*(<[^>]+>)\s*", r"\1", shown)

    for number, body in enumerate(KEPT):
        switch(editor, "HTML")
        source(editor).fill(f"{body}\n<p>First{number}</p>")
        before = card(f"First{number}")
        switch(editor, "Markdown")
        markdown = source(editor).input_value()
        assert "<p>" not in markdown
        source(editor).fill(markdown.replace("First", "Second"))
        assert card(f"Second{number}") == before


def test_a_refused_save_names_the_line_and_keeps_the_edits_of_every_tab(editor, order):
    switch(editor, "Markdown")
    source(editor).fill("Hello\n\n{{ idd }}")
    expect(editor.locator(".te-problems")).to_contain_text("Line 3: Unknown variable 'idd'.")
    press(editor, "Language")
    answer(editor, "Add", Tag="PT_br")
    press(editor, "Copy from English")
    source(editor).fill("Olá {{ id }}")
    press(editor, "Save draft")

    expect(editor.get_by_text("Email, en, body: Line 3")).to_be_visible()
    assert not Template.objects.exclude(draft=None).exists()
    expect(source(editor)).to_have_value("Olá {{ id }}")
    editor.get_by_role("tab", name="English").click()
    source(editor).fill("Hello {{ id }}")
    publish(editor)
    own = order.templates.exclude(tenant=None)
    assert dict(own.values_list("language", "published__body")) == {
        "en": "Hello {{ id }}",
        "pt-BR": "Olá {{ id }}",
    }


def test_a_script_in_a_template_does_not_run_in_the_console(editor):
    switch(editor, "HTML")
    script = "document.body.append('It ran')"
    source(editor).fill(f'<p>Safe</p><script>{script}</script><img src="x" onerror="{script}">')
    switch(editor, "Visual")
    expect(preview(editor).locator(".card")).to_contain_text("Safe")
    assert preview(editor).get_by_text("It ran").count() == 0
    assert "It ran" not in editor.locator("body").inner_text()


LOOKS = """() => [...document.body.querySelectorAll("*")].map((element) => {
    const style = getComputedStyle(element), box = element.getBoundingClientRect()
    const looks = ["color", "backgroundColor", "font", "border", "display", "textDecoration"]
    return [element.localName, box.x, box.y, box.width, ...looks.map((name) => style[name])]
})"""
PASTE = """(element, text) => {
    const clipboardData = new DataTransfer()
    clipboardData.setData("text/plain", text)
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }))
}"""


@pytest.mark.parametrize("name", ["postmark_welcome_inlined.html", "cerberus_fluid.html"])
def test_a_designers_document_is_pasted_and_looks_the_same_on_arrival(
    shared, editor, smtp, ana, name
):
    document = (shared / "email" / name).read_text()
    data = {name: f"https://x.test/{name}" for name in re.findall(r"{{(\w+)}}", document)}
    visual(editor).evaluate(PASTE, document)
    expect(source(editor)).to_have_value(document)
    if data:
        editor.get_by_role("button", name="to the type's data fields").click()
        expect(editor.get_by_text("Saved.")).to_be_visible()
    publish(editor)
    arrived = sent(smtp, ana, id="1", **data).html

    original = re.sub(r"{{(\w+)}}", lambda found: data[found[1]], document)
    comments = [
        [comment.text for comment in html.fromstring(each).xpath("//comment()")]
        for each in (original, arrived)
    ]
    assert comments[0] == comments[1]
    tab = editor.context.new_page()
    for width, scheme in [(900, "light"), (375, "light"), (900, "dark")]:
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        looks = []
        for each in (original, arrived):
            tab.set_content(each)
            looks.append(tab.evaluate(LOOKS))
        assert looks[1][:-2] == looks[0]  # the last two are the unsubscribe footer


@pytest.mark.parametrize("mode", ["Visual", "HTML"])
def test_markdown_is_not_shown_as_empty_when_the_server_cannot_convert_it(editor, mode):
    switch(editor, "Markdown")
    source(editor).fill("**Kept**")
    editor.route(re.compile("/editor/markdown/"), lambda route: route.abort())
    switch(editor, mode)
    expect(source(editor)).to_be_visible()
    expect(source(editor)).to_have_value("**Kept**")
    expect(editor.get_by_text("The server could not convert")).to_be_visible()
