//! Reduce by key: a unique whose sink also combines the values of each run of keys.
//!
//! The chunk in which a run ends writes its total. What earlier chunks hold of that run comes to it as
//! their *carry*.

use super::sink::{Chunk, Sink, Step};
use crate::block::Before;
use crate::memory::Span;
use crate::ops::Reducer;
use crate::warp::{self, LANES, Shape, ShapeOf};
use bytemuck::Pod;

/// Outputs the total of each run of keys.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Totals<V, R> {
    /// The totals.
    pub output: Span<V>,
    /// The operator.
    pub reducer: R,
}

/// What lane 0 knows of its warp's chunk so far.
pub struct Progress<V> {
    /// The total of the run that the last row ended in.
    open: V,
    /// Whether that run is real and still has to be staged.
    is_open: bool,
    /// Whether the chunk begins in the middle of a run.
    continues: bool,
}

impl<V: Pod> Default for Progress<V> {
    fn default() -> Self {
        Self { open: V::zeroed(), is_open: false, continues: false }
    }
}

/// Slot `n` of the staging holds the total of the run that ends before the chunk's kept key `n`.
impl<K: Pod, V: Pod, R: Reducer<V>> Sink<K, V> for Totals<V, R> {
    type Shape = ShapeOf<K, V>;
    type State = Progress<V>;
    type Carry = V;

    fn staging_bytes(capacity: u32) -> u32 {
        ((capacity + 1) * size_of::<V>() as u32).next_multiple_of(16)
    }

    #[inline(always)]
    unsafe fn stage(
        &self,
        progress: &mut Progress<V>,
        chunk: &Chunk,
        step: &Step<K, V, Self::Shape>,
    ) {
        let combine = |left, right| self.reducer.combine(left, right);
        let (ranks, is_first_lane) = (&step.ranks, warp::lane() == 0);
        // A total restarts at a new key, and wherever there is nothing real to add or to add to. It is
        // staged at a new key and at the end of the input.
        let (mut restarts, mut closes) = (ranks.keep, ranks.keep);
        step.frame.mark_gaps(&mut restarts, &mut closes);
        progress.is_open = step.frame.is_filled();
        if step.offset == 0 {
            progress.continues = restarts[0] & 1 == 0;
            restarts[0] |= u32::from(is_first_lane);
        }

        for row in 0..ShapeOf::<K, V>::ROWS as usize {
            let value = step.values.items(row as u32);
            let advance = |total, i: u32| {
                if restarts[row] & (1 << i) != 0 { value(i) } else { combine(total, value(i)) }
            };

            let first = if is_first_lane { advance(progress.open, 0) } else { value(0) };
            let own = (1..ShapeOf::<K, V>::RUN).fold(first, advance);
            let through = warp::segmented_scan(own, warp::ballot(restarts[row] != 0), combine);
            // Lane 0 gets lane 31's, which is what the next row starts from.
            let below = warp::broadcast(through, (warp::lane() + LANES - 1) % LANES);
            let mut total = if is_first_lane { progress.open } else { below };
            progress.open = below;

            let mut slot = chunk.staging.cast::<V>().add(ranks.before[row]);
            for i in 0..ShapeOf::<K, V>::RUN {
                if closes[row] & (1 << i) != 0 {
                    // SAFETY: there is a slot for each place of the chunk.
                    unsafe { slot.write(total) };
                    slot = slot.next();
                }
                total = advance(total, i);
            }
        }
    }

    fn carry(progress: &Progress<V>) -> V {
        progress.open
    }

    fn combine(&self, left: V, right: V) -> V {
        self.reducer.combine(left, right)
    }

    unsafe fn store(&self, progress: Progress<V>, chunk: &Chunk, before: Before<V>) {
        // No run ends before the input's first key, and one more ends after its last.
        let (first, end) = (u32::from(chunk.start == 0), chunk.kept + u32::from(chunk.is_last()));
        if first == end {
            return;
        }
        let slots = chunk.staging.cast::<V>();
        if warp::lane() == 0 {
            // SAFETY: there is one more slot than places, and a run that continues was staged in slot 0.
            unsafe {
                if progress.is_open {
                    slots.add(chunk.kept).write(progress.open);
                }
                let combine = || self.reducer.combine(before.carry, slots.read());
                slots.write(if progress.continues { combine() } else { before.carry });
            }
        }
        warp::sync();
        let output = self
            .output
            .part((before.count + u64::from(first)).wrapping_sub(1), (end - first).into());
        // SAFETY: those totals were staged.
        unsafe { warp::copy_out(slots.add(first), output) }
    }
}
