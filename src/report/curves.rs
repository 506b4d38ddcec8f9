//! Curves against trials with error bands, for comparing strategies.

use askama::Template;

use super::cannot_draw;
use super::chart::{Chart, HALF_WIDTH};
use super::palette::Look;
use super::scale::Scale;
use crate::error::{Error, ErrorKind, Result, name_hint};

/// Panels of curves against trials, each curve a mean with a band of one standard error.
///
/// ```
/// use scot::report::CurvesPage;
/// let page = CurvesPage::new("Two strategies")
///     .curve("Regret", "scot", [(9.0, 1.0), (4.0, 0.5)])
///     .curve("Regret", "random", [(20.0, 3.0), (12.0, 2.0)])
///     .table(["strategy", "area"], [["scot", "6.5"], ["random", "16.0"]]);
/// assert!(page.html()?.contains("<td>6.5</td>"));
/// assert!(page.svg("Regret")?.starts_with("<svg"));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CurvesPage {
    title: String,
    /// The title of the horizontal axis of new panels.
    unit: String,
    notes: Vec<String>,
    panels: Vec<Panel>,
    /// Every curve's name once, so that a name looks the same in all panels.
    names: Vec<String>,
    tables: Vec<Table>,
}

#[derive(Debug, Clone)]
struct Panel {
    title: String,
    unit: String,
    log: bool,
    curves: Vec<Curve>,
}

#[derive(Debug, Clone)]
struct Curve {
    /// An index into the page's names.
    name: usize,
    points: Vec<(f64, f64)>,
}

#[derive(Debug, Clone)]
struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

#[derive(Template)]
#[template(path = "curves.html")]
struct Html<'a> {
    live: Option<&'a super::Live>,
    page: &'a CurvesPage,
    plots: Vec<(&'a str, String)>,
}

impl CurvesPage {
    /// A page with nothing on it yet.
    pub fn new(title: impl Into<String>) -> Self {
        let title = title.into();
        Self {
            title,
            unit: "Trials".to_owned(),
            notes: vec![],
            panels: vec![],
            names: vec![],
            tables: vec![],
        }
    }

    /// What the panels added from now on run against, if not trials.
    #[must_use]
    pub fn against(self, unit: impl Into<String>) -> Self {
        Self { unit: unit.into(), ..self }
    }

    /// Adds a paragraph under the title.
    #[must_use]
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Adds a curve to the panel with this title, creating the panel if it is new.
    /// `points` has the mean and its standard error after each trial, from the first.
    #[must_use]
    pub fn curve(
        mut self,
        panel: &str,
        name: &str,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let name = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        });
        self.panel(panel).curves.push(Curve { name, points: points.into_iter().collect() });
        self
    }

    /// Gives a panel a logarithmic scale, on which a mean of 0 is drawn at the bottom.
    #[must_use]
    pub fn log_scale(mut self, panel: &str) -> Self {
        self.panel(panel).log = true;
        self
    }

    /// Adds a table below the panels. Its first column holds names and the others numbers.
    #[must_use]
    pub fn table(
        mut self,
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<String>>>,
    ) -> Self {
        self.tables.push(Table {
            header: header.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().map(|row| row.into_iter().map(Into::into).collect()).collect(),
        });
        self
    }

    /// The whole page as one HTML document.
    pub fn html(&self) -> Result<String> {
        let plots = (self.panels.iter())
            .map(|panel| Ok((panel.title.as_str(), self.draw(panel, (HALF_WIDTH, 330))?)))
            .collect::<Result<_>>()?;
        Html { live: None, page: self, plots }.render().map_err(cannot_draw)
    }

    /// One panel, with its legend, as an SVG document.
    pub fn svg(&self, panel: &str) -> Result<String> {
        let found = self.panels.iter().find(|known| known.title == panel).ok_or_else(|| {
            let hint = name_hint(panel, self.panels.iter().map(|known| known.title.as_str()));
            Error::new(ErrorKind::NotFound, format!("the page has no panel `{panel}`; {hint}"))
        })?;
        self.draw(found, (640, 380))
    }

    fn panel(&mut self, title: &str) -> &mut Panel {
        let index =
            self.panels.iter().position(|panel| panel.title == title).unwrap_or_else(|| {
                self.panels.push(Panel {
                    title: title.to_owned(),
                    unit: self.unit.clone(),
                    log: false,
                    curves: vec![],
                });
                self.panels.len() - 1
            });
        &mut self.panels[index]
    }

    fn draw(&self, panel: &Panel, size: (u32, u32)) -> Result<String> {
        const MARKERS: usize = 6;
        let curves = || panel.curves.iter();
        let trials = curves().map(|curve| curve.points.len()).max().unwrap_or(1);
        let edge = |errors| curves().flat_map(move |curve| curve.shifted(errors)).map(|(_, y)| y);
        let y = if panel.log {
            // A band that reaches down to nearly 0 would take most of a logarithmic axis.
            Scale::log(&panel.title, edge(0.0).chain(edge(1.0)))
        } else {
            Scale::linear(&panel.title, edge(-1.0).chain(edge(1.0)))
        };
        let legend = curves().map(|c| (self.names[c.name].clone(), Look::nth(c.name))).collect();
        Chart { size, x: Scale::whole(&panel.unit, 1.0, trials as f64), y, legend }.draw(|canvas| {
            for curve in curves() {
                let outline = curve.shifted(1.0).chain(curve.shifted(-1.0).rev());
                canvas.band(outline, Look::nth(curve.name).colour)?;
            }
            // Backwards, to leave the first curve on top.
            for curve in curves().rev() {
                let (look, stride) = (Look::nth(curve.name), trials.div_ceil(MARKERS).max(1));
                canvas.line(curve.shifted(0.0), look.colour)?;
                let staggered = curve.shifted(0.0).skip(curve.name % stride).step_by(stride);
                canvas.markers(staggered, 4, look)?;
            }
            Ok(())
        })
    }
}

impl Curve {
    /// The mean plus this many standard errors. One run has no error, and so no band.
    fn shifted(&self, errors: f64) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        self.points.iter().enumerate().map(move |(index, &(mean, error))| {
            (index as f64 + 1.0, if error.is_finite() { mean + errors * error } else { mean })
        })
    }
}
