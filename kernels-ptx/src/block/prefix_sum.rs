//! A sum over the earlier threads, with a single barrier.

use crate::arch::thread;
use crate::memory::{Shared, SharedCarver};
use crate::warp::{self, LANES};
use bytemuck::Pod;
use core::ops::{AddAssign, Sub};

/// Its shared memory. A barrier must come before it is used again.
#[derive(Clone, Copy)]
pub struct PrefixSum<N>(Shared<N>);

impl<N: Pod + AddAssign + Sub<Output = N>> PrefixSum<N> {
    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self(carver.take(LANES))
    }

    /// The sum of `value` in the threads before this one.
    #[inline(always)]
    pub(crate) fn exclusive(self, value: N) -> N {
        let mut through = warp::inclusive_sum(value);
        if warp::lane() == LANES - 1 {
            self.0.set(warp::index(), through);
        }
        thread::barrier();
        if warp::count() == 1 {
            return through - value;
        }
        let earlier =
            if warp::lane() < warp::index() { self.0.nearest(warp::lane()) } else { N::zeroed() };
        through += warp::broadcast(warp::inclusive_sum(earlier), LANES - 1);
        through - value
    }
}
