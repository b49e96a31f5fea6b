"""The page on which a type's templates are written."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect

from notifications.admin.shared_rows import may_edit
from notifications.admin.template_desk import Desk, DeskPages
from notifications.features.authoring import catalogue, checks, versions
from notifications.infra.errors import Refused


class TemplatePages(DeskPages):
    """Part of the types' admin."""

    def get_urls(self) -> list[Any]:
        return [self.at_desk("templates", self._editor), *super().get_urls()]

    def _editor(self, desk: Desk) -> HttpResponse:
        request = desk.request
        if request.method != "POST":
            return self.show(desk, "page", desk.type.name, form=desk.form())
        if "add_fields" in request.POST:
            self._add_fields(desk)
        if not (form := desk.form(request.POST)).is_valid():
            return self.show(desk, "page", desk.type.name, form=form)
        written = form.cleaned_data["texts"]
        with transaction.atomic():
            versions.save(desk.type, desk.owner, written.edited, request.user)
            for slot in written.edited:
                self.note(desk, f"Saved a draft ({slot})")
            if written.sample is not None:
                self._save_sample(desk, written.sample)
        if "publish" in request.POST:
            return redirect(desk.url("publish"))
        if written.edited:
            messages.success(request, "Saved. Nothing changes for recipients until you publish.")
        elif written.sample is None:
            messages.info(request, "There were no edits to save.")
        return redirect(desk.editor_url)

    def _save_sample(self, desk: Desk, sample: dict[str, Any]) -> None:
        request, type_ = desk.request, desk.type
        if self.has_change_permission(request, type_):
            type_.sample_data = {k: v for k, v in sample.items() if v is not None}
            type_.save(update_fields=["sample_data"])
            self.note(desk, "Changed the sample data")
            messages.success(request, "The sample data is saved.")
            return
        why = (
            "every tenant shares this type. To keep your own, copy the type in its settings"
            if self.has_change_permission(request)
            else "it is part of the type, which you may not change"
        )
        messages.warning(request, f"The sample data was not saved: {why}.")

    def _add_fields(self, desk: Desk) -> None:
        """Declares what the posted texts read, as optional fields: callers do not send them yet."""
        request = desk.request
        self.require(request, "change")
        field: Any = desk.form().fields["texts"]
        try:
            edited = field.read(request.POST.get("texts")).edited
            if names := checks.missing_fields(desk.brief, edited):
                with transaction.atomic():
                    type_ = desk.type
                    if desk.owner and not may_edit(request, type_):
                        type_ = catalogue.own_copy(type_, desk.owner)
                    desk.type = catalogue.add_fields(type_, names, edited.values(), required=False)
                self.note(desk, f"Added the data fields {', '.join(names)}")
                del desk.standings
        except forms.ValidationError:
            pass  # the form is about to say the same
        except Refused as refusal:
            messages.error(request, refusal.problem)
