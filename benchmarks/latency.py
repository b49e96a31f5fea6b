"""The 99th percentile of how long one message takes."""

import re
import time

from benchmarks import rig
from tests.fakes.smtp import FakeSmtp
from tests.support.installation import ROOT

IDLE_SAMPLES, GAP = 300, 0.05


def websocket(server_url, size):
    with rig.tocsin(server_url) as tocsin:
        rig.drive(tocsin, "inside.seed", 1000)
        tocsin.serve(), tocsin.workers(1)
        ours = rig.drive(tocsin, "inside.frame_delays", tocsin.port, size)
    with rig.stock(server_url) as stock:
        worker = ("-m", "celery", "-A", "benchmarks.stock.tasks", "worker", "--pool", "solo")
        stock.start(*worker).wait_for("[queues]")
        theirs = rig.drive(stock, "stock.inside.frame_delays", stock.port, size)
    return rig.p99(ours), rig.p99(theirs)


class _Arrivals(list):
    """Notes when each urgent mail arrives, and keeps only the address of any other."""

    def __init__(self):
        super().__init__()
        self.times = {}

    def append(self, mail):
        if found := re.search(rb"Subject: (Urgent-\d+)", mail.raw[:1000]):
            self.times[found[1].decode()] = time.time()
        else:
            super().append(mail.to)


def urgent(server_url, size):
    """An email's time to the server, during a broadcast by in-app and email and before it."""
    with FakeSmtp() as smtp, rig.tocsin(server_url, EMAIL_URL=smtp.url) as tocsin:
        smtp.received = arrivals = _Arrivals()
        lines = (ROOT / "deploy/Procfile").read_text().splitlines()
        for worker in [tocsin.run(line.split()[1:]) for line in lines if " worker " in line]:
            worker.wait_for("[queues]")
        idle, busy = rig.drive(tocsin, "inside.urgent_messages", size, IDLE_SAMPLES, GAP)
    assert len(arrivals) == len(set(arrivals)) == size
    return [rig.p99([arrivals.times[title] - at for title, at in each]) for each in (busy, idle)]
