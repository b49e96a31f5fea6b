"""Price and volume rules. The database compares them with the quotes that were just stored."""

from collections.abc import Collection
from datetime import datetime
from decimal import Decimal

from django.db.models import F, Q
from django.utils import timezone

from alerts.models import PriceRule, VolumeRule
from alerts.notification_types import PriceAlert, VolumeAlert
from alerts.triggers.sending import Person, send
from notifications.infra import db

_QUOTE = "instrument__quote__"
_NOW, _BEFORE = F(f"{_QUOTE}price"), F(f"{_QUOTE}price_before")
_CROSSED = Q(direction=PriceRule.Direction.ABOVE, target__gt=_BEFORE, target__lte=_NOW) | Q(
    direction=PriceRule.Direction.BELOW, target__lt=_BEFORE, target__gte=_NOW
)
_WHOSE = ("id", "recipient", "recipient__tenant", "instrument__ticker")


def check(instrument_ids: Collection[int]) -> None:
    now = timezone.now()
    _check_prices(instrument_ids, now)
    _check_volumes(instrument_ids, now)


def is_short(direction: str, target: Decimal, price: Decimal) -> bool:
    return price < target if direction == PriceRule.Direction.ABOVE else price > target


def _check_prices(instrument_ids: Collection[int], now: datetime) -> None:
    active = PriceRule.objects.filter(is_active=True, instrument__among=instrument_ids)
    rules = active.filter(_CROSSED | Q(was_short__isnull=False))
    columns = ("direction", "target", _NOW, f"{_QUOTE}stamp", "was_short")
    crossed, caught_up = [], []
    for *row, was_short in rules.values_list(*_WHOSE, *columns):
        id_, *_, direction, target, price, _ = row
        if was_short is not None:
            caught_up.append(id_)
        if was_short is None or (was_short and not is_short(direction, target, price)):
            crossed.append(row)
    if caught_up:
        PriceRule.objects.filter(id__among=caught_up).update(was_short=None)
    if not crossed:
        return
    fired = PriceRule.objects.filter(id__among=[row[0] for row in crossed], is_active=True)
    fired.update(fired_at=now, is_active=F("repeats"))
    send(
        Person(recipient_id, tenant_id).gets(
            PriceAlert(
                ticker=ticker, target=target, current=price, alert_id=id_, direction=direction
            ),
            key=f"price:{id_}:{stamp}",
        )
        for id_, recipient_id, tenant_id, ticker, direction, target, price, stamp in crossed
    )


def _check_volumes(instrument_ids: Collection[int], now: datetime) -> None:
    rules = VolumeRule.objects.filter(
        Q(fired_on=None) | ~Q(fired_on=F(f"{_QUOTE}day")),
        threshold__lt=F(f"{_QUOTE}volume"),
        is_active=True,
        instrument__among=instrument_ids,
    )
    passed = list(rules.values_list(*_WHOSE, "threshold", f"{_QUOTE}volume", f"{_QUOTE}day"))
    days = [(row[0], row[-1]) for row in passed]
    db.update_rows(VolumeRule, ["fired_on"], days, same={"fired_at": now})
    send(
        Person(recipient_id, tenant_id).gets(
            VolumeAlert(ticker=ticker, volume=volume, threshold=threshold, alert_id=id_),
            key=f"volume:{id_}:{day}",
        )
        for id_, recipient_id, tenant_id, ticker, threshold, volume, day in passed
    )
