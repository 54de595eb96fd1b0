//! Select, in one pass, and its relatives: partition, unique, indices and reduce by key.
//!
//! Each warp takes a *chunk* of consecutive batches and compacts what it keeps into its own part of
//! shared memory. A block's chunks make a *tile*. A look-back over the tiles then tells each warp
//! where its items go. The relatives differ only in the [`Rule`] that picks items and the [`Sink`]
//! that takes them.

mod by_key;
mod rule;
mod sink;
mod tuning;

pub use crate::block::{LookBack, Sector, States};
pub use by_key::Totals;
pub use rule::{FirstOfRun, Passes, Rule};
pub use sink::{Keys, Positions, Sink, Values, WithKeys};
pub use tuning::Tiling;

use crate::arch::thread;
use crate::block::{Carry, Scan};
use crate::launch::Kernel;
use crate::memory::{Global, Shared, Source};
use crate::warp::{self, Frame, Ranks, Shape};
use bytemuck::Pod;
use sink::{Chunk, Step};

/// The select kernel. `R` looks at keys of type `K`; values of type `V` go along with them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Select<K: Pod, V: Pod, R, S: Sink<K, V>> {
    /// What the rule looks at.
    pub keys: Source<K>,
    /// A parallel input, or [`Source::ABSENT`].
    pub values: Source<V>,
    /// Where the number of kept items goes.
    pub count: Global<u64>,
    /// The states of the tiles.
    pub look_back: LookBack<S::Carry>,
    /// How the input is cut up.
    pub tiling: Tiling,
    /// Where kept items go.
    pub sink: S,
    /// Which items are kept.
    pub rule: R,
}

impl<K: Pod, V: Pod, R: Rule<K>, S: Sink<K, V>> Kernel for Select<K, V, R, S> {
    const REGISTERS: u32 = Self::MOST_REGISTERS;

    unsafe fn run(&self) {
        let Tiling { lead, batches, prefetch_ahead } = self.tiling;
        let (keys, values) = (self.keys.resolve(), self.values.resolve());
        let len = keys.len.min(values.len);

        let capacity = batches * S::Shape::ITEMS;
        let tile_items = u64::from(capacity * warp::count());
        let tile_start = u64::from(thread::block_index()) * tile_items;
        let end = (len + u64::from(lead)).max(1);
        if tile_start >= end {
            return;
        }
        let is_last = tile_start + tile_items >= end;
        // SAFETY: the caller vouches for the states, and the blocks after the last tile have left.
        let scan = unsafe { Scan::begin(&self.look_back, is_last, S::TAKES_REJECTS) };
        if prefetch_ahead != 0 || batches > 1 {
            let ahead = tile_start + u64::from(prefetch_ahead) * tile_items;
            keys.prefetch_part(ahead, tile_items);
            values.prefetch_part(ahead, tile_items);
        }

        let mut chunk = Chunk {
            staging: Shared::base().add(
                Scan::<S::Carry>::shared_bytes(warp::count())
                    + warp::index() * S::staging_bytes(capacity),
            ),
            capacity,
            start: tile_start + u64::from(warp::index() * capacity),
            lead,
            len,
            kept: 0,
        };
        let mut state = S::State::default();
        for offset in (0..batches).map(|batch| batch * S::Shape::ITEMS) {
            let Some(frame) = Frame::new(chunk.start + u64::from(offset), lead, len) else { break };
            // SAFETY: both inputs have at least `len` items.
            let (key_batch, value_batch) = unsafe { (frame.load(keys), frame.load(values)) };
            let keep = frame.trim(self.rule.keep(&key_batch, &frame, keys));
            let ranks = Ranks::new::<S::Shape>(keep, chunk.kept);
            let step = Step { offset, frame, keys: key_batch, values: value_batch, ranks };
            // SAFETY: the launch has the sink's staging for every warp.
            unsafe { self.sink.stage(&mut state, &chunk, &step) };
            chunk.kept = step.ranks.end;
        }

        let carry =
            Carry { value: S::carry(&state), is_closed: chunk.kept != 0 || chunk.reaches_end() };
        // SAFETY: staging lies past the bytes that the scan uses.
        let before =
            unsafe { scan.finish(chunk.kept, carry, |left, right| self.sink.combine(left, right)) };
        // SAFETY: the chunk was staged above.
        unsafe { self.sink.store(state, &chunk, before) };

        if is_last && thread::index() == thread::block_size() - 1 {
            // SAFETY: the caller vouches for the address.
            unsafe { self.count.write(before.count + u64::from(chunk.kept)) }
        }
    }
}
