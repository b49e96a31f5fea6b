"""Everything that one digest holds, for its "and N more" link."""

from django.conf import settings
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from notifications.infra import crypto
from notifications.models import DeliveryRecord
from notifications.pipeline import digests
from notifications.rendering import language_chain

HEADINGS = {"en": "Your notifications", "fr": "Vos notifications", "pt": "As suas notificações"}


@require_safe
@never_cache
def digest(request: HttpRequest, token: str) -> HttpResponse:
    if not (id_ := crypto.unsign(digests.PURPOSE, token, is_lasting=True)):
        raise Http404
    record = get_object_or_404(DeliveryRecord, pk=id_, event=None, recipient__is_active=True)
    assert record.recipient
    members = record.members.filter(event__retracted_at=None).select_related("notification")
    pages = Paginator(members.order_by("id"), settings.MAX_PAGE_SIZE)
    page = pages.get_page(request.GET.get("page"))
    spoken = language_chain(record.recipient.language, record.tenant.language)
    language = next(tag for tag in spoken if tag in HEADINGS)
    context = {"tenant": record.tenant, "language": language, "heading": HEADINGS[language]}
    items = digests.summaries(list(page))
    return render(request, "public/digest.html", {**context, "page": page, "items": items})


urlpatterns = [path("digest/<str:token>", digest)]
