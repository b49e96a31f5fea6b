"""Installs into a new virtual environment, and so needs a package index: `make test-package`."""

import re
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest
import requests

from tests.support.installation import ROOT, Installation, in_production
from tests.support.services import postgres, wait_until

pytestmark = [pytest.mark.packaging, pytest.mark.xdist_group("packaging")]

NOT_SHIPPED = ("benchmarks/", "deploy/", "docs/", "tests/", ".")


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def install(programs, package):
    run(programs / "pip", "uninstall", "--quiet", "--yes", "tocsin")
    run(programs / "pip", "install", "--constraint", ROOT / "requirements.txt", package)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, programs):
    """Of the last commit, as a git URL would give it."""
    folder = tmp_path_factory.mktemp("wheel")
    run("git", "clone", "--quiet", ROOT, folder / "source")
    run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", folder, folder / "source")
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_product_and_nothing_else(wheel):
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=ROOT).splitlines()
    product = {name for name in committed if "/" in name and not name.startswith(NOT_SHIPPED)}
    assert {name for name in ZipFile(wheel).namelist() if ".dist-info/" not in name} == product


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_tocsin_serves_from_any_folder(source, programs, wheel, tmp_path, mail):
    install(programs, wheel if source == "wheel" else f"git+{ROOT.as_uri()}")

    with Installation(tmp_path, EMAIL_URL=mail.url) as tocsin:
        server = tocsin.run([programs / "tocsin", "serve"], cwd=tmp_path)
        tocsin.key = re.search(r"API key: +(\S+)", server.wait_for("is serving").output)[1]
        tocsin.call("PUT", "recipients/admin", {"email": "ana@example.org", "language": "fr"})
        code = tocsin.call("POST", "otp", {"recipient": "admin", "purpose": "login"}).json()
        tocsin.finished(code["event"])
        assert "Votre code" in mail.received[0].subject
        assert "<table" in mail.received[0].html

        assert requests.get(f"{tocsin.url}/inbox").ok
        for path in ("/admin/", "/api/docs"):
            page = requests.get(tocsin.url + path)
            files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
            assert page.ok
            assert files
            assert [each for each in files if not requests.get(tocsin.url + each).ok] == []


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs PostgreSQL and Redis")
def test_an_installed_tocsin_has_all_that_production_needs(
    programs, wheel, tmp_path, providers, mail, phones
):
    """In a checkout, the test tools may bring in a package that Tocsin forgot to ask for."""
    install(programs, wheel)
    with postgres("fsync=off") as url, in_production(url, tmp_path, **providers) as tocsin:
        [person] = tocsin.add_people(1)
        has_beaten = tocsin.hasten_heartbeat()
        celery = [programs / "celery", "-A", "config"]
        tocsin.run([programs / "tocsin", "serve"], cwd=tmp_path).wait_for("is serving")
        tocsin.run([*celery, "worker"], cwd=tmp_path).wait_for("[queues]")
        tocsin.run([*celery, "beat"], cwd=tmp_path)
        with tocsin.feed(tocsin.token(person)) as feed:
            tocsin.finished(tocsin.send([person]))
            assert feed.next()["notification"]["title"] == "Hello"
        assert (len(mail.received), len(phones.received)) == (1, 1)
        wait_until(has_beaten, 90)
