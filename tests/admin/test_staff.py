from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from notifications import dispatcher
from notifications.admin.base import url_of
from notifications.features.roles import Role
from notifications.models import ApiKey, NotificationType, Recipient, Tenant
from notifications.models.audit import AuditEntry
from notifications.types import Payload
from tests.factories import TenantFactory
from tests.support import work
from tests.support.api import Api
from tests.support.staff import PASSWORD, act, list_of, member, signed_in

pytestmark = pytest.mark.usefixtures("db")


def sign_in(username, password, address="127.0.0.1"):
    fields = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post("/admin/login/", fields).status_code


def new_user(role, tenant, **fields):
    passwords = dict.fromkeys(["password1", "password2"], PASSWORD)
    access = {"groups": Group.objects.get(name=role).pk, "tenants": tenant.pk, "is_active": "on"}
    return {"username": "newcomer", **passwords, **access, **fields}


@pytest.mark.parametrize(
    ("permission", "holders"),
    [
        ("view_event", set(Role)),
        ("change_deliveryrecord", {Role.SUPPORT, Role.ADMINISTRATOR}),
        ("change_recipient", {Role.SUPPORT, Role.ADMINISTRATOR}),
        ("change_template", {Role.EDITOR, Role.ADMINISTRATOR}),
        ("change_topic", {Role.BROADCASTER, Role.ADMINISTRATOR}),
        ("view_apikey", {Role.ADMINISTRATOR}),
        ("change_provider", {Role.ADMINISTRATOR}),
        ("change_periodictask", set()),
        ("change_group", set()),
    ],
)
def test_each_role_has_its_duties(permission, holders):
    groups = Group.objects.filter(permissions__codename=permission)
    assert {group.name for group in groups} == holders


def test_an_administrator_adds_staff_who_can_sign_in(tenant):
    fields = new_user(Role.SUPPORT, tenant, is_superuser="on")
    signed_in(Role.ADMINISTRATOR).post(list_of(User, "add"), fields)

    user = User.objects.get(username="newcomer")
    assert (list(user.tenants.all()), user.is_superuser) == ([tenant], False)
    assert sign_in("newcomer", PASSWORD) == 302


def test_an_administrator_cannot_give_more_than_they_have():
    mighty = Group.objects.create(name="Mighty")
    mighty.permissions.add(Permission.objects.get(codename="change_periodictask"))
    fields = new_user("Mighty", TenantFactory())
    response = signed_in(Role.ADMINISTRATOR).post(list_of(User, "add"), fields)
    assert set(response.context["adminform"].form.errors) == {"groups", "tenants"}


def test_an_administrator_cannot_reach_an_account_that_has_more(tenant):
    client = signed_in(Role.ADMINISTRATOR)
    superuser, of_two = member(None), member(Role.VIEWER, tenant, TenantFactory())
    superuser.tenants.add(tenant)
    colleague = member(Role.VIEWER)

    def password_page(user):
        return client.get(f"/admin/auth/user/{user.pk}/password/").status_code

    assert [password_page(user) for user in (superuser, of_two, colleague)] == [404, 404, 200]


def test_the_sign_in_page_tells_each_problem_once_and_follows_signing_out(client):
    page = client.post("/admin/login/", {"username": "vera", "password": "wrong"}).text
    assert page.count("Please ") == 1
    client.force_login(member(Role.VIEWER))
    assert client.post("/admin/logout/").url == "/admin/login/"


def test_five_failures_lock_one_account_out_from_one_address_for_a_while(clock):
    member(Role.VIEWER, username="vera")
    member(Role.VIEWER, username="walt")
    assert [sign_in("vera", "wrong") for _ in range(5)] == [200, 200, 200, 200, 429]

    assert sign_in("vera", PASSWORD) == 429
    assert sign_in("walt", PASSWORD) == sign_in("vera", PASSWORD, "127.0.0.2") == 302
    assert AuditEntry.objects.filter(username="vera", action__startswith="Locked out").count() == 1
    clock.shift(timedelta(minutes=16))
    assert sign_in("vera", PASSWORD) == 302


def test_an_administrator_sees_a_lock_out_and_lifts_it():
    vera, client = member(Role.VIEWER, username="vera"), signed_in(Role.ADMINISTRATOR)
    for _ in range(5):
        sign_in("vera", "wrong")
    assert "locked out" in client.get(list_of(User)).text

    assert "locked out" not in act(client, User, "unlock", [vera]).text
    assert sign_in("vera", PASSWORD) == 302


def test_a_new_key_is_shown_once_and_works(tenant, ana):
    client = signed_in(Role.ADMINISTRATOR)
    fields = {"tenant": tenant.pk, "name": "Shop", "scopes": ["send"], "is_active": "on"}
    response = client.post(list_of(ApiKey, "add"), fields)

    secret = response.context["secret"]
    event = {"type": "message", "to": ["ana"], "data": {"title": "Hi", "body": "There"}}
    assert Api(secret).post("events", event).status_code == 202
    assert "messages" not in response.cookies
    assert secret not in client.get(url_of(ApiKey.objects.get())).text


def test_only_a_superuser_gives_or_takes_the_feed_scope(tenant):
    client = signed_in(Role.ADMINISTRATOR)
    client.post(list_of(ApiKey, "add"), {"tenant": tenant.pk, "name": "Mine", "scopes": ["feed"]})
    assert not ApiKey.objects.exists()

    key = ApiKey(tenant=tenant, name="Quotes", scopes=["feed", "send"])
    key.issue()
    client.post(url_of(key), {"name": "Renamed", "scopes": ["retry"]})
    assert ApiKey.objects.get(name="Renamed").scopes == ["retry", "feed"]


def test_a_superuser_changes_when_a_task_runs():
    task = PeriodicTask.objects.get(task="notifications.purge_windows")
    hourly = IntervalSchedule.objects.create(every=1, period="hours")
    client = signed_in()
    client.post(url_of(task), {"name": task.name, "enabled": "on", "interval": hourly.pk})
    act(client, PeriodicTask, "disable_tasks", [task])

    task.refresh_from_db()
    assert (task.interval, task.enabled) == (hourly, False)
    assert signed_in(Role.ADMINISTRATOR).get(url_of(task)).status_code == 403


def test_the_menu_shows_what_the_role_may_open():
    viewer, administrator = (signed_in(r).get("/admin/").text for r in ("Viewer", "Administrator"))
    assert list_of(Recipient) in viewer
    assert list_of(Tenant) in administrator
    assert list_of(User) in administrator
    assert list_of(User) not in viewer


def test_an_app_that_is_switched_off_is_hidden_and_silent(tenant, ana):
    client, type_ = (
        signed_in(Role.ADMINISTRATOR),
        NotificationType.objects.get(key="learning_summary"),
    )
    settings = {name: getattr(tenant, name) for name in ("slug", "color", "language", "timezone")}
    names = {"platform_name": "Acme", "company_name": "Acme"}
    assert "/admin/learning/" in client.get("/admin/").text
    client.post(url_of(tenant), settings | names | {"disabled_apps": ["learning"]})
    dispatcher.dispatch(Payload(type_.key, type_.sample_data), to="ana")
    work.drain()

    assert work.inbox(ana) == []
    assert "/admin/learning/" not in client.get("/admin/").text
    assert type_.category.key not in client.get(url_of(ana, "preferences")).text
    assert "learning app is switched off" in client.get(url_of(ana, "timeline")).text


def test_an_export_of_several_tenants_is_in_the_trail_of_each(tenant):
    other = TenantFactory()
    signed_in("Support", tenant, other).get(list_of(Recipient, "export_all"))
    exports = AuditEntry.objects.filter(action="Exported all as CSV")
    assert {entry.tenant for entry in exports} == {tenant, other}
