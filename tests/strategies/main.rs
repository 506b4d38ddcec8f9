//! Search spaces, strategies and replay, through the public interface.

mod contract;
mod hard_cases;
mod replay;
mod spaces;
mod support;
mod tables;
mod transfer;
