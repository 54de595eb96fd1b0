//! The words through which tiles hand on their prefixes, and why those need no fill.
//!
//! Every word that a launch stores is stamped with its *epoch*, a counter that the launches on one storage share.
//! What an earlier launch left behind has another stamp, and so reads as "not yet". The counter is on the device,
//! so a captured graph can be replayed. A tile reads it before it stores anything, and the last tile advances it
//! only after it has heard, at first or second hand, from all the others.
//!
//! Stamps come round again after 2^19 launches, so no word may live that long. The storage is cut into 2^18
//! slices, and each launch zeroes one of them in turn, as far as its own states do not overwrite it.
//!
//! A word is stored and loaded atomically, so its payload, stamp and marks always belong together. No word vouches
//! for any other memory, so relaxed accesses are enough.

use super::Tile;
use crate::arch::{atomic, global};
use crate::memory::{Global, SpanMut, Temp};
use crate::warp::{self, LANES};
use bytemuck::Pod;
use core::marker::PhantomData;

/// A state has 32-byte L2 sectors to itself. Stores to a sector that other blocks poll are slow to be seen.
pub(super) const SECTOR_WORDS: u32 = 4;

/// Marks a word whose value takes in all earlier tiles, so that a look-back can stop at it.
pub(super) const INCLUSIVE: u64 = 1 << 63;
/// The low bits of a word, which have room for a count of any input. The stamp lies above them.
pub(super) const PAYLOAD: u64 = (1 << 43) - 1;

/// A slice has a word for each lane.
const SLICES: u32 = (Temp::MOST_STATE_BYTES / 8) as u32 / LANES;
const EPOCHS: u32 = 2 * SLICES;

/// One state for each tile: a sector for a count if there are `COUNTS`, then a word for every 32 bits of a `T`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TileStates<T, const COUNTS: bool> {
    words: SpanMut<u64>,
    /// The counter of tickets follows it.
    epoch: Global<u32>,
    /// The most tiles that a launch may have.
    tiles: u32,
    value: PhantomData<T>,
}

impl<T: Pod, const COUNTS: bool> TileStates<T, COUNTS> {
    pub(super) const COUNT_WORDS: u32 = COUNTS as u32 * SECTOR_WORDS;
    pub(super) const VALUE_WORDS: u32 =
        (size_of::<T>().div_ceil(4) as u32).next_multiple_of(SECTOR_WORDS);
    const WORDS: u32 = Self::COUNT_WORDS + Self::VALUE_WORDS;

    /// The states of a grid of `tiles`. Nothing looks back at the last tile, so a single one needs no storage.
    pub(crate) fn new(temp: &mut Temp, tiles: u64) -> Self {
        let len = (tiles - 1) * u64::from(Self::WORDS);
        let (words, epoch) = match temp.private() {
            _ if len == 0 => (SpanMut::EMPTY, SpanMut::EMPTY),
            Some(private) if len <= private.tile_states.len() => {
                (private.tile_states, private.epoch)
            }
            _ => {
                let all = temp.zeroed::<u64>(u64::from(SECTOR_WORDS) + len);
                (all.part(SECTOR_WORDS.into(), len), all.part(0, 1).cast())
            }
        };
        // Storage that is only being sized has no room, and must fail the check in `begin`.
        let tiles = if words.len() < len { 0 } else { tiles as u32 };
        Self { words, epoch: epoch.start(), tiles, value: PhantomData }
    }

    /// A word that is zero before a launch, and must be again after it.
    pub(super) fn ticket_counter(&self) -> Global<u32> {
        assert!(self.tiles > 1);
        self.epoch.add(1)
    }

    /// Begins this block's look-back. Call it before loading the tile, so that the two waits overlap. Only a warp
    /// that `looks` learns the epoch, so only such a warp can go on to get a prefix.
    pub(crate) fn begin(&self, tile: &Tile, looks: bool) -> LookBack<T, COUNTS> {
        let (index, is_last) = (tile.index, tile.is_last);
        let mut look_back = LookBack { states: *self, index, is_last, epoch: 0 };
        assert!(index + u32::from(!is_last) < self.tiles);
        if looks && !look_back.is_alone() {
            if !is_last && warp::lane() * SECTOR_WORDS < Self::WORDS {
                // SAFETY: the tile has a state. Other tiles will poll it, and should not wait for DRAM.
                unsafe {
                    global::prefetch(look_back.word(index, warp::lane() * SECTOR_WORDS).address)
                };
            }
            // SAFETY: where there are states, there is an epoch.
            look_back.epoch = unsafe { atomic::load_u32(self.epoch.address) };
        }
        look_back
    }
}

/// One warp's part in a decoupled look-back. `begin` has checked that every earlier tile has a state, and this one
/// too unless it is the last.
pub(crate) struct LookBack<T, const COUNTS: bool> {
    states: TileStates<T, COUNTS>,
    pub(super) index: u32,
    pub(super) is_last: bool,
    epoch: u32,
}

impl<T: Pod, const COUNTS: bool> LookBack<T, COUNTS> {
    fn is_alone(&self) -> bool {
        self.is_last && self.index == 0
    }

    fn word(&self, tile: u32, word: u32) -> Global<u64> {
        let words = u64::from(TileStates::<T, COUNTS>::WORDS);
        self.states.words.start().add(u64::from(tile) * words + u64::from(word))
    }

    /// Never zero, which is what a fill leaves.
    pub(super) fn stamp(&self) -> u64 {
        u64::from(self.epoch + 1) * (PAYLOAD + 1)
    }

    /// Whether this launch stored `word`.
    pub(super) fn is_current(&self, word: u64) -> bool {
        word & !(INCLUSIVE | PAYLOAD) == self.stamp()
    }

    /// A word of an earlier tile's state.
    ///
    /// # Safety
    ///
    /// `tile` must be before this one, and `word` within a state.
    pub(super) unsafe fn load(&self, tile: u32, word: u32) -> u64 {
        // SAFETY: the caller's promise, and the check in `begin`.
        unsafe { atomic::load(self.word(tile, word).address) }
    }

    /// Stamps and stores a word of this tile's state, unless it is the last.
    ///
    /// # Safety
    ///
    /// `word` must be within a state.
    pub(super) unsafe fn store(&self, word: u32, bits: u64) {
        if !self.is_last {
            // SAFETY: the caller's promise, and the check in `begin`.
            unsafe { atomic::store(self.word(self.index, word).address, self.stamp() | bits) }
        }
    }

    /// Has the last tile hand the storage on to the next launch. Warp 0 calls it, once all of the block's looking
    /// is done.
    pub(crate) fn end(self) {
        if self.is_last && !self.is_alone() && warp::index() == 0 {
            let word = u64::from(self.epoch % SLICES * LANES + warp::lane());
            if word >= u64::from(self.index) * u64::from(TileStates::<T, COUNTS>::WORDS) {
                self.states.words.set(word, 0);
            }
            if warp::lane() == 0 {
                // SAFETY: where there are states, there is an epoch.
                unsafe { atomic::store_u32(self.states.epoch.address, (self.epoch + 1) % EPOCHS) }
            }
        }
    }
}
