"""Optuna's own tests of a sampler, with an empty history and with a misleading one."""

import pytest
from optuna.testing import pytest_samplers as suite

from scot_tuner import Tuner
from scot_tuner.optuna import ScotSampler


def misled():
    space = {
        "x": {"type": "float", "low": -50, "high": 50},
        "y": {"type": "choice", "values": ["a", 1, None]},
    }
    old = Tuner("study", space, task="old")
    old.optimize(lambda params: params["x"], 4)
    return ScotSampler(old.history, "study", "new")


class TestScotSampler(
    suite.BasicSamplerTestCase, suite.RelativeSamplerTestCase, suite.MultiObjectiveSamplerTestCase
):
    @pytest.fixture(params=[ScotSampler, misled])
    def sampler(self, request):
        return request.param
