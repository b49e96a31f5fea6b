import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django_celery_beat.models import PeriodicTask

from notifications.features import access, defaults, first_start
from notifications.models import ApiKey, Recipient, Scope, Tenant
from notifications.models.otp import OtpPolicy
from tests.factories import TenantFactory
from tests.support.commands import manage


def last_line(*arguments):
    return manage(*arguments).splitlines()[-1]


def test_the_first_start_alone_makes_an_admin_who_is_a_recipient_and_a_key(tenant):
    welcome = first_start.set_up()
    admin = Recipient.objects.get(tenant=tenant, external_id="admin").user
    assert admin.is_superuser
    assert admin.check_password(re.search(r"Password: +(\S+)", welcome)[1])
    assert access.read_api_key(re.search(r"API key: +(\S+)", welcome)[1]).tenant == tenant

    assert first_start.set_up() is None
    assert User.objects.count() == ApiKey.objects.count() == 1


def test_a_lost_key_is_replaced_by_one_with_every_scope(tenant):
    other = TenantFactory(slug="other")
    key = access.read_api_key(last_line("create_api_key", "Billing"))
    assert (key.tenant, key.name, key.scopes) == (tenant, "Billing", Scope.values)
    assert access.read_api_key(last_line("create_api_key", "x", "--tenant=other")).tenant == other
    with pytest.raises(CommandError, match="no tenant with the slug 'nope'"):
        last_line("create_api_key", "x", "--tenant=nope")


def test_a_lost_password_is_replaced_even_after_guessing_locked_the_account(
    db, client, monkeypatch
):
    def signs_in(password):
        form = {"username": "admin", "password": password}
        return client.post("/admin/login/", form).status_code == 302

    first_start.set_up()
    assert not any(signs_in(f"guess {number}") for number in range(10))
    monkeypatch.setattr("getpass.getpass", lambda prompt: "a new password")
    manage("changepassword", "admin")
    manage("axes_reset")
    assert signs_in("a new password")


def test_an_upgrade_keeps_what_staff_changed_and_adds_nothing_twice(tenant):
    Tenant.objects.update(slug="ours", company_name="Ours")
    PeriodicTask.objects.update(enabled=False)
    OtpPolicy.objects.update(length=8)
    defaults.install()
    assert Tenant.objects.get().company_name == "Ours"
    assert set(PeriodicTask.objects.values_list("enabled", flat=True)) == {False}
    assert set(OtpPolicy.objects.values_list("length", flat=True)) == {8}
