"""The option by which a command is told whose rows to work on."""

from django.core.management import CommandError, CommandParser

from notifications.models import Tenant


def add_option(parser: CommandParser) -> None:
    parser.add_argument("--tenant", help="a tenant's slug (default: the first tenant)")


def find(slug: str | None) -> Tenant:
    tenant = Tenant.objects.filter(slug=slug).first() if slug else Tenant.default()
    if tenant is None:
        raise CommandError(f"There is no tenant with the slug '{slug}'.")
    return tenant
