//! Reduce, in one launch.
//!
//! Every block folds its share of the input into a partial result and takes a ticket. The block with
//! the last ticket folds the partials in index order, so the result does not depend on timing.

mod folds;
mod tuning;

pub use folds::{Count, Custom, First, FirstAndLast, FirstIndex, Fold, NO_INDEX, Sum};
pub use tuning::Temp;

use crate::arch::{atomic, thread};
use crate::block;
use crate::launch::Kernel;
use crate::memory::{Global, Shared, Source, Span, strided};
use crate::warp::{self, Runs, join};
use bytemuck::Zeroable;

/// The reduce kernel.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reduce<F: Fold> {
    /// The items.
    pub input: Source<F::Item>,
    /// The partials and the ticket counter.
    pub temp: Temp<F::Total>,
    /// Where the result goes.
    pub result: Global<F::Result>,
    /// Where its second part goes, if it has one.
    pub second: Global<F::Second>,
    /// What is computed.
    pub fold: F,
}

impl<F: Fold> Kernel for Reduce<F> {
    const REGISTERS: u32 = Self::MOST_REGISTERS;

    unsafe fn run(&self) {
        let combine = |left, right| self.fold.combine(left, right);
        let input = self.input.resolve();
        // SAFETY: the launch has the shared memory for it, and nothing else uses that yet.
        let mut total = unsafe { block::reduce(self.fold_share(input), combine) };

        if thread::grid_size() > 1 {
            // SAFETY: the caller vouches for the temp storage.
            if !unsafe { self.hand_in(total) } {
                return;
            }
            // SAFETY: all blocks have handed in, and the barrier in `hand_in` ended the first reduce.
            total = unsafe { block::reduce(self.partial(thread::index()), combine) };
        }
        if thread::index() == 0 {
            let (result, second) = self.fold.finish(total, input);
            // SAFETY: the caller vouches for both addresses.
            unsafe {
                self.result.write(result);
                self.second.write(second);
            }
        }
    }
}

impl<F: Fold> Reduce<F> {
    /// Folds this warp's share of the input. In order, the result is in lane 0; otherwise each lane has
    /// a part.
    fn fold_share(&self, input: Span<F::Item>) -> Option<F::Total> {
        let combine = |left, right| self.fold.combine(left, right);
        let mut total = None;
        let mut absorb = |part| {
            total = join(
                total,
                if F::COMMUTATIVE { part } else { warp::reduce(part, combine) },
                combine,
            );
        };
        let ragged = |end: Span<F::Item>, start: u64| {
            let lane = u64::from(warp::lane());
            end.get(lane).map(|item| self.fold.fold_run(&[item], start + lane))
        };

        let runs = Runs::new(input);
        let own = thread::block_index() * warp::count() + warp::index();
        let warps = thread::grid_size() * warp::count();
        // Interleaved shares keep the whole grid on neighbouring memory, but lose the order.
        let batches = if F::COMMUTATIVE {
            strided(own.into(), runs.batches(), warps.into())
        } else {
            let share = runs.batches().div_ceil(warps.into());
            strided(u64::from(own) * share, u64::from(own + 1) * share, 1)
        };

        if own == 0 {
            absorb(ragged(runs.head, 0));
        }
        for index in batches {
            let Some(batch) = runs.load(index) else { break };
            for row in 0..Runs::<F::Item>::ROWS {
                absorb(batch.run(row).map(|(items, first)| self.fold.fold_run(&items, first)));
            }
        }
        if own == warps - 1 {
            absorb(ragged(runs.tail, runs.tail_start()));
        }
        total
    }

    /// Stores thread 0's `total` as the block's partial. Returns whether this block was the last.
    ///
    /// The ticket releases this partial and acquires all earlier ones, and the barrier passes that on to
    /// the block. The last ticket also returns the counter to zero for the next launch.
    ///
    /// # Safety
    ///
    /// The temp storage must be valid for this grid, and the block must have its shared memory.
    unsafe fn hand_in(&self, total: Option<F::Total>) -> bool {
        let Temp { ticket, present, partials } = self.temp;
        let is_last = Shared::<u8>::base().add(block::reduce_bytes::<F::Total>(warp::count()));
        let (block, last) = (thread::block_index(), thread::grid_size() - 1);
        // SAFETY: the caller's promise; the flag is the byte after those of the block's reduce.
        unsafe {
            if thread::index() == 0 {
                present.add(block.into()).write(total.is_some().into());
                partials.add(block.into()).write(total.unwrap_or(Zeroable::zeroed()));
                is_last.write((atomic::take_ticket(ticket.address, last) == last).into());
            }
            thread::barrier();
            is_last.read() != 0
        }
    }

    /// # Safety
    ///
    /// Every block must have handed in.
    unsafe fn partial(&self, block: u32) -> Option<F::Total> {
        let index = block.min(thread::grid_size() - 1).into();
        // SAFETY: the partial of a block of this grid.
        let (present, partial) =
            unsafe { (self.temp.present.add(index).read(), self.temp.partials.add(index).read()) };
        (present != 0 && block < thread::grid_size()).then_some(partial)
    }
}
