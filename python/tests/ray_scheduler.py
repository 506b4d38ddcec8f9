"""Has four trials end in four ways under ASHA, and saves how scot stored them as JSON."""

import json
import sys
from pathlib import Path

import local_ray
import ray
from ray import tune
from ray.tune.schedulers import ASHAScheduler

from scot_tuner.ray import ScotSearch

folder = Path(sys.argv[1])
ACCURACY = {"whole": 0.9, "laggard": 0.1, "meets-stop": 0.99, "done": 0.5}


class Train(tune.Trainable):
    def step(self):
        return {"accuracy": ACCURACY[self.config["end"]], "done": self.config["end"] == "done"}

    def reset_config(self, _):
        return True


local_ray.init(num_cpus=1, include_dashboard=False)
try:
    search = ScotSearch(points_to_evaluate=[{"end": end} for end in ACCURACY])
    tune.Tuner(
        Train,
        param_space={"end": tune.choice(list(ACCURACY))},
        tune_config=tune.TuneConfig(
            search_alg=search,
            scheduler=ASHAScheduler(max_t=8, grace_period=2, reduction_factor=2),
            metric="accuracy",
            mode="max",
            num_samples=4,
            reuse_actors=True,
        ),
        run_config=tune.RunConfig(
            storage_path=str(folder),
            stop=lambda _, result: result["accuracy"] >= 0.98,
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            verbose=0,
        ),
    ).fit()
finally:
    ray.shutdown()
trials = search.history.trials("default", "default")
ends = {trial["params"]["end"]: [trial["state"], trial["step"]] for trial in trials}
(folder / "ends.json").write_text(json.dumps(ends))
