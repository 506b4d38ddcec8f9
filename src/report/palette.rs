//! Colours that colour-blind readers can tell apart. Every series has a shape as well.

use plotters::style::RGBColor;

use crate::trial::{Origin, State, Trial};

pub(super) const INK: RGBColor = RGBColor(0x1f, 0x29, 0x33);
pub(super) const MUTED: RGBColor = RGBColor(0x52, 0x60, 0x6d);
pub(super) const GRID: RGBColor = RGBColor(0xe4, 0xe7, 0xeb);

// The palette of Okabe and Ito, with a wine red for its yellow, which is too faint on white.
const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
const VERMILION: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
const GREEN: RGBColor = RGBColor(0x00, 0x9e, 0x73);
const ORANGE: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
const PURPLE: RGBColor = RGBColor(0xcc, 0x79, 0xa7);
const SKY: RGBColor = RGBColor(0x56, 0xb4, 0xe9);
const WINE: RGBColor = RGBColor(0x88, 0x22, 0x55);
const GREY: RGBColor = RGBColor(0x8d, 0x96, 0xa0);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Circle,
    Triangle,
    Square,
    Diamond,
    Wedge,
    Cross,
    Ring,
    /// White with an outline, to show on any colour.
    Bead,
}

/// How one series looks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Look {
    pub colour: RGBColor,
    pub shape: Shape,
}

impl Look {
    pub const BEST: Self = Self { colour: INK, shape: Shape::Ring };
    pub const ON_SURFACE: Self = Self { colour: INK, shape: Shape::Bead };
    pub const FAILED: Self = Self { colour: WINE, shape: Shape::Cross };
    pub const STOPPED: Self = Self { colour: GREY, shape: Shape::Wedge };
    pub const COMPLETE: Self = Self { colour: SKY, shape: Shape::Circle };
    pub const RUNNING: Self = Self { colour: ORANGE, shape: Shape::Triangle };
    pub const ON_FRONT: Self = Self { colour: VERMILION, shape: Shape::Diamond };

    /// Nine colours and five shapes give 45 looks before one repeats.
    pub fn nth(index: usize) -> Self {
        const COLOURS: [RGBColor; 9] =
            [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, WINE, GREY];
        const SHAPES: [Shape; 5] =
            [Shape::Circle, Shape::Triangle, Shape::Square, Shape::Diamond, Shape::Wedge];
        Self { colour: COLOURS[index % COLOURS.len()], shape: SHAPES[index % SHAPES.len()] }
    }
}

/// The kinds of trial that a plot tells apart, in the order that they are drawn in.
pub(super) const KINDS: [(&str, Look); 8] = [
    ("failed", Look::FAILED),
    ("stopped", Look::STOPPED),
    ("given", Look { colour: GREY, shape: Shape::Diamond }),
    ("exploration", Look { colour: ORANGE, shape: Shape::Square }),
    ("model", Look { colour: BLUE, shape: Shape::Circle }),
    ("warm start", Look { colour: GREEN, shape: Shape::Triangle }),
    ("repeat", Look { colour: PURPLE, shape: Shape::Diamond }),
    ("infeasible", Look { colour: GREY, shape: Shape::Cross }),
];

/// An index into `KINDS`.
pub(super) fn kind_of(trial: &Trial, is_feasible: bool) -> usize {
    match trial.state {
        State::Failed => 0,
        State::Stopped => 1,
        _ if !is_feasible => 7,
        _ => kind_by_origin(trial.origin),
    }
}

pub(super) fn kind_by_origin(origin: Origin) -> usize {
    match origin {
        Origin::User => 2,
        Origin::Exploration => 3,
        Origin::Model => 4,
        Origin::WarmStart => 5,
        Origin::Rerun | Origin::Repeat => 6,
    }
}

/// From pale at 0 to deep blue at 1, so that lightness alone carries the order.
pub(super) fn shade(depth: f64) -> RGBColor {
    let mix = |pale: f64, deep: f64| (pale + (deep - pale) * depth.clamp(0.0, 1.0)) as u8;
    RGBColor(mix(234.0, 16.0), mix(242.0, 112.0), mix(248.0, 180.0))
}
