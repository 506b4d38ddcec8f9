//! The frame of every plot, and the marks that can be drawn in it.

use std::cell::RefCell;
use std::collections::HashSet;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::cannot_draw;
use super::palette::{GRID, INK, Look, MUTED, Shape};
use super::scale::Scale;
use super::text::shortened;
use crate::error::Result;

/// The plotting crate's font size that comes out as 13 pixels.
const FONT: f64 = 13.0 * 1.24;
pub(super) const LETTER_WIDTH: i32 = 7;
const LEGEND_ROW: i32 = 20;
/// Plots are scaled to their column. At these widths their text is legible on a phone too.
pub(super) const HALF_WIDTH: u32 = 450;
pub(super) const THIRD_WIDTH: u32 = 340;

type Pixel = (i32, i32);
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub(super) struct Chart {
    /// Without the legend, which adds rows below.
    pub size: (u32, u32),
    pub x: Scale,
    pub y: Scale,
    pub legend: Vec<(String, Look)>,
}

/// The inside of a chart, addressed by its two scales.
pub(super) struct Canvas<'a, 'b> {
    root: &'a Area<'b>,
    coordinates: Cartesian2d<Scale, Scale>,
    /// SVG for what the plotting crate cannot draw.
    links: &'a RefCell<String>,
}

impl Chart {
    /// The chart as an SVG element, in which the plotting crate has escaped all text.
    pub fn draw(self, paint: impl FnOnce(&Canvas) -> Result<()>) -> Result<String> {
        let places = self.legend_places();
        let legend_height = places.last().map_or(0, |(_, y)| y + LEGEND_ROW) as u32;
        let (mut svg, links) = (String::new(), RefCell::default());
        {
            let size = (self.size.0, self.size.1 + legend_height);
            let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            root.fill(&WHITE).map_err(cannot_draw)?;
            let (plot, legend) = root.split_vertically(self.size.1);
            let coordinates = draw_axes(&plot, self.x, self.y)?;
            paint(&Canvas { root: &root, coordinates, links: &links })?;
            for ((name, look), (x, y)) in self.legend.iter().zip(places) {
                let y = y + LEGEND_ROW / 2;
                draw_marker(&legend, (x + 5, y), 5, *look)?;
                let style = font(INK).pos(Pos::new(HPos::Left, VPos::Center));
                legend.draw_text(&legend_label(name), &style, (x + 15, y)).map_err(cannot_draw)?;
            }
        }
        svg.insert_str(svg.rfind("</svg>").unwrap_or(0), &links.into_inner());
        // These are SVG's defaults, and a third of the bytes of every marker.
        Ok(svg.replace(" opacity=\"1\"", "").replace(" stroke=\"none\" stroke-width=\"1\"", ""))
    }

    /// Lays the legend out like words on lines.
    fn legend_places(&self) -> Vec<Pixel> {
        const INDENT: i32 = 12;
        let mut next = (INDENT, 0);
        let place = |(name, _): &(String, Look)| {
            let width = 36 + LETTER_WIDTH * legend_label(name).chars().count() as i32;
            if next.0 > INDENT && next.0 + width - 15 > self.size.0 as i32 {
                next = (INDENT, next.1 + LEGEND_ROW);
            }
            next.0 += width;
            (next.0 - width, next.1)
        };
        self.legend.iter().map(place).collect()
    }
}

impl Canvas<'_, '_> {
    fn pixel(&self, point: (f64, f64)) -> Pixel {
        self.coordinates.translate(&point)
    }

    fn pixels(&self, points: impl IntoIterator<Item = (f64, f64)>) -> Vec<Pixel> {
        let known = points.into_iter().filter(|(x, y)| !x.is_nan() && !y.is_nan());
        let mut pixels: Vec<Pixel> = known.map(|point| self.pixel(point)).collect();
        pixels.dedup();
        pixels
    }

    pub fn line(
        &self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: RGBColor,
    ) -> Result<()> {
        self.stroke(points, colour, 2)
    }

    pub fn stroke(
        &self,
        points: impl IntoIterator<Item = (f64, f64)>,
        colour: RGBColor,
        width: u32,
    ) -> Result<()> {
        let path = PathElement::new(self.pixels(points), colour.stroke_width(width));
        self.root.draw(&path).map_err(cannot_draw)
    }

    /// A see-through area with this outline.
    pub fn band(
        &self,
        outline: impl IntoIterator<Item = (f64, f64)>,
        colour: RGBColor,
    ) -> Result<()> {
        self.root.draw(&Polygon::new(self.pixels(outline), colour.mix(0.15))).map_err(cannot_draw)
    }

    pub fn markers(
        &self,
        points: impl IntoIterator<Item = (f64, f64)>,
        radius: i32,
        look: Look,
    ) -> Result<()> {
        self.pixels(points).into_iter().try_for_each(|at| draw_marker(self.root, at, radius, look))
    }

    /// At most `most` markers: in a crowd, one stands for all of its group that are close to it.
    pub fn crowd(&self, groups: Vec<(Look, Vec<(f64, f64)>)>, most: usize) -> Result<()> {
        let mut markers: Vec<(usize, Pixel)> = (groups.iter().enumerate())
            .flat_map(|(group, (_, points))| points.iter().map(move |&at| (group, self.pixel(at))))
            .collect();
        let radius = if markers.len() > 150 { 2 } else { 4 };
        let mut reach = 2;
        while markers.len() > most.max(groups.len()) {
            let mut taken = HashSet::with_capacity(markers.len());
            markers.retain(|(group, (x, y))| taken.insert([*group as i32, x / reach, y / reach]));
            reach += reach / 2;
        }
        (markers.into_iter())
            .try_for_each(|(group, at)| draw_marker(self.root, at, radius, groups[group].0))
    }

    /// Makes a point a link, with a tooltip.
    pub fn link(&self, point: (f64, f64), address: &str, tooltip: &str) {
        let ((x, y), escaped) = (self.pixel(point), |text| {
            let Ok(escaped) = askama::filters::escape(text, askama::filters::Html);
            escaped
        });
        *self.links.borrow_mut() += &format!(
            r#"<a href="{}"><circle cx="{x}" cy="{y}" r="8" fill="transparent"><title>{}</title></circle></a>"#,
            escaped(address),
            escaped(tooltip)
        );
    }

    /// Text that starts just right of a point.
    pub fn label(&self, point: (f64, f64), text: &str) -> Result<()> {
        let ((x, y), style) =
            (self.pixel(point), font(INK).pos(Pos::new(HPos::Left, VPos::Center)));
        self.root.draw_text(text, &style, (x + 6, y)).map_err(cannot_draw)
    }

    /// Fills the plot with one cell around each pair of centres, `colours` running along x first.
    pub fn cells(&self, xs: &[f64], ys: &[f64], colours: &[RGBColor]) -> Result<()> {
        let edges = |centres: Vec<i32>, first: i32, last: i32| -> Vec<i32> {
            let between = centres.windows(2).map(|pair| (pair[0] + pair[1]) / 2);
            std::iter::once(first).chain(between).chain([last]).collect()
        };
        let across = self.coordinates.get_x_axis_pixel_range();
        let down = self.coordinates.get_y_axis_pixel_range();
        let columns =
            edges(xs.iter().map(|&x| self.pixel((x, 0.0)).0).collect(), across.start, across.end);
        let rows =
            edges(ys.iter().map(|&y| self.pixel((0.0, y)).1).collect(), down.end, down.start);
        for (row, colours) in colours.chunks(xs.len()).enumerate() {
            let mut column = 0;
            for run in colours.chunk_by(PartialEq::eq) {
                let corners =
                    [(columns[column], rows[row + 1]), (columns[column + run.len()], rows[row])];
                self.root.draw(&Rectangle::new(corners, run[0].filled())).map_err(cannot_draw)?;
                column += run.len();
            }
        }
        Ok(())
    }
}

fn draw_axes(plot: &Area, x: Scale, y: Scale) -> Result<Cartesian2d<Scale, Scale>> {
    let (x_title, y_title) = (x.title.clone(), y.title.clone());
    let mut chart = ChartBuilder::on(plot)
        .margin_top(6)
        .margin_right(14)
        .margin_left(4)
        .margin_bottom(4)
        .x_label_area_size(40)
        .y_label_area_size(30 + LETTER_WIDTH * y.label_length() as i32)
        .build_cartesian_2d(x, y)
        .map_err(cannot_draw)?;
    (chart.configure_mesh())
        .bold_line_style(GRID)
        .axis_style(MUTED)
        .set_all_tick_mark_size(4)
        .label_style(font(MUTED))
        .axis_desc_style(font(INK))
        .x_desc(x_title)
        .y_desc(y_title)
        .draw()
        .map_err(cannot_draw)?;
    Ok(chart.as_coord_spec().clone())
}

fn draw_marker(area: &Area, (x, y): Pixel, radius: i32, look: Look) -> Result<()> {
    let (style, r) = (look.colour.filled(), radius);
    let polygon = |corners: &[Pixel]| {
        let corners: Vec<Pixel> = corners.iter().map(|(dx, dy)| (x + dx, y + dy)).collect();
        area.draw(&Polygon::new(corners, style))
    };
    match look.shape {
        Shape::Circle => area.draw(&Circle::new((x, y), r, style)),
        Shape::Ring => area.draw(&Circle::new((x, y), r, look.colour.stroke_width(2))),
        Shape::Bead => (area.draw(&Circle::new((x, y), r, WHITE.filled())))
            .and_then(|()| area.draw(&Circle::new((x, y), r, look.colour))),
        Shape::Cross => {
            let strokes = [(x - r, y - r), (x + r, y + r), (x, y), (x + r, y - r), (x - r, y + r)];
            area.draw(&PathElement::new(strokes, look.colour.stroke_width(2)))
        }
        Shape::Square => polygon(&[(-r, -r), (r, -r), (r, r), (-r, r)]),
        Shape::Triangle => polygon(&[(0, -r - 1), (r + 1, r), (-r - 1, r)]),
        Shape::Wedge => polygon(&[(0, r + 1), (r + 1, -r), (-r - 1, -r)]),
        Shape::Diamond => polygon(&[(0, -r - 1), (r + 1, 0), (0, r + 1), (-r - 1, 0)]),
    }
    .map_err(cannot_draw)
}

fn font(colour: RGBColor) -> TextStyle<'static> {
    ("sans-serif", FONT).into_font().color(&colour)
}

fn legend_label(name: &str) -> String {
    shortened(name, 40)
}
