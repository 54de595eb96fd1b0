//! Gather and scatter, which move rows of any size as pieces.
//!
//! One side is *packed*, with a row for each index in order, and neighbouring threads take neighbouring pieces of that. The other
//! side is the *table*, which the indices name rows of.

use super::{Indices, striding};
use crate::arch::{global, thread};
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{Divider, Shared, SharedCarver, Span, SpanMut, by_width, strided};
use crate::number::{Bits, Number};
use crate::ops::MAX_ITEM_BYTES;
use crate::tile::{Counted, Hole, Length, Source};
use bytemuck::Pod;
use core::array::from_fn;

const THREADS: u32 = 256;
const BOUNDS: Bounds = Bounds { threads: THREADS, blocks: 4 };

/// The pieces that a thread has in flight, and a block in a tile.
const OWN: usize = 8;
const TILE: u32 = OWN as u32 * THREADS;

/// The size of the rows that are moved.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    /// The bytes of a piece, and the pieces of a row.
    width: u32,
    pieces: Divider,
    /// The pieces from one row of the table to the next.
    stride: u64,
}

impl Rows {
    /// The most bytes in one. With it, a place in a tile that begins within a row has 32 bits.
    pub const MOST_BYTES: u64 = 1 << 31;

    /// Rows of so many `bytes`, a `stride` apart in the table, in the widest pieces that suit all these `addresses`.
    fn new([bytes, stride]: [u64; 2], addresses: u64) -> Self {
        assert!((1..=Self::MOST_BYTES).contains(&bytes) && bytes <= stride);
        let width = 1 << (addresses | bytes | stride | 16).trailing_zeros();
        Self { width: width as u32, pieces: Divider::new(bytes / width), stride: stride / width }
    }

    fn tiles(self, rows: u64) -> u64 {
        (rows * self.pieces.divisor).div_ceil(TILE.into())
    }

    /// Calls `f` with each tile of so many packed `rows` that falls to this block.
    #[inline(always)]
    fn each_tile(self, rows: u64, mut f: impl FnMut(Tile)) {
        let (all, tile) = (rows * self.pieces.divisor, u64::from(TILE));
        for start in strided(
            u64::from(thread::block_index()) * tile,
            all,
            u64::from(thread::grid_size()) * tile,
        ) {
            thread::keep_rolled();
            let (first_row, skipped) = self.pieces.divide(start);
            let len = (all - start).min(tile) as u32;
            f(Tile { start, len, first_row, skipped: skipped as u32, pieces: self.pieces });
        }
    }
}

/// Consecutive pieces of the packed side.
#[derive(Clone, Copy)]
struct Tile {
    start: u64,
    len: u32,
    /// The row that it begins in, and how many pieces of that come before it.
    first_row: u64,
    skipped: u32,
    pieces: Divider,
}

impl Tile {
    /// The place in the tile of this thread's piece `i`. Past the end, that of the last piece.
    fn place(&self, i: usize) -> u32 {
        (i as u32 * THREADS + thread::index()).min(self.len - 1)
    }

    fn has(&self, i: usize) -> bool {
        i as u32 * THREADS + thread::index() < self.len
    }

    /// The row of that piece, counted from the first, and its place in the row.
    fn locate(&self, i: usize) -> (u32, u32) {
        self.pieces.divide_narrow(self.skipped + self.place(i))
    }
}

/// As `by_width`, with pieces of up to 16 bytes.
macro_rules! by_wide_width {
    ($width:expr, $piece:ident => $body:expr) => {
        if $width == 16 {
            type $piece = u128;
            $body
        } else {
            by_width!($width, $piece => $body)
        }
    };
}

/// What a gather writes for "no index": an item, repeated to fill at least one piece.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Filler {
    words: [u64; MAX_ITEM_BYTES / 8],
    /// Those of the item. Without any, "no index" is bad data.
    bytes: u32,
}

impl Filler {
    /// That for these bytes of an `item`, which may be none.
    pub fn new(item: &[u8]) -> Self {
        let mut words = [0; MAX_ITEM_BYTES / 8];
        let bytes = bytemuck::bytes_of_mut(&mut words).iter_mut().take(item.len().max(16));
        bytes.zip(item.iter().cycle()).for_each(|(into, &from)| *into = from);
        Self { words, bytes: item.len() as u32 }
    }
}

/// The kernel that writes row `indices[i]` of a table to row `i` of the output.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Gather<I> {
    indices: Indices<I>,
    table: Span<u8>,
    /// Its items, and how many of those make a row.
    table_items: Length,
    row_items: Divider,
    output: SpanMut<u8>,
    rows: Rows,
    filler: Filler,
}

impl<I: Number + Into<u64>> Kernel for Gather<I> {
    const BOUNDS: Bounds = BOUNDS;
    const HOLES: Holes = Holes::Whole;
    const HAS_WHOLE_BLOCKS: bool = true;
    /// The filler, since a parameter cannot be indexed.
    type Shared = Shared<u64>;

    fn carve(&self, carver: &mut SharedCarver) -> Shared<u64> {
        carver.take(self.filler.words.len() as u32)
    }

    fn run(&self, filler: Shared<u64>) {
        if self.filler.bytes != 0 {
            if thread::index() == 0 {
                (0..self.filler.words.len())
                    .for_each(|i| filler.set(i as u32, self.filler.words[i]));
            }
            thread::barrier();
        }
        by_wide_width!(self.rows.width, Piece => self.gather::<Piece>(filler.cast()));
    }
}

impl<I: Number + Into<u64>> Gather<I> {
    #[inline(always)]
    fn gather<P: Pod>(&self, filler: Shared<P>) {
        let (indices, table) = (self.indices.items.resolve(), self.table.realigned::<P>());
        let len = self.row_items.divide(self.table_items.resolve()).0;
        let reach = self.indices.reach(len);
        self.rows.each_tile(indices.items(), |tile| {
            let (indices, output) = (
                indices.part(tile.first_row, TILE.into()),
                self.output.realigned().part(tile.start, tile.len.into()),
            );
            let own: [I; OWN] = from_fn(|i| indices.near_kept(tile.locate(i).0).0);
            let pieces: [P; OWN] = from_fn(|i| {
                let place = own[i]
                    .into()
                    .wrapping_mul(self.rows.stride)
                    .wrapping_add(tile.locate(i).1.into());
                table
                    .get(if own[i].into() < reach { place } else { u64::MAX })
                    .unwrap_or(P::zeroed())
            });
            let is_none = |i: usize| own[i] == I::ALL_ONES && self.filler.bytes != 0;
            let (mut bad, mut unfilled) = (None, 0_u32);
            for i in 0..OWN {
                output.put(i as u32 * THREADS + thread::index(), pieces[i]);
                if tile.has(i) && is_none(i) {
                    unfilled |= 1 << i;
                } else if own[i].into() >= reach && !is_none(i) {
                    bad = Some((tile.first_row + u64::from(tile.locate(i).0), own[i]));
                }
            }
            while unfilled != 0 {
                let i = unfilled.trailing_zeros() as usize;
                let in_item = tile.locate(i).1 % (self.filler.bytes / size_of::<P>() as u32).max(1);
                output.put(tile.place(i), filler.nearest(in_item));
                unfilled &= unfilled - 1;
            }
            self.indices.report(bad, len);
        });
    }

    /// The launch that gathers rows of so many `bytes` and `row_items`, which begin a `stride` of bytes apart in the table.
    pub fn launch(
        limits: &Limits,
        (table, table_items, row_items): (Span<u8>, Length, u64),
        [bytes, stride]: [u64; 2],
        (indices, filler): (Indices<I>, Filler),
        output: SpanMut<u8>,
    ) -> Launch<Self> {
        // Pieces must tile the filler's item, or it them.
        let item = if filler.bytes.is_power_of_two() { 0 } else { filler.bytes.into() };
        let rows = Rows::new([bytes, stride], table.address() | output.address() | item);
        let kernel = Self {
            indices,
            table,
            table_items,
            row_items: Divider::new(row_items),
            output,
            rows,
            filler,
        };
        striding(
            limits,
            kernel,
            rows.tiles(indices.items.source.items()),
            indices.items.has_count(),
        )
    }
}

/// What a launch of [`Scatter`] does. An item of several stores could be torn by another with the same index. So one launch
/// elects a winner for each place, and the next moves only those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Placement {
    /// Each item is one store, or the indices are said to be unique.
    All,
    /// Each item writes its position to its place among the winners.
    Elect,
    /// Those that find it still there are moved.
    Elected,
}

/// For each place of the output, the position of an item that goes there. Only the places that an index names are ever read.
pub type Winners = SpanMut<u64>;

/// The kernel that writes item `i` of the values to `output[indices[i]]`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scatter<I> {
    indices: Indices<I>,
    values: Span<u8>,
    len: Length,
    output: SpanMut<u8>,
    places: u64,
    rows: Rows,
    placement: Placement,
    winners: Winners,
}

impl<I: Number + Into<u64>> Kernel for Scatter<I> {
    const BOUNDS: Bounds = BOUNDS;
    const HOLES: Holes = Holes::Filtered;
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        by_wide_width!(self.rows.width, Piece => self.scatter::<Piece>());
    }
}

impl<I: Number + Into<u64>> Scatter<I> {
    #[inline(always)]
    fn scatter<P: Pod>(&self) {
        let (values, output) =
            (Hole::<P, 1>(self.values.realigned()), self.output.realigned::<P>());
        let reach = self.indices.reach(self.places);
        if self.placement == Placement::All && size_of::<P>() > 8 {
            // Indices that are wrongly said to be unique give unspecified values.
            global::excuse_races();
        }
        self.rows.each_tile(self.len.resolve(), |tile| {
            let (indices, values) = (
                self.indices.items.source.part(tile.first_row, TILE.into()),
                values.part(tile.start, TILE.into()),
            );
            let own: [_; OWN] =
                from_fn(|i| (indices.near_kept(tile.locate(i).0), values.near_kept(tile.place(i))));
            let mut bad = None;
            for i in 0..OWN {
                let (((index, first), (piece, second)), (row, place)) = (own[i], tile.locate(i));
                let (position, target) = (tile.first_row + u64::from(row), index.into());
                if !(tile.has(i) && first.has(0) && second.has(0)) {
                } else if target >= reach {
                    bad = Some((position, index));
                } else if self.placement == Placement::Elect {
                    self.winners.set_racing(if place == 0 { target } else { u64::MAX }, position);
                } else if self.winners.span().get(target).is_none_or(|winner| winner == position) {
                    output.set_racing(target * self.rows.stride + u64::from(place), piece);
                }
            }
            self.indices.report(bad, self.places);
        });
    }

    /// The launches that scatter `values` of so many `bytes` each. Without `winners`, each must be one store or have its own index.
    pub fn launches(
        limits: &Limits,
        (values, bytes): (Counted<Span<u8>>, u64),
        indices: Indices<I>,
        (output, winners): (SpanMut<u8>, Winners),
    ) -> impl Iterator<Item = Launch<Self>> + use<I> {
        let rows = Rows::new([bytes; 2], values.source.address() | output.address());
        let elects = winners.len() != 0 && (rows.pieces.divisor > 1 || rows.width > 8);
        let (winners, len) = (
            if elects { winners } else { SpanMut::EMPTY },
            Length::of(&indices.items).and(&values),
        );
        let launch = |placement| {
            let kernel = Self {
                indices,
                values: values.source,
                len,
                output,
                places: output.len() / bytes,
                rows,
                placement,
                winners,
            };
            striding(limits, kernel, rows.tiles(len.most()), len.is_counted())
        };
        let last = launch(if elects { Placement::Elected } else { Placement::All });
        elects.then(|| launch(Placement::Elect)).into_iter().chain([last])
    }
}
