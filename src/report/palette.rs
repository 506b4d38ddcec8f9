//! Colours that colour-blind readers can tell apart. Every series has a shape as well.

use plotters::style::RGBColor;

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
}

/// How one series looks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Look {
    pub colour: RGBColor,
    pub shape: Shape,
}

impl Look {
    /// Nine colours and five shapes give 45 looks before one repeats.
    pub fn nth(index: usize) -> Self {
        const COLOURS: [RGBColor; 9] =
            [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, WINE, GREY];
        const SHAPES: [Shape; 5] =
            [Shape::Circle, Shape::Triangle, Shape::Square, Shape::Diamond, Shape::Wedge];
        Self { colour: COLOURS[index % COLOURS.len()], shape: SHAPES[index % SHAPES.len()] }
    }
}
