//! Search spaces, strategies and replay, through the public interface.

mod contract;
mod hard_cases;
mod objectives;
mod replay;
mod saving_time;
mod spaces;
mod support;
mod tables;
mod transfer;
