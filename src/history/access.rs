//! The way to a history's store, which outlasts an outage.
//!
//! A backend makes one short attempt at a time, and all waiting is done here, with no lock held.
//! After a few seconds it is an outage. Then [changes](Change) go to the journal, everything else
//! waits, and one thread, the courier, tries until it has delivered the journal.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::backend::{Backend, Writing};
use super::change::{Applied, Change};
use super::fault::{Fault, Stored, storage};
use super::journal::Journal;
use super::receipt::{Fate, Receipt};
use super::store::Store;
use super::workers::HEARTBEAT;
use super::{forks, waiting};
use crate::error::{Error, Result};
use crate::secret::masked;

/// The longest that a change waits before it goes to the journal.
const PATIENCE: Duration = Duration::from_secs(3);
/// So that a run that is ending still gets its turn among other workers.
const BEFORE_INTERRUPTING: Duration = Duration::from_secs(1);

pub(super) struct Access {
    /// Where the history is, with no password.
    pub name: String,
    /// `None` once it is closed.
    backend: Mutex<Option<Backend>>,
    journal: Journal,
    is_remote: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Why the store cannot be used, from when that was announced until it is back.
    outage: Option<Error>,
    /// Whether this process has put a change in the journal during the outage.
    has_deferred: bool,
    has_written: bool,
    has_courier: bool,
    has_named_journal: bool,
    /// What the next caller's thread is to say.
    news: Vec<String>,
}

/// A panic rolls its transaction back, so what it leaves behind is sound.
fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Access {
    pub fn new(name: String, mut backend: Backend, journal: Journal) -> Arc<Self> {
        let is_remote = backend.sqlite().is_none();
        let (backend, state) = (Mutex::new(Some(backend)), Mutex::default());
        Arc::new(Self { name, backend, journal, is_remote, state })
    }

    fn state<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        forks::hold_off(|| work(&mut lock(&self.state)))
    }

    fn backend<T>(&self, work: impl FnOnce(&mut Backend) -> Stored<T>) -> Stored<T> {
        let closed = || Fault::Unusable("the history is closed".into());
        forks::hold_off(|| work(lock(&self.backend).as_mut().ok_or_else(closed)?))
    }

    /// For work outside the usual transactions.
    pub fn with<T>(self: &Arc<Self>, mut work: impl FnMut(&mut Backend) -> Stored<T>) -> Result<T> {
        let outcome = self.wait(PATIENCE, waiting::is_impatient, || self.backend(&mut work));
        outcome.map_err(|fault| fault.explain(&self.name))
    }

    pub fn read<T>(self: &Arc<Self>, work: impl FnMut(&mut Store) -> Stored<T>) -> Result<T> {
        let mut work = repeatable(work);
        let outcome = self.wait(PATIENCE, waiting::is_impatient, || {
            match self.catch_up() {
                Err(fault) if self.state(|state| state.outage.is_some()) => return Err(fault),
                // What others have left is no reason to keep a reader out.
                Err(_) => self.name_journal(),
                Ok(_) => {}
            }
            self.backend(|backend| backend.read(&mut work))
        });
        outcome.map_err(|fault| fault.explain(&self.name))
    }

    pub fn write<T>(
        self: &Arc<Self>,
        writing: Writing,
        work: impl FnMut(&mut Store) -> Stored<T>,
    ) -> Result<T> {
        let receipt = Receipt::default();
        // What a power cut may undo may as well be left in doubt.
        let is_settled = || receipt.fate() == Fate::Undone || !writing.is_durable;
        let outcome = self.transact(
            writing,
            PATIENCE,
            &receipt,
            || waiting::is_impatient() && is_settled(),
            work,
        );
        outcome.map_err(|fault| match is_settled() {
            true => fault.explain(&self.name),
            false => storage(
                &self.name,
                "the server went down during a commit; look whether the change was stored before you make it again",
            ),
        })
    }

    /// Makes a change, and has `then` go on in its transaction. `None` if it went to the journal.
    pub fn submit<T>(
        self: &Arc<Self>,
        change: &Change,
        study: Option<i64>,
        mut then: impl FnMut(&mut Store, Applied) -> Stored<T>,
    ) -> Result<Option<T>> {
        change.check().map_err(|fault| fault.explain(&self.name))?;
        let writing = Writing { study, is_durable: change.is_durable() };
        let work = |store: &mut Store| change.apply(store).and_then(|done| then(store, done));
        // Another process may have waited already, as each `scot step` would.
        let patience =
            if forks::hold_off(|| self.journal.is_empty()) { PATIENCE } else { Duration::ZERO };
        let fault = match waiting::without_waiting(|| {
            self.transact(writing, patience, &Receipt::default(), || true, work)
        }) {
            Ok(outcome) => return Ok(Some(outcome)),
            Err(fault) => fault,
        };
        // A history that has never worked may well be the wrong one.
        let has_written = self.state(|state| state.has_written);
        let may_wait = match &fault {
            Fault::Refused(error) => error.is_unavailable(),
            other => has_written || other.is_full(),
        };
        let error = fault.explain(&self.name);
        let line = serde_json::to_string(change).ok().filter(|_| may_wait).ok_or(error.clone())?;
        let is_safe = forks::hold_off(|| self.journal.append(&line, writing.is_durable).is_some());
        if !is_safe && !has_written {
            forks::hold_off(|| self.journal.memory().clear());
            return Err(error);
        }
        self.begin_outage(error, true);
        self.name_journal();
        self.speak();
        Ok(None)
    }

    fn transact<T>(
        self: &Arc<Self>,
        writing: Writing,
        patience: Duration,
        receipt: &Receipt,
        may_give_up: impl Fn() -> bool,
        work: impl FnMut(&mut Store) -> Stored<T>,
    ) -> Stored<T> {
        let (mut work, mut outcome) = (repeatable(work), None);
        self.wait(patience, may_give_up, || {
            let has_delivered = self.catch_up()?;
            let mut work = |store: &mut Store| {
                if receipt.fate() == Fate::Committed {
                    return Ok(());
                }
                // While this waited for its turn, a worker may have left a result and died.
                if !has_delivered && !self.journal.is_empty() {
                    return Err(Fault::TooEarly);
                }
                work(store).map(|done| outcome = Some(done))
            };
            self.backend(|backend| backend.write(writing, receipt, &mut work))
        })?;
        if !self.state(|state| std::mem::replace(&mut state.has_written, true)) && self.is_remote {
            self.journal.mark_as_used();
        }
        if self.is_remote {
            self.start_courier();
        }
        outcome.ok_or_else(|| Fault::Damaged("a transaction gave nothing".into()))
    }

    /// Repeats `attempt` for as long as its fault may pass.
    fn wait<T>(
        self: &Arc<Self>,
        patience: Duration,
        may_give_up: impl Fn() -> bool,
        mut attempt: impl FnMut() -> Stored<T>,
    ) -> Stored<T> {
        let began = Instant::now();
        loop {
            let known = self.state(|state| {
                state.outage.clone().filter(|error| state.has_courier && error.is_unavailable())
            });
            let (is_known, outcome) = match known {
                Some(error) => (true, Err(error.into())),
                None => (false, attempt()),
            };
            self.speak();
            let (is_outage, error) = match outcome {
                Err(fault) if is_known || self.may_pass(&fault) => {
                    (!matches!(fault, Fault::TooEarly), fault.explain(&self.name).unavailable())
                }
                outcome => return outcome,
            };
            let has_waited = |time| is_known || began.elapsed() >= time;
            let gives_up = has_waited(patience) && may_give_up()
                || has_waited(BEFORE_INTERRUPTING) && waiting::is_interrupted();
            if is_outage && !is_known && (gives_up || has_waited(PATIENCE)) {
                self.begin_outage(error.clone(), false);
                self.speak();
            }
            if gives_up {
                return Err(error.into());
            }
            std::thread::sleep(waiting::PAUSE);
        }
    }

    /// While this process alone has a result, anything is worth waiting for.
    fn may_pass(&self, fault: &Fault) -> bool {
        let is_in_memory = || forks::hold_off(|| !self.journal.memory().is_empty());
        fault.may_pass() || !matches!(fault, Fault::Refused(_)) && is_in_memory()
    }

    fn begin_outage(self: &Arc<Self>, error: Error, has_deferred: bool) {
        let is_empty = forks::hold_off(|| self.journal.is_empty());
        self.state(|state| {
            state.has_deferred |= has_deferred && !is_empty;
            // The courier may have ended the outage since a change found it under way.
            if state.outage.is_none() && !(has_deferred && error.is_unavailable()) {
                let waits = if error.is_unavailable() { "; waiting for it" } else { "" };
                state.news.push(format!("{error}{waits}"));
                state.outage = Some(error);
            }
        });
        self.start_courier();
    }

    /// Says once where changes wait.
    fn name_journal(&self) {
        let place = match forks::hold_off(|| (self.journal.file(), self.journal.is_empty())) {
            (Some(file), _) => {
                format!("{}, until this run or the next stores them", file.display())
            }
            (None, false) => "memory alone, as no disk has room; do not end this run".to_owned(),
            (None, true) => return,
        };
        self.state(|state| {
            if !std::mem::replace(&mut state.has_named_journal, true) {
                state.news.push(format!("results and steps wait in {place}"));
            }
        });
    }

    fn speak(&self) {
        if !forks::are_held_off() {
            let news = self.state(|state| std::mem::take(&mut state.news));
            news.iter().for_each(|line| waiting::say(line));
        }
    }

    /// Delivers the journal, which ends an outage. False if there was neither.
    fn catch_up(&self) -> Stored<bool> {
        if self.state(|state| state.outage.is_none() && self.journal.is_empty()) {
            return Ok(false);
        }
        let mut outcome = Ok(false);
        while let Ok(false) = outcome {
            outcome = self.backend(|backend| self.deliver(backend));
        }
        let cause = outcome.as_ref().err().map(|fault| match fault.explain(&self.name) {
            error if self.may_pass(fault) => error.unavailable(),
            error => error,
        });
        self.state(|state| match cause {
            Some(error) if error.is_unavailable() || state.has_deferred => {
                state.outage.iter_mut().for_each(|known| *known = error.clone());
            }
            // Whoever waits can meet this fault for themselves.
            Some(_) => state.outage = None,
            None => {
                let back = state.outage.take().map(|_| format!("{} is back", self.name));
                state.news.extend(back);
                (state.has_deferred, state.has_named_journal) = (false, false);
            }
        });
        outcome
    }

    /// Stores the journal's oldest changes, and says whether they were the last.
    fn deliver(&self, backend: &mut Backend) -> Stored<bool> {
        let unreadable = |cause| Fault::Unusable(format!("its journal cannot be used: {cause}"));
        let (mut delivered, mut refusals) = (None, Vec::new());
        let everything = Writing { study: None, is_durable: true };
        // The journal is read under the store's lock, so two workers seldom deliver the same.
        backend.write(everything, &Receipt::default(), &mut |store| {
            for line in delivered.insert(self.journal.batch().map_err(unreadable)?).lines() {
                let change = serde_json::from_slice::<Change>(line).map_err(Fault::from);
                let cause = match change.and_then(|change| change.deliver(store)) {
                    Err(Fault::Refused(error)) => error.to_string(),
                    Err(Fault::Damaged(cause)) => cause,
                    outcome => {
                        outcome?;
                        continue;
                    }
                };
                let line = masked(&String::from_utf8_lossy(line));
                refusals.push(format!("a result that waited was not stored ({cause}): {line}"));
            }
            Ok(())
        })?;
        self.state(|state| state.news.append(&mut refusals));
        let remove = |batch| self.journal.remove(&batch).map(|()| batch.is_last);
        delivered.map_or(Ok(true), remove).map_err(unreadable)
    }

    /// The courier also keeps a server's connection up, for as long as the history is open.
    fn start_courier(self: &Arc<Self>) {
        let access = Arc::downgrade(self);
        let beat = move || {
            let access = access.upgrade()?;
            let keep_alive = access.backend(|backend| {
                backend.keep_alive();
                Ok(())
            });
            keep_alive.ok()?;
            Some(waiting::without_waiting(|| access.catch_up()))
        };
        let work = move || {
            while beat().is_some() {
                std::thread::sleep(HEARTBEAT);
            }
        };
        // With no thread, whoever waits makes the attempts.
        self.state(|state| {
            state.has_courier =
                state.has_courier || std::thread::Builder::new().spawn(work).is_ok();
        });
    }

    pub fn close(&self) {
        if self.state(|state| state.has_deferred) {
            let _ = waiting::without_waiting(|| self.catch_up());
        }
        forks::hold_off(|| {
            let mut backend = lock(&self.backend).take();
            backend.iter_mut().for_each(Backend::disconnect);
            let memory = std::mem::take(&mut *self.journal.memory());
            for line in String::from_utf8_lossy(&memory).lines().filter(|line| !line.is_empty()) {
                let lost =
                    format!("no disk had room for this change to {}: {}", self.name, masked(line));
                self.state(|state| state.news.push(lost));
            }
        });
        self.speak();
    }
}

/// Tells `work` when it has been begun before.
fn repeatable<T>(
    mut work: impl FnMut(&mut Store) -> Stored<T>,
) -> impl FnMut(&mut Store) -> Stored<T> {
    let mut has_run = false;
    move |store| {
        store.is_repeat = std::mem::replace(&mut has_run, true);
        work(store)
    }
}

impl forks::Inherited for Access {
    fn before_fork(&self) {
        lock(&self.backend).iter_mut().for_each(Backend::disconnect);
    }

    /// The courier and what is in memory stay the parent's.
    fn in_child(&self) {
        lock(&self.backend).iter_mut().for_each(Backend::leave_parent);
        self.journal.memory().clear();
        let mut state = lock(&self.state);
        *state = State { has_written: state.has_written, ..State::default() };
    }
}
