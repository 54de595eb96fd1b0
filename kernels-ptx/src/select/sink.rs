//! Where a select's items go: first to the warp's staging in shared memory, then to the output.

use crate::block::Before;
use crate::memory::{Shared, Span, strided};
use crate::warp::{self, Batch, Frame, LANES, Ranks, Shape, ShapeOf};
use bytemuck::Pod;

/// One warp's share of the input.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub(super) staging: Shared<u8>,
    /// Places in the chunk.
    pub(super) capacity: u32,
    /// The chunk's first place.
    pub(super) start: u64,
    /// Places before the input's first item.
    pub(super) lead: u32,
    /// Items in the whole input.
    pub(super) len: u64,
    /// Items kept so far.
    pub(super) kept: u32,
}

/// One batch of a chunk, loaded and ranked.
pub struct Step<K: Pod, V: Pod, S> {
    /// The batch's first place in the chunk.
    pub(super) offset: u32,
    pub(super) frame: Frame<S>,
    pub(super) keys: Batch<K, S>,
    pub(super) values: Batch<V, S>,
    pub(super) ranks: Ranks,
}

/// Takes the items of a select over keys `K` and values `V`.
pub trait Sink<K: Pod, V: Pod>: Copy {
    /// The layout of a batch.
    type Shape: Shape;
    /// What a warp remembers from batch to batch.
    type State: Default;
    /// What a chunk hands on to later ones, as far as the next that keeps an item; mostly `()`.
    type Carry: Pod;
    /// Whether it also outputs the items that are not kept.
    const TAKES_REJECTS: bool = false;
    /// How many steps of registers it needs beyond a plain select.
    const WEIGHT: u32 = 1;

    /// The shared memory for a chunk of `capacity` places: a multiple of 16 bytes.
    fn staging_bytes(capacity: u32) -> u32;

    /// Stages one batch.
    ///
    /// # Safety
    ///
    /// The chunk's staging must be of [`Self::staging_bytes`], and the step within the chunk.
    unsafe fn stage(&self, state: &mut Self::State, chunk: &Chunk, step: &Step<K, V, Self::Shape>);

    /// The carry of a staged chunk, in lane 0.
    fn carry(_: &Self::State) -> Self::Carry {
        bytemuck::Zeroable::zeroed()
    }

    /// Adds to a carry that of the next chunks, which keep no item.
    fn combine(&self, left: Self::Carry, _: Self::Carry) -> Self::Carry {
        left
    }

    /// Writes the chunk out, after the items of earlier chunks.
    ///
    /// # Safety
    ///
    /// The chunk must be staged.
    unsafe fn store(&self, state: Self::State, chunk: &Chunk, before: Before<Self::Carry>);
}

impl Chunk {
    /// The place after the input's last item.
    fn end(&self) -> u64 {
        self.len + u64::from(self.lead)
    }

    /// Whether no later chunk has an item.
    pub(super) fn reaches_end(&self) -> bool {
        self.start + u64::from(self.capacity) >= self.end()
    }

    /// Whether it is the last chunk that has an item, or the first of an empty input.
    pub(super) fn is_last(&self) -> bool {
        self.reaches_end() && self.start < self.end().max(1)
    }

    /// Stages kept items from the front. With `PARTITION` the other places fill it from the back.
    ///
    /// # Safety
    ///
    /// The staging must have room for `capacity` items.
    #[inline(always)]
    unsafe fn compact<T: Pod, S: Shape, const PARTITION: bool, R: Fn(u32) -> T>(
        &self,
        offset: u32,
        ranks: &Ranks,
        run: impl Fn(u32) -> R,
    ) {
        let staging = self.staging.cast::<T>();
        for row in 0..S::ROWS {
            let (item, before) = (run(row), ranks.before[row as usize]);
            let mut front = staging.add(before);
            let mut back = staging.add(self.capacity - 1 - (offset + S::run_start(row) - before));
            for i in 0..S::RUN {
                let keep = ranks.keeps(row, i);
                if keep || PARTITION {
                    // SAFETY: the two ends together take one slot for each place of the chunk.
                    unsafe { if keep { front } else { back }.write(item(i)) }
                }
                if keep {
                    front = front.next();
                } else if PARTITION {
                    back = back.add(u32::MAX);
                }
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Sink::store`].
    unsafe fn store<T: Pod, const PARTITION: bool>(&self, output: Span<T>, kept_before: u64) {
        let staging = self.staging.cast::<T>();
        // SAFETY: that many items were staged.
        unsafe { warp::copy_out(staging, output.part(kept_before, self.kept.into())) };
        if PARTITION {
            // Places before the input's first item were staged as rejects, at the very back.
            let skipped = if self.start == 0 { self.lead } else { 0 };
            let first = self.start.saturating_sub(self.lead.into());
            let items = self.len.saturating_sub(first).min((self.capacity - skipped).into()) as u32;
            let rejected = items - self.kept;
            let rejected_through = first.wrapping_sub(kept_before).wrapping_add(rejected.into());
            let place = output.part(self.len.wrapping_sub(rejected_through), rejected.into());
            // SAFETY: that many rejects were staged there.
            unsafe { warp::copy_out(staging.add(self.capacity - skipped - rejected), place) };
        }
    }
}

/// Outputs the kept keys. With `PARTITION` the others follow, last first.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Keys<K, const PARTITION: bool = false>(pub Span<K>);

impl<K: Pod, const PARTITION: bool> Sink<K, ()> for Keys<K, PARTITION> {
    type Shape = ShapeOf<K>;
    type State = ();
    type Carry = ();
    const TAKES_REJECTS: bool = PARTITION;
    const WEIGHT: u32 = PARTITION as u32;

    fn staging_bytes(capacity: u32) -> u32 {
        capacity * size_of::<K>() as u32
    }

    #[inline(always)]
    unsafe fn stage(&self, (): &mut (), chunk: &Chunk, step: &Step<K, (), Self::Shape>) {
        let key = |row| step.keys.items(row);
        // SAFETY: the caller's promise.
        unsafe { chunk.compact::<K, Self::Shape, PARTITION, _>(step.offset, &step.ranks, key) }
    }

    unsafe fn store(&self, (): (), chunk: &Chunk, before: Before<()>) {
        // SAFETY: the caller's promise.
        unsafe { chunk.store::<K, PARTITION>(self.0, before.count) }
    }
}

/// Outputs the values of the kept keys. With `PARTITION` the others follow, last first.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Values<V, const PARTITION: bool = false>(pub Span<V>);

impl<K: Pod, V: Pod, const PARTITION: bool> Sink<K, V> for Values<V, PARTITION> {
    type Shape = ShapeOf<K, V>;
    type State = ();
    type Carry = ();
    const TAKES_REJECTS: bool = PARTITION;

    fn staging_bytes(capacity: u32) -> u32 {
        capacity * size_of::<V>() as u32
    }

    #[inline(always)]
    unsafe fn stage(&self, (): &mut (), chunk: &Chunk, step: &Step<K, V, Self::Shape>) {
        let value = |row| step.values.items(row);
        // SAFETY: the caller's promise.
        unsafe { chunk.compact::<V, Self::Shape, PARTITION, _>(step.offset, &step.ranks, value) }
    }

    unsafe fn store(&self, (): (), chunk: &Chunk, before: Before<()>) {
        // SAFETY: the caller's promise.
        unsafe { chunk.store::<V, PARTITION>(self.0, before.count) }
    }
}

/// Outputs the kept keys beside what another sink outputs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WithKeys<K, S>(pub Span<K>, pub S);

impl<K: Pod, S> WithKeys<K, S> {
    /// The chunk as the other sink sees it: its staging follows that of the keys.
    fn rest(chunk: &Chunk) -> Chunk {
        Chunk { staging: chunk.staging.add(chunk.capacity * size_of::<K>() as u32), ..*chunk }
    }
}

impl<K: Pod, V: Pod, S: Sink<K, V>> Sink<K, V> for WithKeys<K, S> {
    type Shape = S::Shape;
    type State = S::State;
    type Carry = S::Carry;
    const TAKES_REJECTS: bool = S::TAKES_REJECTS;
    const WEIGHT: u32 = S::WEIGHT + 1;

    fn staging_bytes(capacity: u32) -> u32 {
        capacity * size_of::<K>() as u32 + S::staging_bytes(capacity)
    }

    #[inline(always)]
    unsafe fn stage(&self, state: &mut S::State, chunk: &Chunk, step: &Step<K, V, S::Shape>) {
        let key = |row| step.keys.items(row);
        // SAFETY: the staging has room for both.
        unsafe {
            chunk.compact::<K, S::Shape, false, _>(step.offset, &step.ranks, key);
            self.1.stage(state, &Self::rest(chunk), step);
        }
    }

    fn carry(state: &S::State) -> S::Carry {
        S::carry(state)
    }

    fn combine(&self, left: S::Carry, right: S::Carry) -> S::Carry {
        self.1.combine(left, right)
    }

    unsafe fn store(&self, state: S::State, chunk: &Chunk, before: Before<S::Carry>) {
        // SAFETY: both were staged.
        unsafe {
            chunk.store::<K, false>(self.0, before.count);
            self.1.store(state, &Self::rest(chunk), before);
        }
    }
}

/// Outputs the indices of the kept keys. They are staged as 16-bit places in the chunk.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Positions(pub Span<u64>);

impl<K: Pod> Sink<K, ()> for Positions {
    type Shape = ShapeOf<K, u16>;
    type State = ();
    type Carry = ();

    fn staging_bytes(capacity: u32) -> u32 {
        capacity * 2
    }

    #[inline(always)]
    unsafe fn stage(&self, (): &mut (), chunk: &Chunk, step: &Step<K, (), Self::Shape>) {
        let place = |row| move |i| (step.offset + ShapeOf::<K, u16>::run_start(row) + i) as u16;
        // SAFETY: the caller's promise.
        unsafe { chunk.compact::<u16, ShapeOf<K, u16>, false, _>(step.offset, &step.ranks, place) }
    }

    unsafe fn store(&self, (): (), chunk: &Chunk, before: Before<()>) {
        let output = self.0.part(before.count, chunk.kept.into());
        for rank in strided(warp::lane(), output.len as u32, LANES) {
            // SAFETY: that many places were staged.
            let place = unsafe { chunk.staging.cast::<u16>().add(rank).read() };
            output.set(rank.into(), chunk.start + u64::from(place) - u64::from(chunk.lead));
        }
    }
}
