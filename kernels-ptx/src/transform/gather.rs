//! Rows of a table by their indices.

use super::rows::{IN_FLIGHT, Rows, Tile, bounds, by_piece};
use super::{Indices, striding};
use crate::arch::thread;
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{Divider, Shared, SharedCarver, Span, SpanMut};
use crate::number::{Bits, Number};
use crate::ops::MAX_ITEM_BYTES;
use crate::tile::{Length, Source};
use bytemuck::Pod;
use core::array::from_fn;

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
    const BOUNDS: Bounds = bounds::<I>(5);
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
        by_piece!(self.rows.width, Piece, N => match self.rows.if_single() {
            Some(rows) => self.gather::<Piece, N>(rows, filler.cast()),
            None => self.gather::<Piece, IN_FLIGHT>(self.rows, filler.cast()),
        });
    }
}

impl<I: Number + Into<u64>> Gather<I> {
    /// It moves a piece for every index, and then mends those of the indices that name no row.
    #[inline(always)]
    fn gather<P: Pod, const N: usize>(&self, rows: Rows, filler: Shared<P>) {
        let (indices, table) = (self.indices.items.resolve(), self.table.realigned::<P>());
        let len = self.row_items.divide(self.table_items.resolve()).0;
        // With a filler, all ones is "no index" however long the table is.
        let none = if self.filler.bytes == 0 { u64::MAX } else { I::ALL_ONES.into() };
        let reach = self.indices.reach(len).min(none);
        rows.each_tile(
            indices.items(),
            #[inline(always)]
            |tile| {
                let (indices, output) =
                    (tile.of(indices), self.output.realigned().part(tile.start, tile.len.into()));
                let names_no_row = |index: I| index.into() >= reach;
                if table.len() != 0 {
                    let own: [I; N] =
                        from_fn(|i| indices.near_kept(tile.locate(Tile::place(i)).0).0);
                    let pieces: [P; N] = from_fn(|i| {
                        table.nearest(rows.in_table(own[i].into(), tile.locate(Tile::place(i)).1))
                    });
                    (0..N).for_each(|i| output.put(Tile::place(i), pieces[i]));
                    if !(0..N).fold(false, |any, i| any | names_no_row(own[i])) {
                        return;
                    }
                }
                let mut bad = None;
                for place in tile.places() {
                    let (row, piece) = tile.locate(place);
                    let index = indices.near_kept(row).0;
                    if index == I::ALL_ONES && self.filler.bytes != 0 {
                        output.put(
                            place,
                            filler.nearest(
                                piece % (self.filler.bytes / size_of::<P>() as u32).max(1),
                            ),
                        );
                    } else if names_no_row(index) {
                        output.put(place, P::zeroed());
                        bad = Some((tile.first_row + u64::from(row), index));
                    }
                }
                self.indices.report(bad, len);
            },
        );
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
        let (rows, tiles) = rows.spread(limits, indices.items.source.items());
        let kernel = Self {
            indices,
            table,
            table_items,
            row_items: Divider::new(row_items),
            output,
            rows,
            filler,
        };
        striding(limits, kernel, tiles, indices.items.has_count())
    }
}
