//! Lets a [capped](crate::launch::Limits::capped) grid stand in for a larger one whose blocks do not wait for each other.

use crate::arch::thread;
use crate::memory::{Shared, SharedCarver};

/// The shared memory of a block that strides.
#[derive(Clone, Copy)]
pub struct Stride(Shared<u32>);

impl Stride {
    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self(carver.take(1))
    }

    /// Has the block do the `work` of its own index, and then of each that is one grid further, with a barrier in between.
    /// `work` gets both that index and the next, and returns whether the next has any.
    ///
    /// Most launches make one call. Unlike a plain loop, this has nothing computed ahead of it and kept for later ones.
    ///
    /// # Safety
    ///
    /// The call must be all that the kernel does, and all threads of the block must return the same.
    #[inline(always)]
    pub(crate) unsafe fn each(self, work: impl Fn(u32, u32) -> bool) {
        // SAFETY: the caller's promise. The index outlasts a round in shared memory.
        unsafe {
            thread::rounds(
                #[inline(always)]
                |is_first| self.round(is_first, &work),
            )
        }
    }

    #[inline(always)]
    fn round(self, is_first: bool, work: &impl Fn(u32, u32) -> bool) -> bool {
        let index = if is_first { thread::block_index() } else { self.0.nearest(0) };
        let next = index + thread::grid_size();
        let goes_on = work(index, next);
        if goes_on {
            thread::barrier();
            self.0.set(thread::index(), next);
        }
        goes_on
    }
}
