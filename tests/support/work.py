"""Sending, with the workers' part done in the test's own thread, and what it leaves behind."""

from notifications import dispatcher
from notifications.features import outcomes
from notifications.inbox import feed
from notifications.models import Notification
from notifications.pipeline import delivery, fanout, release, sweep


def accept(to, title="Hello", type="message", **options):
    payload = dispatcher.Payload(type, {"title": title, "body": "It works"})
    return dispatcher.dispatch(payload, to=to, **options).event


def send(*args, **options):
    event = accept(*args, **options)
    drain()
    return event


def fan_out():
    while queues := sweep.due_fan_outs():
        for queue in queues:
            fanout.drain(queue)


def drain():
    """Does all that is due now."""
    fan_out()
    release.drain()
    while lanes := sweep.due_lanes():
        for lane in lanes:
            delivery.drain(lane)
    sweep.erase_spent_secrets()


def inbox(recipient):
    """The recipient's items as a client gets them, oldest first."""
    return [feed.item(row) for row in feed.rows(feed.inbox(recipient.pk).order_by("id"))]


def outcome(event, recipient, channel):
    """The status and the reason."""
    notification = Notification.objects.get(event=event, recipient=recipient)
    return outcomes.by_channel(notification)[channel][:2]
