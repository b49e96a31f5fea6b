import stat

from tests.support.installation import Installation


def test_a_database_that_awaits_an_upgrade_is_backed_up_but_an_empty_one_is_not(tmp_path):
    backup = tmp_path / "backup"
    with Installation(tmp_path) as tocsin:
        assert "nothing to back up" in tocsin.failure("manage.py", "back_up", backup)
        tocsin.manage("migrate", "sessions")
        tocsin.manage("back_up", backup)

        tocsin.environment["DATA_DIR"] = str(backup)
        assert tocsin.query("SELECT app FROM django_migrations") == [("sessions",)]
    files = [backup / "secret_key", backup / "tocsin.sqlite3"]
    assert {stat.S_IMODE(each.stat().st_mode) for each in files} == {0o600}
