//! A span as whole aligned runs between two ragged ends, for kernels that only read.

use super::batch::Run;
use super::{Batch, LANES, Shape, ShapeOf, lane};
use crate::memory::Span;
use bytemuck::Pod;

type Layout<T> = ShapeOf<T, (), 4>;

/// A span cut into a head, whole runs and a tail. Head and tail are each shorter than a run.
pub(crate) struct Runs<T> {
    pub(crate) head: Span<T>,
    body: Span<T>,
    pub(crate) tail: Span<T>,
}

/// A batch of [`Runs`]. The last one may hold fewer runs than there are places.
pub(crate) struct RunBatch<T: Pod> {
    batch: Batch<T, Layout<T>>,
    first: u64,
    len: u32,
}

impl<T: Pod> Runs<T> {
    pub(crate) const ROWS: u32 = Layout::<T>::ROWS;
    pub(crate) const BATCH_ITEMS: u64 = Layout::<T>::ITEMS as u64;
    const RUN: u32 = Layout::<T>::RUN;

    pub(crate) fn new(span: Span<T>) -> Self {
        let head = span.part(0, Batch::<T, Layout<T>>::items_to_alignment(span.start).into());
        let rest = span.len - head.len;
        let ragged = rest % u64::from(Self::RUN);
        let body = Span { start: span.start.add(head.len), len: rest - ragged };
        Self { head, body, tail: Span { start: body.start.add(body.len), len: ragged } }
    }

    pub(crate) fn batches(&self) -> u64 {
        self.body.len.div_ceil(Self::BATCH_ITEMS)
    }

    /// Where the tail begins in the span.
    pub(crate) fn tail_start(&self) -> u64 {
        self.head.len + self.body.len
    }

    /// One item of the head or the tail for each of some lanes.
    pub(crate) fn ragged_item(&self) -> Option<T> {
        let end = if lane() < LANES / 2 { self.head } else { self.tail };
        end.get((lane() % (LANES / 2)).into())
    }

    /// Loads batch `index`, if there is one.
    #[inline(always)]
    pub(crate) fn load(&self, index: u64) -> Option<RunBatch<T>> {
        let first = index * Self::BATCH_ITEMS;
        let Span { start, len } = self.body.part(first, Self::BATCH_ITEMS);
        let len = len as u32;
        // Places past the end repeat the last run, so that no load waits behind a branch.
        let last_run = len.checked_sub(Self::RUN)?;
        let run = |row| Layout::<T>::run_start(row).min(last_run);
        let batch =
            if Batch::<T, Layout<T>>::ALWAYS_ALIGNS || Batch::<T, Layout<T>>::is_aligned(start) {
                // SAFETY: the body is whole aligned runs, and no offset passes the last.
                unsafe { Batch::load_runs(start, run) }
            } else {
                // SAFETY: no run passes the last.
                unsafe { Batch::load_items(start, |row, i| run(row) + i) }
            };
        Some(RunBatch { batch, first: self.head.len + first, len })
    }
}

impl<T: Pod> RunBatch<T> {
    /// This lane's run of `row` and the index of its first item in the span.
    #[inline(always)]
    pub(crate) fn run(&self, row: u32) -> Option<(Run<T, Layout<T>>, u64)> {
        let place = Layout::<T>::run_start(row);
        (place < self.len).then(|| (self.batch.run(row), self.first + u64::from(place)))
    }
}
