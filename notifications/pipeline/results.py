"""Stores what became of sends, and what that says of addresses and providers."""

import logging
import re
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from notifications.models import Provider, Reason, Status, Suppression
from notifications.models.delivery import RETRYABLE, masked
from notifications.pipeline import breaker, retry
from notifications.pipeline.claims import Change, Claim, Lease, ended, waiting
from notifications.pipeline.outgoing import Cleared
from notifications.pipeline.outlet import Outcome, Untried
from notifications.rendering import RenderError
from notifications.transports import TRANSPORTS
from notifications.transports.base import Address, Result, Verdict

logger = logging.getLogger(__name__)

ERRORS_KEPT = 20

_REASONS = {
    Verdict.TRY_AGAIN: Reason.TEMPORARY_ERROR,
    Verdict.TROUBLE: Reason.TEMPORARY_ERROR,
    Verdict.PROVIDER_DOWN: Reason.PROVIDER_DOWN,
    Verdict.SENDER_REFUSED: Reason.PROVIDER_DOWN,
    Verdict.SLOW_DOWN: Reason.PROVIDER_DOWN,
    Verdict.OVER_QUOTA: Reason.PROVIDER_DOWN,
    Verdict.REJECTED: Reason.REJECTED,
    Verdict.DEAD_ADDRESS: Reason.DEAD_ADDRESS,
    Verdict.OPTED_OUT: Reason.SUPPRESSED,
}


class Finished(NamedTuple):
    message: Cleared
    provider: Provider | None  # none if every provider was down
    outcome: Outcome


@transaction.atomic
def record(lease: Lease, finished: list[Finished]) -> bool:
    """Returns whether any of the messages is due again at once."""
    now = timezone.now()
    failed = [each for each in finished if not _was_sent(each.outcome)]
    changes = {each.message.claim.id: _change(each, now) for each in finished}
    down = _judge_providers(finished, failed, now)
    for message, provider, _ in failed:
        change = changes[message.claim.id]
        has_another = any(not each.down_since for each in message.providers)
        if provider and provider.pk in down and has_another and change["due_at"]:
            change["due_at"] = now
    held = lease.settle(changes)

    by_verdict: dict[Verdict, list[Address]] = defaultdict(list)
    for message, _, outcome in finished:
        if isinstance(outcome, Result) and message.claim.id in held:
            by_verdict[outcome.verdict].append(message.address)
    channel, tenant_id = lease.lane.channel, lease.lane.tenant_id
    if dead := by_verdict[Verdict.DEAD_ADDRESS]:
        TRANSPORTS[channel].retire(tenant_id, dead)
    if gone := [address.value for address in by_verdict[Verdict.OPTED_OUT]]:
        Suppression.add(tenant_id, channel, gone, Suppression.Cause.UNSUBSCRIBE)
    if used := by_verdict[Verdict.SENT]:
        TRANSPORTS[channel].note_use(used, now)

    setbacks = [(each.message.claim, changes[each.message.claim.id]) for each in failed]
    for claim, change in setbacks:
        if change["status"] in RETRYABLE and claim.id in held:
            facts = {"event": claim.event_id, "delivery": claim.id, "channel": channel}
            facts |= {"status": change["status"], "reason": change["reason"]}
            logger.warning("A delivery was given up", extra=facts)
    return any(change["due_at"] and change["due_at"] <= now for _, change in setbacks)


def with_error(
    errors: list[dict[str, str]], reason: Reason, detail: str, address: str, now: datetime
) -> list[dict[str, str]]:
    error = {"at": now.isoformat(), "reason": reason, "detail": _discreet(detail, address)}
    return [*errors, error][-ERRORS_KEPT:]


def _was_sent(outcome: Outcome) -> bool:
    return isinstance(outcome, Result) and outcome.verdict is Verdict.SENT


def _judge_providers(finished: list[Finished], failed: list[Finished], now: datetime) -> set[int]:
    """Trips and resets breakers. Returns the ids of the providers that were found down."""
    outages: dict[Provider, Result] = {}
    for message, provider, outcome in failed:
        result = outcome.cause if isinstance(outcome, Untried) else outcome
        # An endpoint's outage is its own.
        if provider and not message.address.endpoint and isinstance(result, Result):  # noqa: SIM102
            if _verdict(provider, result) is Verdict.PROVIDER_DOWN:
                detail = _discreet(result.detail, message.address.value)
                outages[provider] = result._replace(detail=detail)
    answering = {
        provider
        for _, provider, outcome in finished
        if provider and (provider.down_since or (outages and provider.pk))
        if isinstance(outcome, Result) and _verdict(provider, outcome) is not Verdict.PROVIDER_DOWN
    }
    for provider in sorted(answering | outages.keys(), key=lambda each: each.pk):
        if provider not in answering:
            breaker.trip(provider, outages[provider], now)
        elif provider.down_since:
            breaker.reset(provider)
    return {provider.pk for provider in outages.keys() - answering}


def _verdict(provider: Provider, result: Result) -> Verdict:
    """Trouble at a provider that is known to be down is more of the same outage."""
    is_outage = result.verdict is Verdict.TROUBLE and provider.down_since
    return Verdict.PROVIDER_DOWN if is_outage else result.verdict


def _change(finished: Finished, now: datetime) -> Change:
    message, provider, outcome = finished
    claim, address = message.claim, message.address.value
    if outcome is None:
        return waiting(claim.due_at)  # it keeps its place in the queue
    if isinstance(outcome, RenderError):
        errors = with_error(claim.errors, outcome.reason, str(outcome), address, now)
        return {**ended(Status.SKIPPED, outcome.reason), "errors": errors}
    if isinstance(outcome, Untried):
        return _held_back(message, outcome, now)
    assert provider
    tried = {"provider": provider.pk, "address": address, "attempts": claim.attempts + 1}
    if outcome.verdict is Verdict.SENT:
        receipt = {"sent_at": now, "provider_message_id": _storable(outcome.message_id, 255)}
        return {**ended(Status.SENT), **tried, **receipt}
    reason = _REASONS[_verdict(provider, outcome)]
    return {
        **tried,
        "errors": with_error(claim.errors, reason, outcome.detail, address, now),
        **_after_failure(claim, reason, outcome, now),
    }


def _after_failure(claim: Claim, reason: Reason, result: Result, now: datetime) -> Change:
    down_for, asked = now - (claim.down_since or now), result.retry_after
    if reason == Reason.PROVIDER_DOWN:
        pause = retry.outage_pause(down_for, asked)
    elif reason != Reason.TEMPORARY_ERROR:
        return ended(Status.SKIPPED if reason == Reason.SUPPRESSED else Status.FAILED, reason)
    elif claim.attempts < settings.NOTIFICATION_MAX_RETRIES:
        until = now + retry.backoff(claim.attempts + 1, asked)
        return {**waiting(until), "reason": reason, "down_since": None}
    elif _may_be_outage(claim, result):
        pause = retry.doubtful_pause(claim.attempts + 1, down_for, asked)
    else:
        return ended(Status.DEAD, reason)
    return {**_through_outage(claim, now + pause, now), "attempts": claim.attempts}


def _may_be_outage(claim: Claim, result: Result) -> bool:
    """Trouble is the message's own only if the provider has worked since the message last failed.

    Where little is sent, too few messages meet an outage for it to trip the breaker.
    """
    if result.verdict is not Verdict.TROUBLE or not claim.errors:
        return False
    return result.worked_at <= datetime.fromisoformat(claim.errors[-1]["at"]).timestamp()


def _held_back(message: Cleared, untried: Untried, now: datetime) -> Change:
    claim, reason = message.claim, Reason.PROVIDER_DOWN
    until = now + retry.spread(untried.seconds, now - (claim.down_since or now))
    change = _through_outage(claim, until, now)
    if not claim.down_since:  # said once, since nothing was tried
        detail = f"Not tried: {untried.cause.detail}"
        change["errors"] = with_error(claim.errors, reason, detail, message.address.value, now)
    return change


def _through_outage(claim: Claim, until: datetime, now: datetime) -> Change:
    since = claim.down_since or now
    if now - since >= retry.LONGEST_OUTAGE:
        return ended(Status.DEAD, Reason.PROVIDER_DOWN)
    return {**waiting(until), "reason": Reason.PROVIDER_DOWN, "down_since": since}


def _discreet(detail: str, address: str) -> str:
    if address and len(address) > 5:
        detail = re.sub(re.escape(address), lambda _: masked(address), detail, flags=re.IGNORECASE)
    return _storable(detail, 500)


def _storable(text: str, length: int) -> str:
    return text[:length].replace("\0", "")
