//! Lets the first block of a grid prepare memory for the others, which saves a launch before theirs.
//!
//! The gate is one word, zero while it is shut. The first block opens it with the number of the others,
//! and each of those takes one off as it passes, so the launch leaves it shut again. They wait only for a
//! block that never waits; the argument for progress is that of the look-back.

use crate::arch::{atomic, global, thread};
use crate::memory::Global;

/// A word that is zero before a launch, and again after it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Gate(pub Global<u64>);

impl Gate {
    /// Has the first block run `prepare`, and then lets the others pass.
    ///
    /// # Safety
    ///
    /// The word must be as documented, and every other block must pass once.
    pub(crate) unsafe fn open_after(self, prepare: impl FnOnce()) {
        // SAFETY: the caller's promise.
        unsafe { global::prefetch(self.0.address) };
        prepare();
        thread::barrier();
        if thread::index() == 0 {
            atomic::fence();
            // SAFETY: the caller's promise.
            unsafe { atomic::store(self.0.address, (thread::grid_size() - 1).into()) }
        }
    }

    /// Waits for the first block. A barrier must follow, to hold back the rest of this one.
    ///
    /// # Safety
    ///
    /// As for [`Self::open_after`].
    pub(crate) unsafe fn pass(self) {
        if thread::index() == 0 {
            // SAFETY: the caller's promise.
            unsafe {
                while atomic::acquire(self.0.address) == 0 {
                    thread::pause();
                }
                atomic::add_u64(self.0.address, 1_u64.wrapping_neg());
            }
        }
    }
}
