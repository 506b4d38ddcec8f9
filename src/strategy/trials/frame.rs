//! Past tasks that were measured in another space than the target's.

use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::space::{Point, Space};

/// Takes a setting of the target to the one in a frame that does the same.
pub(crate) type Projection =
    Box<dyn Fn(&Point) -> Point + Send + Sync + UnwindSafe + RefUnwindSafe>;

/// The space in which some past tasks are fitted, and how the target's settings are read there.
pub(crate) struct Frame {
    pub space: Space,
    /// Several where the target's settings leave something open, such as the number of trees.
    /// Never empty.
    pub projections: Vec<Projection>,
    /// In the target's space: a safe value of each parameter that the frame lacks, and else NaN.
    pub usual: Point,
    /// Whether the target's data is unlike that of every task here.
    pub is_unlike: bool,
}
