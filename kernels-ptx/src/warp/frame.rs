//! A batch-sized window on an input, for kernels that must know every item's place in the order.

use super::{Batch, LANES, Mask, Shape, broadcast, from_below, lane};
use crate::arch::math;
use crate::memory::{Global, Span};
use bytemuck::Pod;
use core::marker::PhantomData;

/// The places of one batch, of which `first..end` hold real items.
///
/// Places are counted from `lead` items before the input, so that runs are aligned wherever the input
/// starts. Only the first and the last frame of an input have places without an item.
pub struct Frame<S> {
    /// The index of the item at place 0, wrapping below zero.
    origin: u64,
    first: u32,
    end: u32,
    shape: PhantomData<S>,
}

impl<S: Shape> Frame<S> {
    /// The frame that begins `start` places into an input of `len` items, if it holds any of them.
    pub(crate) fn new(start: u64, lead: u32, len: u64) -> Option<Self> {
        let first = if start == 0 { lead } else { 0 };
        let end = (len + u64::from(lead)).saturating_sub(start).min(S::ITEMS.into()) as u32;
        (first < end).then(|| Self {
            origin: start.wrapping_sub(lead.into()),
            first,
            end,
            shape: PhantomData,
        })
    }

    fn is_whole(&self) -> bool {
        self.end - self.first == S::ITEMS
    }

    /// The bit of the input's first item, if this lane holds it. It is always in row 0.
    pub(crate) fn first_of_input(&self) -> u32 {
        u32::from(lane() == 0 && self.origin.wrapping_add(self.first.into()) == 0) << self.first
    }

    /// The item just before this lane's run of `row`; the input's first item has itself before it.
    #[inline(always)]
    pub(crate) fn item_before<T: Pod>(&self, row: u32, batch: &Batch<T, S>, input: Span<T>) -> T {
        let last = |row| batch.run(row)[S::RUN as usize - 1];
        if row > 0 {
            // Lane 31 has no reader above it, so it passes the end of the previous row round to lane 0.
            let sent = if lane() == LANES - 1 { last(row - 1) } else { last(row) };
            return broadcast(sent, (lane() + LANES - 1) % LANES);
        }
        let outside = input.get(self.origin.wrapping_sub(1)).unwrap_or(batch.run(0)[0]);
        let below = from_below(last(0), 1);
        if lane() == 0 { outside } else { below }
    }

    /// `S::run_start` for the paths that few frames take. The optimiser cannot hoist it out of the loop over
    /// frames, where it would hold registers all the time.
    fn rare_run_start() -> impl Fn(u32) -> u32 {
        let first = math::opaque(S::run_start(0));
        move |row| first + row * LANES * S::RUN
    }

    /// Which of this lane's places hold real items.
    fn real(&self) -> Mask {
        let run_start = Self::rare_run_start();
        let below = |bound: u32, row| (1 << bound.saturating_sub(run_start(row)).min(S::RUN)) - 1;
        core::array::from_fn(|row| below(self.end, row as u32) & !below(self.first, row as u32))
    }

    /// Whether the last place holds an item.
    pub(crate) fn is_filled(&self) -> bool {
        self.end == S::ITEMS
    }

    /// Sets the bits of places without an item in `gaps`, and of the place after the last item in `end`.
    pub(crate) fn mark_gaps(&self, gaps: &mut Mask, end: &mut Mask) {
        if self.is_whole() {
            return;
        }
        let (real, run_start) = (self.real(), Self::rare_run_start());
        for row in 0..S::ROWS as usize {
            gaps[row] |= !real[row] & ((1 << S::RUN) - 1);
            let past = self.end.wrapping_sub(run_start(row as u32));
            end[row] |= if past < S::RUN { 1 << past } else { 0 };
        }
    }

    /// Clears the bits of places without an item.
    pub(crate) fn trim(&self, mask: Mask) -> Mask {
        if self.is_whole() {
            return mask;
        }
        let real = self.real();
        core::array::from_fn(|row| mask[row] & real[row])
    }

    /// Loads the frame. A place without an item repeats the nearest real one, so a user's function
    /// never sees padding.
    ///
    /// # Safety
    ///
    /// `input` must be as long as the frame was told.
    #[inline(always)]
    pub(crate) unsafe fn load<T: Pod>(&self, input: Span<T>) -> Batch<T, S> {
        let start: Global<T> = input.start.add(self.origin);
        if self.is_whole() && Batch::<T, S>::is_aligned(start) {
            // SAFETY: every place holds an item of the input, and the first is aligned.
            unsafe { Batch::load_runs(start, S::run_start) }
        } else {
            let run_start = Self::rare_run_start();
            let nearest = |row, i: u32| {
                let run = run_start(row).min(self.end - 1);
                let place = run + i.min(self.end - 1 - run);
                if row == 0 { place.max(self.first) } else { place }
            };
            // SAFETY: every offset is that of a real item, as only the first run begins before `first`.
            unsafe { Batch::load_items(start, nearest) }
        }
    }
}
