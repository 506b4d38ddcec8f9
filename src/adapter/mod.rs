//! What puts scot behind another tuning framework. It serves the Python package, and may change.
