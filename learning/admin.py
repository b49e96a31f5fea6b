from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminIntegerFieldWidget

from learning import protection
from learning.models import Activity, Learner, ProtectionItem, ReminderHours
from notifications.admin.base import PersonalAdmin, ReadOnly, TenantAdmin
from notifications.admin.scope import tenants_of
from notifications.infra import db


@admin.register(Learner)
class LearnerAdmin(ReadOnly, PersonalAdmin):
    menu_icon = "local_fire_department"
    list_display = ["recipient", "streak", "longest_streak", "last_quest_on", "items", "timezone"]
    actions = ["grant_item"]
    fieldsets = [
        (None, {"fields": ["recipient", "timezone", "items"]}),
        (
            "Streak",
            {"fields": [("streak", "longest_streak"), ("streak_began_on", "last_quest_on")]},
        ),
        ("Messages", {"fields": [("reminded_on", "alerted_on", "summarised_on")]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Learner]:
        spare = ProtectionItem.objects.filter(recipient=OuterRef("recipient"), used_on=None)
        count = spare.values("recipient").annotate(number=Count("*")).values("number")
        rows: QuerySet[Learner] = super().get_queryset(request).annotate(spare=Subquery(count))
        return rows

    @admin.display(description="Protection items")
    def items(self, learner: Any) -> int:
        return learner.spare or 0

    @admin.action(description="Grant a protection item to each", permissions=["grant"])
    @transaction.atomic
    def grant_item(self, request: HttpRequest, learners: QuerySet[Learner]) -> None:
        rows = learners.select_related("recipient__tenant").order_by("id").iterator()
        granted = 0
        for chunk in db.chunks(rows):
            granted += len(protection.grant([learner.recipient for learner in chunk], 1))
        self.message_user(request, f"Protection items granted: {granted:,}.")

    def has_grant_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("learning.add_protectionitem")


@admin.register(Activity)
class ActivityAdmin(ReadOnly, PersonalAdmin):
    menu_icon = "school"
    list_display = ["finished_at", "recipient", "kind", "external_id", "xp", "day"]
    list_filter = ["kind"]


class GrantForm(forms.ModelForm[ProtectionItem]):
    count = forms.IntegerField(
        label="How many",
        initial=1,
        min_value=1,
        max_value=protection.MOST_IN_A_GRANT,
        widget=UnfoldAdminIntegerFieldWidget,
        help_text="Each keeps the streak through one missed day, from today on.",
    )


@admin.register(ProtectionItem)
class ProtectionItemAdmin(PersonalAdmin):
    menu_icon = "shield"
    form = GrantForm
    list_display = ["granted_at", "recipient", "grant_id", "used_on"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        shown = ["grant_id", "granted_at", "granted_on", "used_on"] if obj else ["count"]
        return ["recipient", *shown]

    def save_model(self, request: HttpRequest, item: Any, form: Any, change: bool) -> None:
        item.pk = protection.grant([item.recipient], form.cleaned_data["count"])[0].pk

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """One that was used is part of a streak's history."""
        return not (obj and obj.used_on) and super().has_delete_permission(request, obj)


@admin.register(ReminderHours)
class ReminderHoursAdmin(TenantAdmin):
    menu_icon = "schedule"
    list_display = ["tenant", "reminder_at", "alert_at"]
    list_select_related = ["tenant"]
    fields = ["tenant", "reminder_at", "alert_at"]
    readonly_fields = ["tenant"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        # So that the list shows the hours in force before anyone has changed them.
        unlisted = tenants_of(request).exclude(pk__in=ReminderHours.objects.values("tenant"))
        defaults = [ReminderHours(tenant=tenant) for tenant in unlisted]
        ReminderHours.objects.bulk_create(defaults, ignore_conflicts=True)
        return super().changelist_view(request, extra_context)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
