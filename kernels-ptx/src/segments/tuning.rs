//! How many windows a launch has, and how long they are.

use super::Segments;
use crate::launch::{Kernel, Launch, Limits};

/// The steps of the shortest window.
const FEWEST_STEPS: u64 = 512;

/// How many times over the windows of a long path fill the device. Each begins with a search, but steps are only a rough measure
/// of work, and the later windows go to whichever multiprocessors are done first.
const WAVES: u32 = 2;

/// The windows of a launch. Only the device knows how long the path is, so it works out how long they are.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Windows {
    pub(crate) count: u32,
    /// The steps that a segment takes for itself: its bounds and its result take as long as so many items.
    pub(crate) own_steps: u32,
    /// A shorter segment is never cut: it is one portion, of the window where it ends.
    pub(crate) fewest_cut: u64,
}

impl Windows {
    /// The warps of a block in which each has a window.
    pub(crate) const WARPS: u32 = 4;

    /// A window for each warp of `K`, for up to so many `items` in so many `segments`. They never get fewer as those grow.
    pub(crate) fn of_warps<K: Kernel>(limits: &Limits, items: u64, segments: u64) -> Self {
        let (own_steps, resident) = (16, Self::WARPS * limits.resident_blocks::<K>(Self::WARPS, 0));
        let shortest = (items + u64::from(own_steps) * segments).div_ceil(FEWEST_STEPS);
        Self {
            count: shortest.clamp(1, (WAVES * resident).into()) as u32,
            own_steps,
            fewest_cut: 512,
        }
    }

    /// The launch of such a `kernel`.
    pub(crate) fn launch<K: Kernel>(self, kernel: K) -> Launch<K> {
        Launch::new(kernel, self.count.div_ceil(Self::WARPS), Self::WARPS)
    }

    /// Whether any of the `segments` may have portions in several.
    pub(crate) fn may_cut(self, segments: &Segments) -> bool {
        self.count > 1 && segments.longest() >= self.fewest_cut
    }

    /// The steps of each, with which they cover a `path` of so many.
    pub(super) fn steps(self, path: u64) -> u64 {
        path.div_ceil(self.count.max(1).into()).max(FEWEST_STEPS)
    }
}
