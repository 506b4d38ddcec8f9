import json
import subprocess
import sys
from pathlib import Path

from scot_tuner import History


def test_no_result_is_lost_when_one_of_two_nodes_is_killed(tmp_path):
    program = Path(__file__).with_name("ray_cluster.py")
    command = [sys.executable, program, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    expected = {depth: abs(depth - 3) for depth in range(1, 7)}
    assert json.loads((tmp_path / "summary.json").read_text()) == {
        "losses": {str(depth): loss for depth, loss in expected.items()},
        "nodes": 2,
        "alive": [False, True],
        "addresses": ["127.0.0.1"] * 2,
    }
    stored = History(tmp_path / "history.db").trials("study", "task")
    assert sorted((t["params"]["net/depth"], t["value"]) for t in stored) == list(expected.items())
