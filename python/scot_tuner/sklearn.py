"""`ScotSearchCV`, a scikit-learn search with a memory."""

import contextlib
import inspect
import itertools
import math
import numbers
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

import joblib
import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV, cross_validate
from sklearn.utils import check_random_state, get_tags

from scot_tuner._arguments import HistoryLike, MemoryLike, checked_name, guarded
from scot_tuner._distributions import Distributions
from scot_tuner._estimators import describe
from scot_tuner._native import Profile
from scot_tuner._pickles import restored, saved
from scot_tuner._records import Params, Trial
from scot_tuner._study_name import metric_name, study_name
from scot_tuner._tuner import Tuner
from scot_tuner._warnings import inform

__all__ = ["ScotSearchCV"]

#: scikit-learn's record of one setting on one split.
_Fit = dict[str, Any]


class ScotSearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """`RandomizedSearchCV` with a memory: `fit` draws on the nearest data sets that it has seen.

        search = ScotSearchCV(SVC(), {"C": loguniform(1e-3, 1e3)}, history="team.db").fit(X, y)

    Parameters
    ----------
    history : path or History, default=None
        Where the results go and past ones are found. With None, nothing is remembered.
    study : str, default=None
        What is being tuned. The default is made of the estimator's classes and the scoring.
    task : str, default=None
        A name for the data; the default is its shape. A `fit` with other data, folds, scoring or
        untuned parameters is a new version of the task, such as `@2`.
    model : str, default=None
        The built-in memory to use. The default is the estimator's, and "none" uses none.
    memory : path, History or list of them, default=None
        Memory files or other histories to learn from too.

    All other parameters, and all of its attributes, are those of `RandomizedSearchCV`.

    Attributes
    ----------
    study_, task_ : str
        The names that the results are stored under.
    neighbours_ : list of dict
        The past tasks that the search drew on, with their weights.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **RandomizedSearchCV._parameter_constraints,
        "study": [str, None],
        "task": [str, None],
        "model": [str, None],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | list[Mapping[str, Any]],
        *,
        n_iter: int = 10,
        history: HistoryLike = None,
        study: str | None = None,
        task: str | None = None,
        model: str | None = None,
        memory: MemoryLike = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self.history = guarded(history)
        self.study = study
        self.task = task
        self.model = model
        self.memory = guarded(memory)
        super().__init__(
            estimator=estimator,
            param_distributions=param_distributions,
            n_iter=n_iter,
            random_state=random_state,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def set_params(self, **params: Any) -> Any:
        places = {name: guarded(params[name]) for name in params.keys() & {"history", "memory"}}
        return super().set_params(**params | places)

    def __getstate__(self) -> dict[str, Any]:
        return saved(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(restored("ScotSearchCV", state))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def fit(self, X: Any, y: Any = None, **params: Any) -> "ScotSearchCV":
        """Profiles `X`, tries `n_iter` settings, and refits the best one."""
        self._kind = _kind(self.estimator)
        grids = self.param_distributions
        tuned = {
            name
            for grid in (grids if isinstance(grids, list) else [grids])
            if isinstance(grid, Mapping)
            for name in grid
        }
        self._model, self._fixed = describe(self.estimator, self.model, sorted(tuned))
        self._history = None if _is_outer_fold() else self.history
        if self._history is not self.history:
            inform("cross-validation leaves the history out, as it may have seen the test rows")
        has_past = self._history is not None or self.memory is not None or self._model != "none"
        self._profile = _profile(X, y, self._kind) if has_past else None
        self._fingerprint = None if self._history is None else self._digest(X, y, params, tuned)
        super().fit(X, y, **params)
        return self

    def _digest(self, X: Any, y: Any, params: Params, tuned: set[str]) -> str:
        """Of all that decides a setting's score. What cannot be compared is taken to be new."""
        is_random = getattr(self.cv, "shuffle", True) and not isinstance(
            getattr(self.cv, "random_state", 0), numbers.Integral
        )
        scoring = (self.scoring, self.refit if isinstance(self.refit, str) else None)
        # Lambdas and generators cannot be pickled, and raise errors of several kinds.
        with contextlib.suppress(Exception):
            if not is_random:
                model = (clone(self.estimator), sorted(tuned))
                return str(joblib.hash((X, y, params, self.cv, scoring, model)))
        return uuid.uuid4().hex

    def _format_results(self, _: Any, n_splits: int, fits: list[_Fit], *more: Any) -> Any:
        # scikit-learn would build the table, and repeat its warnings, after every trial.
        return {"fits": fits, "n_splits": n_splits}

    def _run_search(self, evaluate_candidates: Callable[..., Any]) -> None:
        distributions = Distributions(self.param_distributions)
        tuner = self._tuner(distributions)
        # A splitter that shuffles would otherwise give each setting other folds.
        cv = _SameSplits(self.cv) if hasattr(self.cv, "split") else None
        tried: list[tuple[Params, list[_Fit] | None]] = []
        results: dict[str, Any] = {}
        failure, upcoming = None, _trials(tuner)
        while len(tried) < self.n_iter:
            # As many settings at once as keep every job busy.
            jobs = joblib.effective_n_jobs(self.n_jobs)
            batch = math.ceil(jobs / results["n_splits"]) if results else 1
            trials = list(itertools.islice(upcoming, min(batch, self.n_iter - len(tried))))
            if not trials:
                break
            settings = [distributions.decode(trial["params"]) for trial in trials]
            try:
                results = evaluate_candidates(settings, cv=cv)
            except BaseException as error:
                if not (isinstance(error, ValueError) and "fits failed" in str(error)):
                    for trial in filter(_is_running, trials):
                        tuner.release(trial)
                    raise
                failure = error
                tried += [(setting, None) for setting in settings]
                for trial in filter(_is_running, trials):
                    tuner.fail(trial, str(error).strip().splitlines()[-1])
                continue
            n_splits = results["n_splits"]
            fits = results["fits"][-len(trials) * n_splits :]
            for index, (trial, setting) in enumerate(zip(trials, settings, strict=True)):
                own = fits[index * n_splits : (index + 1) * n_splits]
                if _is_running(trial):
                    self._tell(tuner, trial, own)
                tried.append((setting, own))
        if failure and not results:
            raise ValueError(f"All the fits failed, for every setting. The last: {failure}")
        if failure:
            warnings.warn(f"Some settings could not be fitted: {failure}", FitFailedWarning, 2)
        self.task_, self.neighbours_ = tuner.task, tuner.neighbours()
        self._fill(results, tried)

    def _tuner(self, distributions: Distributions) -> Tuner:
        study = self.study or study_name(self.estimator, self.scoring, self.refit)
        self.study_, profile = checked_name("study", study, self.history), self._profile
        own_score = "accuracy" if self._kind == "classification" else None
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        return Tuner(
            study,
            distributions.layout.space(),
            "maximize",
            task=self.task or (f"{profile.rows}x{profile.dimension}" if profile else "data"),
            fingerprint=self._fingerprint,
            # The code of the estimator or of the scorer may have changed since the last fit.
            experiment=uuid.uuid4().hex,
            history=self._history,
            data=profile,
            seed=int(seed),
            candidates=distributions.layout.candidates(),
            model=self._model,
            kind=self._kind,
            fixed=self._fixed,
            metric=metric_name(self.scoring, self.refit) or own_score,
            memory=self.memory,
        )

    def _tell(self, tuner: Tuner, trial: Trial, fits: list[_Fit]) -> None:
        seconds = max(sum(fit["fit_time"] + fit["score_time"] for fit in fits), 0)
        errors = [fit["fit_error"] for fit in fits if fit["fit_error"]]
        if errors:
            tuner.fail(trial, errors[0].strip().splitlines()[-1], seconds=seconds)
            return
        scores, metrics = [fit["test_scores"] for fit in fits], {}
        if isinstance(scores[0], dict):
            metrics = {name: np.mean([score[name] for score in scores]) for name in scores[0]}
            tuned = self.refit if self.refit in scores[0] else next(iter(scores[0]))
            scores = [score[tuned] for score in scores]
        tuner.tell(trial, np.mean(scores), metrics=metrics, seconds=seconds)

    def _fill(self, results: dict[str, Any], tried: list[tuple[Params, list[_Fit] | None]]) -> None:
        """Turns `results`, which `fit` holds on to, into `cv_results_`.

        scikit-learn keeps no record of a batch in which every fit failed, so those are made up.
        """
        n_splits, model = results.pop("n_splits"), results.pop("fits")[0]
        failed = {**model, "fit_time": 0.0, "score_time": 0.0}
        for key in model.keys() & {"test_scores", "train_scores"}:
            is_several = isinstance(model[key], dict)
            score = self.error_score
            failed[key] = dict.fromkeys(model[key], score) if is_several else score
        fits = [fit for _, own in tried for fit in own or [failed] * n_splits]
        results.update(super()._format_results([setting for setting, _ in tried], n_splits, fits))


class _SameSplits:
    """A splitter that gives its first answer again."""

    def __init__(self, splitter: Any) -> None:
        self._splitter = splitter
        self._splits: list[Any] = []

    def split(self, *data: Any, **params: Any) -> Iterable[Any]:
        self._splits = self._splits or list(self._splitter.split(*data, **params))
        return self._splits


def _trials(tuner: Tuner) -> Iterator[Trial]:
    """New trials, and while there are none, those of other fits, which `cv_results_` needs too."""
    had: list[Params] = []

    def stored() -> Trial | None:
        left = (own for own in tuner._stored_best_first() if own["params"] not in had)
        if own := next(left, None):
            own["state"] = "complete"
        return own

    while trial := tuner.ask() or stored():
        had.append(trial["params"])
        yield trial


def _is_outer_fold() -> bool:
    """Whether `cross_validate` or one of its kin is fitting. Only the stack tells."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != cross_validate.__module__:
        frame = frame.f_back
    return frame is not None


def _is_running(trial: Trial) -> bool:
    return trial["state"] == "running"


def _kind(estimator: Any) -> str | None:
    if is_classifier(estimator):
        return "classification"
    return "regression" if is_regressor(estimator) else None


def _profile(X: Any, y: Any, kind: str | None) -> Profile | None:
    try:
        return Profile(X, y if kind else None, kind=kind)
    except (TypeError, ValueError):
        # Texts, images and the like have no spectrum. All past tasks then count alike.
        return None
