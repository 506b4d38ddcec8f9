//! Search spaces, strategies and replay, through the public interface.

mod advice;
mod contract;
mod hard_cases;
mod inequalities;
mod objectives;
mod replay;
mod saving_time;
mod spaces;
mod stopping;
mod support;
mod tables;
mod transfer;
