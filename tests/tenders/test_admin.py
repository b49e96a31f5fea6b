import pytest
from django.utils import timezone

from tenders.models import DigestSetting, SavedSearch, Source, Tender, TenderMatch
from tenders.telling import digests
from tests.factories import RecipientFactory, TenantFactory, many_recipients
from tests.support.staff import browse_as, signed_in
from tests.tenders.notices import publish, release, search

ADMIN = "/admin/tenders"


@pytest.fixture
def root(db):
    return signed_in()


@pytest.fixture
def staff(tenant):
    return signed_in("Administrator")


@pytest.mark.parametrize("model", [Source, Tender, SavedSearch, TenderMatch, DigestSetting])
def test_pages_open_in_a_fixed_number_of_queries(root, model, django_assert_max_num_queries):
    for person in many_recipients(15):
        search(person), digests.set_interval(person, "weekly")
    publish([release(n) for n in range(15)])
    path = f"{ADMIN}/{model._meta.model_name}/"
    with django_assert_max_num_queries(12):
        assert root.get(path).status_code == 200
    assert root.get(f"{path}?q=school").status_code == 200
    assert root.get(f"{path}{model.objects.first().pk}/change/").status_code == 200


def test_one_click_enables_a_preset_for_superusers_alone(root, staff):
    source = Source.objects.first()
    for client, is_enabled in ((staff, False), (root, True)):
        client.post(f"{ADMIN}/source/{source.pk}/toggle/", {"switch": "on"})
        source.refresh_from_db()
        assert source.is_enabled == is_enabled


@pytest.mark.parametrize(("change", "is_kept"), [({"name": "TED"}, True), ({"query": "x"}, False)])
def test_a_source_that_is_pointed_elsewhere_starts_its_history_again(root, change, is_kept):
    Source.objects.update(position=timezone.now(), history_until=timezone.now())
    path = f"{ADMIN}/source/{Source.objects.get(kind='ted').pk}/change/"
    form = root.get(path).context["adminform"].form
    values = {field.name: field.value() for field in form}
    assert root.post(path, values | change).status_code == 302
    assert Source.objects.get(kind="ted", **change).is_reading_history != is_kept


def test_staff_see_only_their_tenants_searches_and_matches(staff, ana):
    search(ana, "Ours"), search(RecipientFactory(tenant=TenantFactory()), "Theirs")
    publish(release())
    for model in ("savedsearch", "tendermatch"):
        page = staff.get(f"{ADMIN}/{model}/").text
        assert "Ours" in page
        assert "Theirs" not in page


def test_staff_add_a_search_with_checked_filters_and_delete_it_with_its_matches(staff, ana):
    values = {"recipient": ana.pk, "name": "Soap", "is_active": "on"}
    add = f"{ADMIN}/savedsearch/add/"
    assert "is not a CPV code" in staff.post(add, values | {"filters": '{"cpv": ["x"]}'}).text
    staff.post(add, values | {"filters": '{"keywords": ["school"]}'})
    publish(release())
    staff.post(
        f"{ADMIN}/savedsearch/{TenderMatch.objects.get().search_id}/delete/", {"post": "yes"}
    )
    assert not SavedSearch.objects.exists()


@pytest.mark.browser
def test_the_lists_button_switches_a_source_on_and_off(page, live_server, root):
    browse_as(root, page, f"{live_server.url}{ADMIN}/source/")
    for button, message, count in (("Enable", "will be polled", 1), ("Disable", "is off", 0)):
        page.get_by_role("button", name=button, exact=True).first.click()
        page.get_by_text(message).wait_for()
        assert Source.objects.filter(is_enabled=True).count() == count
