//! Reduce, in one launch.
//!
//! Every block folds its share of the input and sends the result to the last block, which folds those in
//! index order. So the result does not depend on timing.

mod folds;
mod tuning;

pub use crate::block::Mailbox;
pub use folds::{Count, Custom, First, FirstAndLast, FirstIndex, Fold, NO_INDEX, Sum};

use crate::arch::{math, thread};
use crate::block;
use crate::launch::Kernel;
use crate::memory::{Global, Source, Span, strided};
use crate::warp::{self, LANES, Runs, join};

/// The reduce kernel.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reduce<F: Fold> {
    /// The items.
    pub input: Source<F::Item>,
    /// For the blocks' totals.
    pub mailbox: Mailbox<F::Total>,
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
        if F::COMMUTATIVE {
            // The first batches are on their way while the block works out exactly what to load.
            let items = Runs::<F::Item>::BATCH_ITEMS * u64::from(warp::count());
            self.input.span.prefetch_part(u64::from(thread::block_index()) * items, items);
        }
        let input = self.input.resolve();
        let mut is_final = thread::grid_size() == 1;
        if !is_final && thread::index() == 0 {
            // SAFETY: the caller vouches for the mailbox.
            unsafe { self.mailbox.prefetch() };
        }

        // A small reduce spends its time fetching instructions, so both rounds share one copy of them.
        let (mut part, mut warps) = (self.fold_share(input), warp::count());
        let total = loop {
            // SAFETY: the launch has the shared memory, and the barrier below ends its first use.
            let total = unsafe { block::reduce(part, warps, self.fold.neutral(), combine) };
            if is_final {
                break total;
            }
            if thread::index() == 0 {
                // SAFETY: the caller vouches for the mailbox.
                unsafe { self.mailbox.send(total) };
            }
            if thread::block_index() + 1 < thread::grid_size() {
                return;
            }
            thread::barrier();
            let sender = Some(thread::index()).filter(|&block| block < thread::grid_size());
            // SAFETY: as above; each thread receives from another block.
            part = sender.and_then(|block| unsafe { self.mailbox.receive(block) });
            warps = thread::grid_size().div_ceil(LANES);
            // True, but hidden from the optimiser, which would peel the second round off again.
            is_final = math::opaque(1) != 0;
        };
        if thread::index() == 0 {
            let (result, second) = self.fold.finish(total.filter(|_| input.len != 0), input);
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
        let mut total = self.fold.neutral();
        let mut absorb = |part| {
            total = join(
                total,
                if F::COMMUTATIVE { part } else { warp::reduce(part, LANES, None, combine) },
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
}
