//! Self-contained HTML pages with inline SVG plots. They hold no script and fetch nothing.

mod chart;
mod curves;
mod palette;
mod scale;
mod text;

pub use curves::CurvesPage;

use crate::error::{Error, ErrorKind};

fn cannot_draw(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot draw the page: {cause}"))
}
