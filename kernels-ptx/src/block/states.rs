//! The words through which the tiles of a scan talk to each other, and why they need no fill.
//!
//! Every word that a launch stores has a *stamp*, and launches on one storage take turns with two
//! stamps. So what the launch before left behind reads as "not yet". That holds as long as no word
//! outlives two launches: a tile stores all the words of its state, and the last tile zeroes whatever
//! the launch before stored beyond that.
//!
//! The *turn* word holds the next stamp and the length of what was stored. Each tile reads it before it
//! stores anything, and the last tile replaces it only after it has heard, at first or second hand, from
//! all the others. The stamp stays on the device, so a captured graph can be replayed.

use crate::arch::{atomic, global, thread};
use crate::memory::{Global, Span, strided};
use crate::warp;
use bytemuck::Pod;
use core::marker::PhantomData;

/// A state has L2 sectors to itself. Stores to a sector that other blocks poll are slow to be seen.
pub type Sector = [u64; 4];

/// Marks a value that takes in all earlier ones that matter, so that a look-back can stop at it.
pub(super) const CLOSED: u64 = 1 << 63;
const FIRST_STAMP: u64 = 1 << 61;
pub(super) const VALUE: u64 = FIRST_STAMP - 1;

/// The sectors that the launch before stored, over one bit that picks this launch's stamp.
#[derive(Clone, Copy)]
pub(crate) struct Turn(pub(super) u32);

impl Turn {
    pub(super) fn stamp(self) -> u64 {
        FIRST_STAMP << (self.0 & 1)
    }

    fn stored(self) -> u32 {
        self.0 >> 1
    }

    fn next(self, stored: u32) -> Self {
        Self(stored << 1 | (!self.0 & 1))
    }
}

/// The states of one launch. Each has a word for a count, then one for every 32 bits of a carry `C`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct States<C> {
    sectors: Global<Sector>,
    turn: Global<u32>,
    carry: PhantomData<C>,
}

impl<C: Pod> States<C> {
    const WORDS: u32 = 1 + size_of::<C>().div_ceil(4) as u32;
    const SECTORS: u32 = Self::WORDS.div_ceil(4);

    /// How many sectors a grid of `tiles` needs. Nothing looks back at the last tile.
    pub fn sectors(tiles: u64) -> u64 {
        (tiles - 1) * u64::from(Self::SECTORS)
    }

    /// States in `sectors`, of which there are at most 2^30. `turn` must be zero or as the last launch left
    /// it, and each word of its storage zero or as that launch left it. A grid of one tile touches neither.
    pub fn new(sectors: Span<Sector>, turn: Global<u32>) -> Self {
        Self { sectors: sectors.start, turn, carry: PhantomData }
    }

    pub(super) fn word(&self, tile: u32, index: u32) -> u64 {
        self.sectors.add(u64::from(tile) * u64::from(Self::SECTORS)).address + 8 * u64::from(index)
    }

    /// Thread 0 gets the turn, and brings the tile's state into L2 before any other tile asks for it.
    ///
    /// # Safety
    ///
    /// The states must be valid for this launch, in which `is_last` holds for one tile and no later one
    /// takes part.
    pub(crate) unsafe fn begin(&self, is_last: bool) -> Turn {
        if thread::index() != 0 || thread::grid_size() == 1 {
            return Turn(0);
        }
        // SAFETY: every tile but the last has a state.
        unsafe {
            if !is_last {
                global::prefetch(self.word(thread::block_index(), 0));
            }
            Turn(atomic::load_u32(self.turn.address))
        }
    }

    /// Has the last tile zero what the launch before stored beyond this one's states.
    ///
    /// # Safety
    ///
    /// As for [`Self::begin`].
    pub(super) unsafe fn sweep(&self, turn: Turn) {
        for half in
            strided(2 * Self::stored() + thread::index(), 2 * turn.stored(), thread::block_size())
        {
            // SAFETY: the launch before had this sector, and no tile of this one uses it.
            unsafe { global::write(self.sectors.address + 16 * u64::from(half), &[0; 16], 16) }
        }
    }

    /// Stores the tile's count and the padding of its state. One whole warp calls it.
    ///
    /// # Safety
    ///
    /// As for [`Self::begin`], and the tile must not be the last.
    pub(super) unsafe fn store_count(&self, word: u64) {
        let lane = warp::lane();
        if lane <= 4 * Self::SECTORS - Self::WORDS {
            let (index, word) = if lane == 0 { (0, word) } else { (Self::WORDS - 1 + lane, 0) };
            // SAFETY: the word is in the tile's own state.
            unsafe { atomic::store(self.word(thread::block_index(), index), word) }
        }
    }

    /// Has the last tile hand the storage on to the next launch.
    ///
    /// # Safety
    ///
    /// As for [`Self::begin`], and the tile must have looked back.
    pub(super) unsafe fn end_turn(&self, turn: Turn) {
        if warp::lane() == 0 && thread::grid_size() > 1 {
            // SAFETY: the caller's promise.
            unsafe { atomic::store_u32(self.turn.address, turn.next(Self::stored()).0) }
        }
    }

    /// The sectors that this launch stores, as its last tile knows.
    fn stored() -> u32 {
        thread::block_index() * Self::SECTORS
    }
}
