"""Keeps Ray on 127.0.0.1. Import it before Ray, which reads its settings when it is imported."""

import atexit
import os
import shutil
import tempfile

# pytest's folder is too long a path for Ray's sockets.
scratch = tempfile.mkdtemp()
atexit.register(shutil.rmtree, scratch, ignore_errors=True)
os.environ.update(
    # Ray keeps its token and its sockets there.
    HOME=scratch,
    RAY_TMPDIR=scratch,
    # Without this Ray finds its own address by a route to a public one, and listens there.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_health_check_initial_delay_ms="0",
    RAY_health_check_period_ms="500",
    TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1",
)

import ray  # noqa: E402
from ray._private.node import Node  # noqa: E402

# Even with the dashboard and the statistics off, this process would start and ask three clouds'
# metadata addresses where it is.
Node.start_api_server = lambda *_, **__: None


def init(**options):
    ray.init(_node_ip_address="127.0.0.1", log_to_driver=False, **options)
