"""For rows that belong to one tenant or to all. All staff see the shared ones; superusers edit."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from notifications.admin.base import ConsoleAdmin
from notifications.admin.scope import choosable


def may_edit(request: HttpRequest, row: Any) -> bool:
    return row is None or row.tenant_id is not None or request.user.is_superuser


class SharedRowsAdmin(ConsoleAdmin):
    # The stock bulk delete would not say which of the rows are shared.
    actions = None
    # Callers, preferences and waiting messages know a row by these.
    readonly_once_saved = ["tenant", "key"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return choosable(request, super().get_queryset(request))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_edit(request, obj) and bool(super().has_change_permission(request, obj))

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_edit(request, obj) and bool(super().has_delete_permission(request, obj))
