"""The sidebar, made from the admin's registry, so that a new page needs no listing."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from notifications.admin.scope import tenants_of

# The platform's pages, by model name and in order. Any other goes at the end of the last.
_SECTIONS = {
    "Activity": "event notification deliveryrecord onetimecode auditentry",
    "Messages": "broadcast notificationtype category",
    "People": "recipient topic subscription recipientimport suppression",
    "Set-up": "provider destination apikey clientaccess tenant user group periodictask",
}
_PLACES = {name: title for title, names in _SECTIONS.items() for name in names.split()}
_ORDER = {name: index for index, name in enumerate(_PLACES)}


def sections(request: HttpRequest) -> list[dict[str, Any]]:
    home = {"title": "Home", "icon": "home", "link": reverse("admin:index")}
    pages: dict[str, list[tuple[int, dict[str, Any]]]] = {title: [] for title in _SECTIONS}
    switched_off = list(tenants_of(request).values_list("disabled_apps", flat=True))
    for app in admin.site.get_app_list(request):
        is_domain = app["app_label"] in settings.DOMAIN_APPS
        if is_domain and all(app["app_label"] in apps for apps in switched_off):
            continue
        for entry in app["models"]:
            name = "" if is_domain else entry["object_name"].lower()
            icon = getattr(admin.site.get_model_admin(entry["model"]), "menu_icon", None)
            if icon and entry["admin_url"]:
                title = str(app["name"]) if is_domain else _PLACES.get(name, "Set-up")
                page = {
                    "title": str(entry["name"]),
                    "icon": icon,
                    "link": entry["admin_url"],
                }
                pages.setdefault(title, []).append((_ORDER.get(name, len(_ORDER)), page))
    return [
        {"items": [home]},
        *(
            {
                "title": title,
                "collapsible": title not in ("Activity", "Messages", "People"),
                "items": [page for _, page in sorted(placed, key=lambda pair: pair[0])],
            }
            for title, placed in pages.items()
        ),
    ]
