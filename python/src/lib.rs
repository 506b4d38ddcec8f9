//! The native half of the Python package. It converts arguments, and works without the GIL.

mod aims;
mod command;
mod convert;
mod define_by_run;
mod errors;
mod history;
mod profile;
mod records;
mod shared;
mod sources;
mod trials;
mod tuner;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        aims::Aims, command::command, define_by_run::DefineByRun, history::History,
        profile::Profile, sources::Sources, trials::Trials, tuner::Tuner,
    };

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// A digest of some Python and of the modules in `folder` that it imports.
    #[pyfunction]
    fn digest_of_code(text: &str, folder: std::path::PathBuf) -> String {
        scot::adapter::digest_of_code(text, &folder)
    }

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::convert::look_up_types(module.py());
        crate::errors::hear_of_outages();
        Ok(())
    }
}
