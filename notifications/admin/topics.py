from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse

from notifications.admin.base import PersonalAdmin, TenantAdmin, link
from notifications.models import Subscription, Topic


@admin.register(Topic)
class TopicAdmin(TenantAdmin):
    menu_icon = "tag"
    list_display = ("key", "name", "subscribers", "tenant")
    list_select_related = ("tenant",)
    search_fields = ("key", "name")
    readonly_once_saved = ("tenant", "subscribers")
    ordering = ("key",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        theirs = Subscription.objects.filter(topic=OuterRef("pk")).values("topic")
        size = Subquery(theirs.annotate(size=Count("*")).values("size"))
        rows: QuerySet[Any] = super().get_queryset(request).annotate(size=size)
        return rows

    def subscribers(self, topic: Any) -> str:
        url = reverse(
            "admin:notifications_subscription_changelist", query={"topic__id__exact": topic.pk}
        )
        return link(url, f"{topic.size or 0:,}")


@admin.register(Subscription)
class SubscriptionAdmin(PersonalAdmin):
    menu_icon = "group_add"
    tenant_path = "topic__tenant"
    list_display = ("recipient", "topic", "created_at")
    list_select_related = ["recipient", "topic"]
    list_filter = ("topic",)
