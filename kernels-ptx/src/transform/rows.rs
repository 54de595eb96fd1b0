//! How gather and scatter move rows of any size as pieces.
//!
//! One side is *packed*, with a row for each index in order, and neighbouring threads take neighbouring pieces of that. The other
//! side is the *table*, which the indices name rows of.

use crate::arch::thread;
use crate::launch::{Bounds, Limits};
use crate::memory::{Divider, strided};
use crate::tile::Source;
use crate::warp::LANES;

const THREADS: u32 = 256;

/// Those of a kernel that fits so many `blocks` with 32-bit indices. Wider ones take the registers of one more.
pub(super) const fn bounds<I>(blocks: u32) -> Bounds {
    Bounds { threads: THREADS, blocks: blocks - (size_of::<I>() > 4) as u32 }
}

/// The pieces that a thread has in flight.
pub(super) const IN_FLIGHT: usize = 4;

/// The same where each is a whole row of this `width`, which takes fewer registers.
pub(super) const fn singles_in_flight(width: usize) -> usize {
    if width < 8 { 2 * IN_FLIGHT } else { IN_FLIGHT }
}

/// The size of the rows that are moved.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    /// The bytes of a piece.
    pub(super) width: u32,
    /// The pieces from one row of the table to the next, and those of a row.
    stride: u32,
    /// The pieces of a tile, which leave a thread no more than it has in flight.
    tile: u32,
    pub(super) pieces: Divider,
}

impl Rows {
    /// The most bytes in one. With it, a place in a tile that begins within a row has 32 bits.
    pub const MOST_BYTES: u64 = 1 << 31;

    /// Rows of so many `bytes`, a `stride` apart in the table, in the widest pieces that suit all these `addresses`.
    pub(super) fn new([bytes, stride]: [u64; 2], addresses: u64) -> Self {
        assert!(0 < bytes && bytes <= stride && stride <= Self::MOST_BYTES);
        let width = 1 << (addresses | bytes | stride | 16).trailing_zeros();
        Self {
            width: width as u32,
            stride: (stride / width) as u32,
            tile: THREADS
                * if stride == width { singles_in_flight(width as usize) } else { IN_FLIGHT }
                    as u32,
            pieces: Divider::new(bytes / width),
        }
    }

    /// The same for so many `rows`, and the number of their tiles. A multiprocessor makes about one scattered access in a cycle, so tiles
    /// shrink until all have as many.
    pub(super) fn spread(self, limits: &Limits, rows: u64) -> (Self, u64) {
        let (all, multiprocessors) =
            ((rows * self.pieces.divisor).max(1), u64::from(limits.multiprocessors));
        let tiles = all.div_ceil(self.tile.into()).next_multiple_of(multiprocessors);
        let tile = all.div_ceil(tiles).next_multiple_of(LANES.into());
        (Self { tile: tile as u32, ..self }, all.div_ceil(tile))
    }

    /// The same with constants, if each row is one piece. The optimiser then drops the divisions, which are most of the instructions.
    #[inline(always)]
    pub(super) fn if_single(self) -> Option<Self> {
        (self.stride == 1).then_some(Self { stride: 1, pieces: Divider::new(1), ..self })
    }

    /// Where the table has one `piece` of a `row`. Of a row that it lacks, that may be anywhere.
    #[inline(always)]
    pub(super) fn in_table(self, row: u64, piece: u32) -> u64 {
        row.wrapping_mul(self.stride.into()).wrapping_add(piece.into())
    }

    /// Calls `f` with each tile of so many packed `rows` that falls to this block.
    #[inline(always)]
    pub(super) fn each_tile(self, rows: u64, mut f: impl FnMut(Tile)) {
        let (all, tile) = (rows * self.pieces.divisor, u64::from(self.tile));
        for start in strided(
            u64::from(thread::block_index()) * tile,
            all,
            u64::from(thread::grid_size()) * tile,
        ) {
            thread::keep_rolled();
            let (is_single, len) = (self.stride == 1, (all - start).min(tile) as u32);
            let (first_row, skipped) =
                if is_single { (start, 0) } else { self.pieces.divide(start) };
            f(Tile {
                start,
                len,
                first_row,
                skipped: skipped as u32,
                pieces: (!is_single).then_some(self.pieces),
            });
        }
    }
}

/// Consecutive pieces of the packed side.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub(super) start: u64,
    pub(super) len: u32,
    /// The row that it begins in, and how many pieces of that come before it.
    pub(super) first_row: u64,
    skipped: u32,
    /// Those of a row, unless it is one.
    pieces: Option<Divider>,
}

impl Tile {
    /// The place in the tile of this thread's piece `i`, which may be past its end.
    pub(super) fn place(i: usize) -> u32 {
        i as u32 * THREADS + thread::index()
    }

    /// This thread's places, for the rare paths.
    pub(super) fn places(&self) -> impl Iterator<Item = u32> {
        strided(thread::index(), self.len, THREADS).inspect(|_| thread::keep_rolled())
    }

    /// The row at a `place`, counted from the first, and which of its pieces is there.
    pub(super) fn locate(&self, place: u32) -> (u32, u32) {
        self.pieces.map_or((place, 0), |pieces| pieces.divide_narrow(self.skipped + place))
    }

    /// Those of the `indices` that are of its rows.
    pub(super) fn of<I: Source>(&self, indices: I) -> I {
        indices.part(self.first_row, u64::from(self.locate(self.len - 1).0) + 1)
    }
}

/// Evaluates `$body` with `$piece` as the unsigned integer of `$width` bytes, and `$n` as its [`singles_in_flight`].
macro_rules! by_piece {
    ($width:expr, $piece:ident, $n:ident => $body:expr) => {
        by_piece!(@arms $width, $piece, $n, $body, 1 => u8, 2 => u16, 4 => u32, 8 => u64, _ => u128)
    };
    (@arms $width:expr, $piece:ident, $n:ident, $body:expr, $($arm:pat => $ty:ty),*) => {
        match $width {
            $($arm => {
                type $piece = $ty;
                const $n: usize = super::rows::singles_in_flight(size_of::<$ty>());
                $body
            })*
        }
    };
}
pub(super) use by_piece;
