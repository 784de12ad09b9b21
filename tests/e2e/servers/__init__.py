"""Real store servers, on loopback and free ports. Making one starts it, and `close` ends it and removes its files."""

import contextlib

from .cluster import Cluster
from .postgres import PgBouncer, Postgres
from .process import certificate
from .proxy import Proxy
from .redis import VALKEY, Redis
from .sentinel import SentinelGroup

__all__ = ["VALKEY", "Cluster", "PgBouncer", "Postgres", "Proxy", "Redis", "SentinelGroup", "Servers", "certificate"]


def _starting(kind):
    return lambda self, *args, **options: self.enter_context(kind(*args, **options))


class Servers(contextlib.ExitStack):
    """Starts servers, and closes them all when it is left."""

    redis = _starting(Redis)
    sentinel = _starting(SentinelGroup)
    cluster = _starting(Cluster)
    postgres = _starting(Postgres)
    pgbouncer = _starting(PgBouncer)
    proxy = _starting(Proxy)
