//! The frame of every plot, and the marks that can be drawn in it.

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
const LETTER_WIDTH: i32 = 7;
const LEGEND_ROW: i32 = 20;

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
}

impl Chart {
    /// The chart as an SVG element, in which the plotting crate has escaped all text.
    pub fn draw(self, paint: impl FnOnce(&Canvas) -> Result<()>) -> Result<String> {
        let places = self.legend_places();
        let legend_height = places.last().map_or(0, |(_, y)| y + LEGEND_ROW) as u32;
        let mut svg = String::new();
        {
            let size = (self.size.0, self.size.1 + legend_height);
            let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
            root.fill(&WHITE).map_err(cannot_draw)?;
            let (plot, legend) = root.split_vertically(self.size.1);
            let coordinates = draw_axes(&plot, self.x, self.y)?;
            paint(&Canvas { root: &root, coordinates })?;
            for ((name, look), (x, y)) in self.legend.iter().zip(places) {
                let y = y + LEGEND_ROW / 2;
                draw_marker(&legend, (x + 5, y), 5, *look)?;
                let style = font(INK).pos(Pos::new(HPos::Left, VPos::Center));
                legend.draw_text(&legend_label(name), &style, (x + 15, y)).map_err(cannot_draw)?;
            }
        }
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
        let path = PathElement::new(self.pixels(points), colour.stroke_width(2));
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
