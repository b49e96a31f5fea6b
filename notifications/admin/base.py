"""What every admin page shares. Staff see only the tenants that they belong to."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path, unquote
from django.contrib.admin.views.main import PAGE_VAR
from django.core.exceptions import PermissionDenied
from django.db.models import Model, Q, QuerySet, URLField
from django.http import Http404, HttpRequest
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from notifications.admin.paging import BoundedList, BoundedPaginator
from notifications.admin.scope import ScopedChoices, ScopedFilter, tenant_ids
from notifications.admin.trail import Audited


def badge(text: object, tone: str = "") -> str:
    """`tone` is a status: `done` is green, `pending` blue, `warning` amber and `failed` red."""
    return format_html('<span class="tocsin-status {}">{}</span>', tone, text)


def link(url: str, text: object) -> str:
    return format_html('<a class="tocsin-link" href="{}">{}</a>', url, text)


def url_of(row: Model, page: str = "change") -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{page}", args=[row.pk])


class ConsoleAdmin(ScopedChoices, Audited):
    """Audited, and quick on a long table. Use it directly for what no tenant owns."""

    menu_icon: ClassVar[str] = "table_rows"  # a Material Symbol; blank keeps it out of the menu
    readonly_once_saved: ClassVar[Sequence[str]] = ()
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50

    def get_changelist(self, request: HttpRequest, **options: Any) -> type[BoundedList]:
        return BoundedList

    def get_paginator(
        self, request: HttpRequest, rows: QuerySet[Any], per_page: int, *args: Any, **options: Any
    ) -> BoundedPaginator:
        # An autocomplete names its page otherwise than a list does.
        page = request.GET.get(PAGE_VAR) or request.GET.get("page", "")
        return BoundedPaginator(rows, per_page, int(page[:9]) if page.isdecimal() else 1)

    def get_list_display(self, request: HttpRequest) -> Any:
        columns = super().get_list_display(request)
        return [each for each in columns if each != "tenant" or len(tenant_ids(request)) > 1]

    def get_list_filter(self, request: HttpRequest) -> Any:
        return [
            (each, ScopedFilter)
            if isinstance(each, str) and get_fields_from_path(self.model, each)[-1].is_relation
            else each
            for each in super().get_list_filter(request)
        ]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        # Django filters on any column that the address names, which would spell out a hidden one.
        offered = {self.date_hierarchy}
        for each in self.get_list_filter(request):
            offered.add(
                each[0] if isinstance(each, tuple) else getattr(each, "parameter_name", each)
            )
        columns = {
            f.name for f in self.opts.concrete_fields if not (f.is_relation or f.primary_key)
        }
        is_hidden = lookup.partition("__")[0] in columns - offered
        return not is_hidden and bool(super().lookup_allowed(lookup, value, request))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if isinstance(db_field, URLField):
            options.setdefault("assume_scheme", "https")
        return super().formfield_for_dbfield(db_field, request, **options)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        fixed = self.readonly_once_saved if obj else ()
        return [*super().get_readonly_fields(request, obj), *fixed]

    def route(self, row: str, name: str, view: Callable[..., Any]) -> URLPattern:
        """A further page of a row, which `url_of` finds by `name`. `row` captures its id."""
        full_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(f"{row}/{name}/", self.admin_site.admin_view(view), name=full_name)

    def require(self, request: HttpRequest, permission: str) -> None:
        if not getattr(self, f"has_{permission}_permission")(request):
            raise PermissionDenied

    def row_or_404(self, request: HttpRequest, object_id: str | int, permission: str = "") -> Any:
        if permission:
            self.require(request, permission)
        if (row := self.get_object(request, unquote(str(object_id)))) is None:
            raise Http404
        return row


class TenantAdmin(ConsoleAdmin):
    tenant_path: ClassVar[str] = "tenant"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        return (
            rows if request.user.is_superuser else rows.filter(self.owned_by(tenant_ids(request)))
        )

    def owned_by(self, tenant_ids: list[int]) -> Q:
        return Q(**{f"{self.tenant_path}__in": tenant_ids})

    def get_list_filter(self, request: HttpRequest) -> Any:
        filters = super().get_list_filter(request)
        named = [each[0] if isinstance(each, tuple) else each for each in filters]
        if self.tenant_path in ("pk", *named) or len(tenant_ids(request)) < 2:
            return filters
        return [*filters, (self.tenant_path, ScopedFilter)]


class PersonalAdmin(TenantAdmin):
    """For rows that belong to a recipient."""

    tenant_path = "recipient__tenant"
    list_select_related = ["recipient"]
    ordering = ["-id"]
    search_fields = ["recipient__external_id__exact", "recipient__email__iexact"]
    search_help_text = "A recipient's id or email"


class ReadOnly:
    """For the record of what happened, which nobody rewrites."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class SuperusersOnly:
    """For what acts on every tenant, whatever permissions someone has been given."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission
