"""Each fault breaks something, mends it, and yields the spans in which sends were left in doubt.

Losing Redis, beat or a web process that does no sending leaves none, and so excuses no repeat.
"""

import os
import signal
import time
from time import monotonic as now

import redis

from tests.chaos.stage import CONNECTIONS, LEASE, REPLY_DELAY, SEND_TIMEOUT

STORED_WITHIN = 0.25  # seconds after the answer, as promised
OUTAGE = 3


def _kill(stage, process):
    start = now() - STORED_WITHIN
    process.kill()
    process.wait()
    return start, stage.caught_up()


def _freeze(stage, process):
    start = now() - STORED_WITHIN
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    yield start, stage.caught_up()
    time.sleep(2.5 * LEASE)
    # It finishes the sends that it had begun, one for each connection, and starts no other.
    yield now(), now() + SEND_TIMEOUT, CONNECTIONS
    process.send_signal(signal.SIGCONT)


def kill_a_worker(stage, random):
    yield _kill(stage, stage.workers.pop(random.randrange(2)))
    stage.workers += stage.tocsin.workers(1)


def kill_every_worker(stage, random):
    yield from [_kill(stage, worker) for worker in stage.workers]
    stage.workers = stage.tocsin.workers(2)


def freeze_a_worker(stage, random):
    yield from _freeze(stage, random.choice(stage.workers))


def kill_the_server(stage, random):
    span = _kill(stage, stage.web)
    if stage.embedded:
        yield span
    stage.web = stage.tocsin.serve()


def freeze_the_server(stage, random):
    yield from _freeze(stage, stage.web)


def kill_beat(stage, random):
    _kill(stage, stage.beat)
    stage.beat = stage.tocsin.beat()
    return ()


def flush_redis(stage, random):
    with redis.Redis.from_url(stage.redis.url) as client:
        for _ in range(10):
            client.flushall()
            time.sleep(0.1)
    return ()


def restart_redis(stage, random):
    stage.redis.stop()
    time.sleep(OUTAGE)
    stage.redis.start()
    return ()


def crash_postgresql(stage, random):
    start = now() - STORED_WITHIN
    stage.postgres.stop()
    time.sleep(OUTAGE)
    stage.postgres.start()
    yield start, now()


def hang_the_providers(stage, random):
    """They take each message, and answer only after the sender has given up."""
    for fake in stage.fakes.values():
        fake.delay = 2 * SEND_TIMEOUT
    time.sleep(SEND_TIMEOUT + 1)
    for fake in stage.fakes.values():
        fake.delay = REPLY_DELAY
    yield now(), stage.caught_up()


def fail_the_providers(stage, random):
    mail, *over_http = stage.fakes.values()
    mail.refuse("451 4.3.0 Try again later", stage="message")
    for fake in over_http:
        fake.refuse(503)
    time.sleep(OUTAGE)
    for fake in stage.fakes.values():
        fake.recover()
    return ()


def stop_a_provider(stage, random):
    fake = random.choice(list(stage.fakes.values()))
    start = now()
    fake.stop()
    yield start, now()
    time.sleep(OUTAGE)
    fake.start()


_OF_PROVIDERS = [hang_the_providers, fail_the_providers, stop_a_provider]
EMBEDDED = [kill_the_server, kill_the_server, freeze_the_server, *_OF_PROVIDERS]
PRODUCTION = [
    *(kill_a_worker, kill_every_worker, freeze_a_worker, kill_the_server, kill_beat),
    *(flush_redis, restart_redis, crash_postgresql, *_OF_PROVIDERS),
]
BY_NAME = {fault.__name__: fault for fault in (*PRODUCTION, *EMBEDDED)}
