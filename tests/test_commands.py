import pytest
from django.core.management import CommandError
from django.db.migrations.recorder import MigrationRecorder

from tests.support.commands import manage


@pytest.mark.parametrize(
    "command", ["import_prices KO.csv", "replay_market 2020-03-16", "import_tenders notices.json"]
)
def test_a_command_says_so_when_the_database_is_not_migrated(db, command):
    MigrationRecorder.Migration.objects.filter(app="tenders").delete()
    with pytest.raises(CommandError, match="not up to date"):
        manage(*command.split())
