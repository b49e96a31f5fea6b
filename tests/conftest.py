import os
import shutil
from datetime import UTC, datetime
from ipaddress import ip_network
from pathlib import Path

import hypothesis
import pytest
import time_machine
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from notifications.features import access
from notifications.infra import rates
from notifications.models import Tenant
from notifications.pipeline import outlet
from tests import factories
from tests.fakes.fcm import FakeFcm
from tests.fakes.sms import FakeTwilio
from tests.fakes.smtp import FakeSmtp
from tests.support.api import Api
from tests.support.markets import Market
from tests.support.site import Site
from tests.support.timeline import Timeline

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("postgres") and settings.EMBEDDED:
        pytest.skip("needs DATABASE_URL and REDIS_URL")
    if item.get_closest_marker("embedded") and not settings.EMBEDDED:
        pytest.skip("runs in embedded mode")
    if item.get_closest_marker("browser") and not shutil.which("chromium"):
        pytest.skip("needs Chromium")


@pytest.fixture(scope="session")
def reset_database(django_db_setup, django_db_blocker):
    """Puts back the rows of a new installation, far faster than a flush and a reinstall."""
    with django_db_blocker.unblock(), connection.cursor() as cursor:
        tables = connection.introspection.django_table_names(only_existing=True)
        for number, table in enumerate(tables):
            cursor.execute(f"CREATE TABLE pristine_{number} AS SELECT * FROM {table}")

    def reset():
        with transaction.atomic(), connection.cursor() as cursor:
            for number, table in enumerate(tables):
                cursor.execute(f"DELETE FROM {table}")
                cursor.execute(f"INSERT INTO {table} SELECT * FROM pristine_{number}")

    return reset


@pytest.fixture
def db(request, reset_database, django_db_blocker):
    """A new installation's database. The test runs in a transaction that is rolled back."""
    outlet._outlets.clear()
    rates._allowances.clear()
    with django_db_blocker.unblock():
        if {"transactional_db", "live_server"} & set(request.fixturenames):
            yield
            reset_database()
        else:
            with transaction.atomic():
                yield
                transaction.set_rollback(True)


@pytest.fixture
def transactional_db(db):
    """Real commits, for a test of threads, cursors or what happens after a commit."""


@pytest.fixture
def tenant(db):
    return Tenant.default()


@pytest.fixture
def ana(tenant):
    return factories.RecipientFactory(external_id="ana", name="Ana", email="ana@example.org")


@pytest.fixture
def api(tenant):
    """Calls as a service with every scope."""
    return Api(access.create_api_key(tenant, "test"))


@pytest.fixture
def app(ana):
    """Calls as Ana's app."""
    return Api.of(ana)


@pytest.fixture
def smtp(db):
    with FakeSmtp() as fake:
        factories.smtp_provider(fake)
        yield fake


@pytest.fixture
def fcm(db):
    with FakeFcm() as fake:
        factories.fcm_provider(fake)
        yield fake


@pytest.fixture
def sms(db):
    with FakeTwilio() as fake:
        factories.twilio_provider(fake)
        yield fake


@pytest.fixture
def site(transactional_db):
    """The ASGI application on a real port, over the test's own database."""
    return Site.running()


@pytest.fixture
def loopback_allowed(settings):
    """Lets the URLs of tenants and recipients reach the fakes."""
    settings.ALLOWED_PRIVATE_NETWORKS = [ip_network("127.0.0.0/8")]


@pytest.fixture
def clock():
    """Stands still until `clock.move_to(moment)` or `clock.shift(timedelta)`."""
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def shared():
    """Real files that are kept outside the project. Tests that need them skip without them."""
    folder = Path(settings.BASE_DIR).parent / "shared" / "data"
    return folder if folder.is_dir() else pytest.skip("needs the sample files")


@pytest.fixture
def page(monkeypatch):
    """A tab in Chromium. Any error in a script fails the test."""
    from playwright.sync_api import sync_playwright

    # Playwright runs a loop in this thread, which Django would take for async code.
    monkeypatch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        # Pages may name outside hosts, which must stay unreached.
        only_loopback = (
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        )
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--no-proxy-server", only_loopback]
        )
        context, errors = browser.new_context(viewport={"width": 1440, "height": 900}), []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        browser.close()
    assert not errors


@pytest.fixture
def time(db, clock):
    """A Monday at noon, with a type named `comment` on in-app, email and push."""
    clock.move_to(datetime(2027, 3, 1, 12, tzinfo=UTC))
    factories.make_type()
    return Timeline(clock)


@pytest.fixture
def market(db):
    with Market() as feed:
        yield feed
