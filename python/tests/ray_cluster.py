"""Tunes on two Ray nodes on 127.0.0.1, kills one of them, and saves Ray's results as JSON.

test_ray_cluster.py runs this as a program, since Ray reads its settings when it is imported.
"""

import json
import sys
import threading
import time
from pathlib import Path

import local_ray
import ray
from ray import tune
from ray.cluster_utils import Cluster

from scot_tuner.ray import ScotSearch

folder = Path(sys.argv[1])
stuck = folder / "stuck"


def train(config):
    """The second trial on the doomed node hangs there; until then the other node holds back."""
    node = ray.get_runtime_context().get_node_id()
    if node == config["doomed"]:
        if (folder / "first").exists():
            stuck.touch()
            time.sleep(600)
        (folder / "first").touch()
    while node != config["doomed"] and not stuck.exists():
        time.sleep(0.1)
    tune.report({"loss": config["shape"](config["net"]["depth"] - 3), "node": node})


def kill_once_stuck():
    while not stuck.exists():
        time.sleep(0.1)
    cluster.remove_node(doomed, allow_graceful=False)


local = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_dashboard": False}
cluster = Cluster()
try:
    cluster.add_node(**local, no_monitor=True)
    doomed = cluster.add_node(**local)
    local_ray.init(address=cluster.address)
    threading.Thread(target=kill_once_stuck, daemon=True).start()
    search = ScotSearch(history=folder / "history.db", study="study", task="task")
    results = tune.Tuner(
        train,
        param_space={
            "net": {"depth": tune.randint(1, 7)},
            "shape": tune.choice([abs]),
            "doomed": doomed.node_id,
        },
        tune_config=tune.TuneConfig(
            search_alg=search, metric="loss", mode="min", num_samples=20, reuse_actors=True
        ),
        run_config=tune.RunConfig(
            storage_path=str(folder),
            failure_config=tune.FailureConfig(max_failures=3),
            verbose=0,
        ),
    ).fit()
    summary = {
        "losses": {result.config["net"]["depth"]: result.metrics["loss"] for result in results},
        "nodes": len({result.metrics["node"] for result in results}),
        "alive": sorted(node["Alive"] for node in ray.nodes()),
        "addresses": [node["NodeManagerAddress"] for node in ray.nodes()],
    }
    (folder / "summary.json").write_text(json.dumps(summary))
finally:
    ray.shutdown()
    cluster.shutdown()
