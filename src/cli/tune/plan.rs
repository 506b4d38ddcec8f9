//! What a run will tune, worked out from its flags and files.

use std::path::Path;
use std::sync::Arc;

use crate::adapter::{Aims, SpaceFile};
use crate::learners::Learner;
use crate::trial::SECONDS;
use crate::{Direction, Space, Task};

use super::args::Args;
use super::external::{External, Launch, Reading, Template};
use super::learner::{Rows, Trainer, problem};
use super::watchdog::{Ending, Watchdog};
use crate::cli::output::{self, Failure, Outcome};

pub struct Plan {
    pub study: String,
    pub direction: Direction,
    pub space: Space,
    pub aims: Aims,
    pub budget: Option<usize>,
    pub tasks: Vec<Task>,
    pub objective: Objective,
}

pub enum Objective {
    Learner(Trainer),
    Command(External),
}

impl Plan {
    pub fn new(args: &Args) -> Outcome<Self> {
        args.memories.check()?;
        let plan = match (args.learner, &args.space, &args.study) {
            (Some(learner), ..) if !args.files.is_empty() => Self::for_learner(learner, args)?,
            (None, Some(space), Some(study)) if !args.command.is_empty() => {
                Self::for_command(SpaceFile::read(space)?, study, args)?
            }
            _ => return Err(Failure::Usage(what_is_missing(args).to_owned())),
        };
        for (index, task) in plan.tasks.iter().enumerate() {
            if plan.tasks[..index].contains(task) {
                let name = task.name();
                return Err(Failure::Usage(format!("the task `{name}` is given twice; drop one")));
            }
        }
        args.first.check(&plan.space)?;
        Ok(plan)
    }

    fn for_learner(learner: Learner, args: &Args) -> Outcome<Self> {
        let (files, names) = (args.files.len(), args.tasks.len());
        if names != 0 && names != files {
            return Err(Failure::Usage(format!(
                "--task gives {names} names for {files} data files; give one for each, or none"
            )));
        }
        let space = args.space.as_ref().map_or_else(|| Ok(learner.space()), Space::from_file)?;
        learner.check_space(&space)?;
        check_goal_of_learner(args, &space)?;
        let (mut tasks, mut problems) = (Vec::new(), Vec::new());
        for (index, path) in args.files.iter().enumerate() {
            let name = args.tasks.get(index).cloned().unwrap_or_else(|| task_name(path));
            let problem = problem(args.reading.read(path)?, learner, args)
                .map_err(|error| Failure::Failed(format!("{}: {error}", path.display())))?;
            for warning in problem.warnings() {
                output::warn(format_args!("{}: {warning}", path.display()));
            }
            tasks.push(problem.task(name)?);
            problems.push(Arc::new(problem));
        }
        let has_time_limit = args.timeout.or(args.trial_timeout).is_some();
        let trainer = Trainer { problems, workers: has_time_limit.then(Default::default) };
        Ok(Self {
            study: learner.study(args.metric),
            direction: Direction::Maximize,
            space,
            aims: args.goal.clone(),
            budget: args.trials.or(args.usual_budget()),
            tasks,
            objective: Objective::Learner(trainer),
        })
    }

    fn for_command(file: SpaceFile, study: &str, args: &Args) -> Outcome<Self> {
        let stated = args.maximize.then_some(Direction::Maximize);
        let (aims, direction) = args.goal.beside(Some(&file), stated).map_err(Failure::usage)?;
        let SpaceFile { space, trials, spelling, note, .. } = file;
        note.iter().for_each(output::note);
        let template = Template::new(&args.command, &space, spelling);
        template.warnings(&space).iter().for_each(output::warn);
        let goal = aims.goal(&space).map_err(Failure::usage)?;
        let reading = |place: &String| Reading::new(place, &space, &goal, args.result, args.jobs());
        let reading = args.read.as_ref().map(reading).transpose()?;
        let plan_task = |name: &String| {
            let Some(pattern) = &args.data else { return Ok(Task::new(name)) };
            let filled = pattern.to_str().map(|text| text.replace("{task}", name));
            args.reading.describe(name, filled.as_ref().map_or(pattern, Path::new))
        };
        Ok(Self {
            study: study.to_owned(),
            direction: direction.unwrap_or(Direction::Minimize),
            space,
            aims,
            budget: args.trials.or(trials).or(args.usual_budget()),
            tasks: args.tasks.iter().map(plan_task).collect::<Outcome<_>>()?,
            objective: Objective::Command(External {
                template,
                study: study.to_owned(),
                grace: args.grace,
                gpus: args.gpus.clone(),
                reading,
            }),
        })
    }

    /// Runs one trial of the task with this index.
    pub fn evaluate(&self, task: usize, launch: Launch, watchdog: &Watchdog) -> Outcome<Ending> {
        match &self.objective {
            Objective::Learner(trainer) => {
                trainer.run(task, launch.trial.params(), Rows::Folds, watchdog)
            }
            Objective::Command(command) => command.run(self.tasks[task].name(), launch, watchdog),
        }
    }
}

/// A built-in learner reports its metric and its time, and no steps.
fn check_goal_of_learner(args: &Args, space: &Space) -> Outcome {
    let (goal, metric) = (&args.goal, args.metric.to_string());
    goal.direction(Some(Direction::Maximize)).map_err(Failure::usage)?;
    let settled = goal.goal(space).map_err(Failure::usage)?;
    let mut further = settled.further_outputs().map(|output| output.name());
    let is_named = goal.objectives.first().map(|first| first.name() == metric);
    if goal.stop_early {
        Err(Failure::Usage("a built-in learner reports no steps; drop --stop-early".to_owned()))
    } else if is_named == Some(false)
        || further.any(|name| name != SECONDS && (name != metric || is_named.is_none()))
    {
        Err(Failure::Usage(format!(
            "a built-in learner reports only `{metric}`, as the first objective, and `{SECONDS}`; \
             try --objective {metric}:max --objective {SECONDS}:min"
        )))
    } else {
        Ok(())
    }
}

/// `wine` for `data/wine.csv`, and for `wine.csv.gz` too.
fn task_name(path: &Path) -> String {
    let is_packed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
    let unpacked = if is_packed { path.with_extension("") } else { path.to_owned() };
    unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn what_is_missing(args: &Args) -> &'static str {
    match (args.learner, args.files.is_empty(), &args.space) {
        (Some(_), ..) => "name a data file, as in `scot tune wine.csv --learner svm`",
        (None, _, Some(_)) if args.study.is_some() => {
            "put the command after `--`, as in `scot tune ... -- python train.py`"
        }
        (None, false, _) => "choose a learner with --learner svm, tree or adaboost",
        (None, true, _) => {
            "name a data file and a --learner, or put a command after `--`; see `scot tune --help`"
        }
    }
}
