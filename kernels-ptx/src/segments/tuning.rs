//! How many windows a launch has, and how long they are.

use super::{FEWEST_CUT, Form, OWN_STEPS, Segments};

/// The steps of the shortest window.
const FEWEST_STEPS: u64 = 512;

/// How many times over the windows of a long path fill the device. Each begins with a search, but steps are only a rough measure
/// of work, and the later windows go to whichever multiprocessors are done first.
const WAVES: u32 = 2;

/// The windows of a launch. Only the device knows how long the path is, so it works out how long they are.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Windows {
    count: u32,
}

impl Windows {
    /// Those for up to so many `items` in so many `segments`, where so many warps are `resident` on the device. They never get fewer as those grow.
    pub(crate) fn new(resident: u32, items: u64, segments: u64) -> Self {
        let shortest = (items + OWN_STEPS * segments).div_ceil(FEWEST_STEPS);
        Self { count: shortest.clamp(1, (WAVES * resident).into()) as u32 }
    }

    pub(crate) fn count(self) -> u32 {
        self.count
    }

    /// Whether any of the `segments` may have pieces in several.
    pub(crate) fn may_cut(self, segments: &Segments) -> bool {
        self.count > 1 && (segments.form != Form::Rows || segments.width >= FEWEST_CUT)
    }

    /// The steps of each, with which they cover a `path` of so many.
    pub(super) fn steps(self, path: u64) -> u64 {
        path.div_ceil(self.count.max(1).into()).max(FEWEST_STEPS)
    }
}
