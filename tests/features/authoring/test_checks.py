import pytest

from notifications import dispatcher
from notifications.features.authoring import catalogue, checks, previews, texts, variables, versions
from notifications.features.authoring.risks import Risks
from notifications.features.authoring.texts import Brief, Slot
from notifications.types import Payload
from tests.factories import make_type
from tests.support.work import fan_out

PUSH = Slot("push", "en")


@pytest.fixture
def brief(tenant):
    type_ = make_type("order", ["push"], {"title": "Hi"}, tenant=tenant)
    type_.data_fields.create(name="total", kind="number")
    type_.data_fields.create(name="note", is_required=False)
    type_.data_fields.create(name="due", kind="date", is_required=False)
    type_.data_fields.create(name="year", is_required=False)
    type_.refresh_from_db()
    return Brief(type_, tenant)


def problems(brief, body, slot=PUSH):
    return [str(each) for each in checks.problems(brief, slot, texts.read("push", {"body": body}))]


def risks(brief, body):
    return Risks(brief, brief.tenant).of(PUSH, texts.read("push", {"body": body}))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{{ totl }}", "Unknown variable 'totl'. Did you mean 'total'?"),
        ("{{ other[:3] }}", "Unknown variable 'other'."),
        ("{{ other.a.b | default(1) }}", "Unknown variable 'other'."),
        ("{{ recipient.nme }}", "Unknown variable 'recipient.nme'. Did you mean 'recipient.name'?"),
        ("{{ data.x }}", "Unknown variable 'data.x'."),
        ("{{ digest.count }}", "Unknown variable 'digest'."),
        ("{% if false %}{{ total | monye }}{% endif %}", "Unknown filter 'monye'."),
        ("{% if total is not huge %}{% endif %}", "Unknown test 'huge'."),
        ("{% include 'x' %}", "A template cannot use 'include'."),
        ("{{ total + }}", "Syntax error: unexpected end of variable block."),
    ],
)
def test_a_fault_is_named_with_its_line(brief, source, message):
    assert problems(brief, f"totl other {{# {{{{ other }}}} #}}\n{source}") == [
        f"Line 2: {message}"
    ]


@pytest.mark.parametrize(
    "source",
    [
        "a | b is c {{ 'd | e is f }}' }} {% raw %}{{ g | h }}{% endraw %}",
        "{% for row in note %}{{ row.a }}{{ loop.index }}{% endfor %}{% set n = 1 %}{{ n }}",
        "{{ recipient.attributes.plan }}{{ data.total }}{{ data.x | default('') }}",
        "{{ range(3) | join }}{% if note is none or note is not defined %}{% endif %}",
    ],
)
def test_a_sound_text_has_no_problem(brief, source):
    assert problems(brief, source) == []


def test_a_batch_has_the_digest_and_a_broadcast_has_no_data(brief):
    assert problems(brief, "{{ digest.count }}{{ total }}", Slot("push", "en", True)) == []
    assert problems(brief._replace(has_data=False), "{{ total }}") != []


def test_everything_in_the_picker_can_be_saved_and_sent_without_a_warning(brief):
    slot = Slot("push", "en", True)
    text = texts.read("push", {"body": " ".join(v.source for v in variables.offered(brief))})
    assert checks.problems(brief, slot, text) == []
    assert Risks(brief, brief.tenant).of(slot, text) == []


def test_every_built_in_text_passes_the_checks_and_renders_its_sample(tenant):
    for type_ in catalogue.types(tenant):
        brief = Brief(type_, tenant)
        data = previews.prepared(brief)
        for slot, standing in versions.standings(type_, tenant).items():
            text = texts.read(slot.channel, standing.live.text)
            assert checks.problems(brief, slot, text) == [], (type_.key, slot)
            assert previews.render(brief, slot, text, data).body


def test_publishing_counts_the_recent_events_that_lack_a_variable(brief, ana):
    dispatcher.dispatch(Payload("order", {"total": 1, "note": "a"}), to=ana)
    dispatcher.dispatch(Payload("order", {"total": 2}), to=ana)
    dispatcher.dispatch_many([dispatcher.Personal(Payload("order", {"total": 3}), ana)])
    fan_out()
    assert risks(brief, "{{ note }}") == [
        "2 of the last 3 events lack 'note'. Any like that will be refused."
    ]
    assert risks(brief, "{{ total }}{{ note | default('') }}") == []


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("{{ note }}", "'note' is optional"),
        ("{{ recipient.name }}", "People without 'recipient.name' will be skipped"),
        ("{{ total | date }}", "The sample data fails"),
    ],
)
def test_publishing_warns_of_what_could_fail_before_there_is_any_event(brief, body, warning):
    [given] = risks(brief, body)
    assert warning in given
