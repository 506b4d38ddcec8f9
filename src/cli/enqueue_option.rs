//! The `--enqueue` flag.

use crate::cli::output::{Failure, Outcome};
use crate::{Params, Space, Tuner};

#[derive(clap::Args)]
pub struct EnqueueOption {
    /// A setting to try first, such as '{"rate": 0.1}', unless the task has tried it; may be repeated
    #[arg(long, value_name = "JSON", value_parser = parse_setting)]
    enqueue: Vec<Params>,
}

impl EnqueueOption {
    /// Before the history is touched.
    pub fn check(&self, space: &Space) -> Outcome {
        let check = |params| space.check_values(params).map_err(|error| error.at("--enqueue"));
        self.enqueue.iter().try_for_each(check).map_err(Failure::usage)
    }

    pub fn apply(&self, tuner: &Tuner) -> Outcome {
        Ok(self.enqueue.iter().try_for_each(|params| tuner.enqueue_once(params))?)
    }
}

fn parse_setting(text: &str) -> Result<Params, String> {
    serde_json::from_str(text).map_err(|cause| {
        format!("{cause}; write a JSON object in quotes, as in '{{\"rate\": 0.1}}'")
    })
}
