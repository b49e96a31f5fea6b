"""Members of staff, signed in to the console."""

from urllib.parse import urljoin

from django.contrib.auth.models import Group, User
from django.test import Client
from django.urls import reverse

from notifications.models import Tenant

PASSWORD = "a long password"


def member(role, *tenants, username=None):
    """With the role None, a superuser."""
    name = username or f"staff{User.objects.count()}"
    user = User.objects.create_user(name, password=PASSWORD, is_staff=True, is_superuser=not role)
    if role:
        user.groups.add(Group.objects.get(name=role))
        user.tenants.set(tenants or [Tenant.default()])
    return user


def signed_in(role=None, *tenants):
    client = Client()
    client.user = member(role, *tenants)
    client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
    return client


def browse_as(client, page, url):
    """Opens `url` in the browser, in the client's session."""
    session = client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": urljoin(url, "/")}])
    page.goto(url)


def list_of(model, page="changelist"):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}")


def act(client, model, action, rows, **fields):
    """Runs an action of a list on some of its rows."""
    chosen = {"action": action, "_selected_action": [row.pk for row in rows]}
    return client.post(list_of(model), chosen | fields, follow=True)


def confirm(client, url, **fields):
    """Sends a dialog's form."""
    return client.post(url, {"_form_submitted": True, **fields}, follow=True)
