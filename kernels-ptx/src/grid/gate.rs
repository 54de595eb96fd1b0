//! Lets the first block of a grid prepare memory for the others, which saves a launch before theirs.
//!
//! The gate is one word, zero while it is shut. The first block opens it with the number of the others, and each of
//! those takes one off as it passes, so the launch leaves it shut again.

use crate::arch::{atomic, thread};
use crate::memory::{SpanMut, Temp};
use crate::tile::Source;

/// A word that is zero before a launch, and again after it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Gate(SpanMut<u64>);

impl Gate {
    /// For a launch that has no such first block.
    pub(crate) const NONE: Self = Self(SpanMut::EMPTY);

    /// Only owned storage has one: in scratch it would need the very fill that it is meant to save.
    pub(crate) fn new(temp: &Temp) -> Self {
        temp.private().map_or(Self::NONE, |private| Self(private.gate))
    }

    pub(crate) fn exists(self) -> bool {
        self.0.len() != 0
    }

    /// Has the first block run `prepare`, and then lets the others pass.
    pub(crate) fn open_after(self, prepare: impl FnOnce()) {
        self.0.span().prefetch();
        prepare();
        thread::barrier();
        if thread::index() == 0 && self.exists() {
            atomic::fence();
            // SAFETY: the word exists.
            unsafe { atomic::store(self.0.address(), (thread::grid_size() - 1).into()) }
        }
    }

    /// Waits for the first block. Every other one calls it once, and then a barrier to hold back its other threads.
    pub(crate) fn pass(self) {
        if thread::index() == 0 && self.exists() {
            // SAFETY: the word exists.
            unsafe {
                while atomic::acquire(self.0.address()) == 0 {
                    thread::pause();
                }
                atomic::add_u64(self.0.address(), 1_u64.wrapping_neg());
            }
        }
    }
}
