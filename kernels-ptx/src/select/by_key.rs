//! Reduce by key: a unique whose sink also combines the values of each run of keys.
//!
//! A warp totals the runs that begin in its chunk, as far as the chunk goes. Values before its first
//! run belong to an earlier one and become its *carry*. [`JoinCarries`] then adds the carries in. The
//! order of combining never depends on timing, so float results repeat.

use super::sink::{Chunk, Sink, Step};
use crate::arch::thread;
use crate::launch::{Geometry, Kernel};
use crate::memory::{Global, Span};
use crate::ops::Reducer;
use crate::warp::{self, LANES, Shape, ShapeOf};
use bytemuck::Pod;

/// Values that still have to be added to earlier totals, in input order.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Carries<V> {
    /// One more than the index of the total that each belongs to; 0 where there is no carry.
    pub(super) targets: Span<u64>,
    pub(super) values: Global<V>,
}

impl<V: Pod> Carries<V> {
    /// No carries.
    pub const NONE: Self =
        Self { targets: Span { start: Global::NULL, len: 0 }, values: Global::NULL };

    fn get(&self, index: u64) -> (u64, V) {
        let target = self.targets.get(index).unwrap_or(0);
        // SAFETY: there is a value for each target, written if the target is not 0.
        (target, if target == 0 { V::zeroed() } else { unsafe { self.values.add(index).read() } })
    }

    fn set(&self, index: u64, target: u64, value: V) {
        self.targets.set(index, target);
        Span { start: self.values, len: self.targets.len }.set(index, value);
    }
}

/// Outputs the total of each run of keys, without the carries.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Totals<V, R> {
    /// The totals.
    pub output: Span<V>,
    /// One for each warp of the grid, with zeroed targets.
    pub carries: Carries<V>,
    /// The operator.
    pub reducer: R,
}

/// What lane 0 knows of its warp's chunk so far.
pub struct Progress<V> {
    /// The total of the run that the last row ended in.
    open: V,
    /// Whether that run is real and still has to be staged.
    is_open: bool,
    has_carry: bool,
}

impl<V: Pod> Default for Progress<V> {
    fn default() -> Self {
        Self { open: V::zeroed(), is_open: false, has_carry: false }
    }
}

/// Slot `n` of the staging holds the total of what precedes the chunk's run `n`, so slot 0 is the carry.
impl<K: Pod, V: Pod, R: Reducer<V>> Sink<K, V> for Totals<V, R> {
    type Shape = ShapeOf<K, V>;
    type State = Progress<V>;
    const HAS_CARRIES: bool = true;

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
            progress.has_carry = restarts[0] & 1 == 0;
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

    unsafe fn store(&self, progress: Progress<V>, chunk: &Chunk, kept_before: u64) {
        let slots = chunk.staging.cast::<V>();
        if warp::lane() == 0 {
            if progress.is_open {
                // SAFETY: there is one more slot than places.
                unsafe { slots.add(chunk.kept).write(progress.open) };
            }
            if progress.has_carry {
                let own = u64::from(thread::block_index()) * u64::from(warp::count())
                    + u64::from(warp::index());
                // SAFETY: slot 0 exists.
                self.carries.set(own, kept_before, unsafe { slots.read() });
            }
        }
        warp::sync();
        // SAFETY: a total was staged for each kept key.
        unsafe { warp::copy_out(slots.add(1), self.output.part(kept_before, chunk.kept.into())) }
    }
}

/// Adds one level of carries to the totals, a carry to a thread.
///
/// A warp applies the groups of carries that begin within it. Its first group may have begun in an
/// earlier warp, so it goes on to the next level, which is 32 times shorter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct JoinCarries<V, R> {
    /// This level.
    pub carries: Carries<V>,
    /// The next one; [`Carries::NONE`] if this one fits in a warp.
    pub next: Carries<V>,
    /// The totals.
    pub output: Span<V>,
    /// The operator.
    pub reducer: R,
}

impl<V, R> JoinCarries<V, R> {
    /// The launch for this level.
    pub fn geometry(&self) -> Geometry {
        const THREADS: u32 = 256;
        Geometry {
            blocks: self.carries.targets.len.div_ceil(THREADS.into()) as u32,
            threads: THREADS,
            shared_bytes: 0,
        }
    }
}

impl<V: Pod, R: Reducer<V>> Kernel for JoinCarries<V, R> {
    const REGISTERS: u32 = 255;

    unsafe fn run(&self) {
        let combine = |left, right| self.reducer.combine(left, right);
        let index = u64::from(thread::block_index()) * u64::from(thread::block_size())
            + u64::from(thread::index());
        let (target, value) = self.carries.get(index);

        let starts = warp::ballot(warp::from_below(target, 1) != target || target == 0) | 1;
        let total = warp::segmented_scan(value, starts, combine);
        let ends_group = (starts >> 1 | 1 << (LANES - 1)) >> warp::lane() & 1 == 1;
        let in_first_group =
            starts << (LANES - 1 - warp::lane()) == 1 << (LANES - 1 - warp::lane());

        if ends_group && in_first_group && self.next.targets.len != 0 {
            self.next.set(index / u64::from(LANES), target, total);
        } else if ends_group && let Some(earlier) = self.output.get(target.wrapping_sub(1)) {
            self.output.set(target - 1, combine(earlier, total));
        }
    }
}
