"""Times each feature as users call it, at a usual size and at ten times that.

A feature that sends is timed until its messages are accepted, or for digests until they are
queued. `python -m benchmarks` times the sending itself. The two modes run side by side, a core
each; `--only` gives one of them the whole machine.
"""

from typing import NamedTuple


class Feature(NamedTuple):
    interface: str
    size: int  # the usual one
    unit: str

    @property
    def needs_server(self):
        return self.interface not in ("Python", "task", "command")


PEOPLE = 10_000

# Each is the function of that name in `served` or `jobs`. They run in this order, so those that
# add people or leave messages waiting come after those that they would slow. Tasks go last,
# since they set the garbage collector as a worker does.
FEATURES = {
    "forecast": Feature("HTTP", PEOPLE, "people"),
    "subscribe": Feature("HTTP", PEOPLE, "people"),
    "named-event": Feature("HTTP", 1000, "people"),
    "bulk-events": Feature("HTTP", 100, "events"),
    "resend": Feature("HTTP", 1000, "people"),
    "retract": Feature("HTTP", 1000, "people"),
    "otp": Feature("HTTP", 20, "codes"),
    "resume": Feature("websocket", 50, "items"),
    "read-all": Feature("HTTP", 1000, "items"),
    "export": Feature("HTTP", 1000, "items"),
    "erase": Feature("HTTP", 1000, "items"),
    "template-import": Feature("HTTP", 100, "texts"),
    "tender-import": Feature("HTTP", 100, "notices"),
    "bulk-recipients": Feature("HTTP", PEOPLE, "people"),
    "csv-import": Feature("admin", PEOPLE, "people"),
    "dispatch-many": Feature("Python", PEOPLE, "people"),
    "cancel": Feature("Python", PEOPLE, "messages"),
    "price-import": Feature("command", PEOPLE, "prices"),
    "retention": Feature("command", PEOPLE, "messages"),
    "portfolio-summaries": Feature("task", PEOPLE, "people"),
    "competition-results": Feature("task", 1000, "people"),
    "learning-reminders": Feature("task", PEOPLE, "people"),
    "learning-summaries": Feature("task", PEOPLE, "people"),
    "tender-digests": Feature("task", PEOPLE, "people"),
    "digests": Feature("task", PEOPLE, "people"),
}
