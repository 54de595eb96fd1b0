//! Items to the places that their indices name.
//!
//! An item of several stores could be torn by another with the same index. So a launch before elects a *winner* for each place:
//! every item scatters its position, in one store. Only those that find it still there are then moved. The winners need no fill,
//! since only the places that an index names are ever read.

use super::rows::{IN_FLIGHT, Rows, Tile, bounds, by_piece};
use super::{Indices, striding};
use crate::arch::global;
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, Span, SpanMut};
use crate::number::Number;
use crate::tile::{Counted, Hole, Kept, Length, Source};
use bytemuck::Pod;
use core::array::from_fn;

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
    /// None if each item is one store, or the indices are said to be unique.
    winners: SpanMut<u64>,
    is_election: bool,
}

impl<I: Number + Into<u64>> Kernel for Scatter<I> {
    const BOUNDS: Bounds = bounds::<I>(4);
    const HOLES: Holes = Holes::Filtered;
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        if self.is_election {
            return self.scatter::<u64, IN_FLIGHT>(
                self.rows,
                (self.winners, Span::EMPTY),
                |tile, place| (tile.start + u64::from(place), Kept::ALL),
            );
        }
        by_piece!(self.rows.width, Piece, N => {
            if self.winners.len() == 0 && size_of::<Piece>() > 8 {
                // Indices that are wrongly said to be unique give unspecified values.
                global::excuse_races();
            }
            let values = Hole::<Piece, 1>(self.values.realigned());
            let piece = |tile: &Tile, place| values.part(tile.start, tile.len.into()).near_kept(place);
            match self.rows.if_single().filter(|_| size_of::<Piece>() <= 8) {
                Some(rows) => self.scatter::<Piece, N>(rows, (self.output.realigned(), Span::EMPTY), piece),
                None => self.scatter::<Piece, IN_FLIGHT>(self.rows, (self.output.realigned(), self.winners.span()), piece),
            }
        });
    }
}

impl<I: Number + Into<u64>> Scatter<I> {
    /// Writes the `piece` at each place of each tile to the `output`, unless its item has lost among any `winners`.
    #[inline(always)]
    fn scatter<P: Pod, const N: usize>(
        &self,
        rows: Rows,
        (output, winners): (SpanMut<P>, Span<u64>),
        piece: impl Fn(&Tile, u32) -> (P, Kept),
    ) {
        rows.each_tile(
            self.len.resolve(),
            #[inline(always)]
            |tile| {
                let (indices, reach) =
                    (tile.of(self.indices.items.source), self.indices.reach(self.places));
                let load = |place: u32| {
                    let ((index, first), (piece, second)) =
                        (indices.near_kept(tile.locate(place).0), piece(&tile, place));
                    (index, piece, (place < tile.len) & first.has(0) & second.has(0))
                };
                let position = |place: u32| tile.first_row + u64::from(tile.locate(place).0);

                let own: [_; N] = from_fn(|i| load(Tile::place(i)));
                let mut lands = bits::<N>(|i| own[i].2 & (own[i].0.into() < reach));
                let has_bad = lands != bits::<N>(|i| own[i].2);
                if winners.len() != 0 {
                    lands &=
                        bits::<N>(|i| winners.nearest(own[i].0.into()) == position(Tile::place(i)));
                }
                for (i, &(index, piece, _)) in own.iter().enumerate() {
                    let place = rows.in_table(index.into(), tile.locate(Tile::place(i)).1);
                    output.set_racing_if(lands >> i & 1 != 0, place, piece);
                }
                if has_bad {
                    let mut all = tile.places().map(|place| (position(place), load(place)));
                    let bad = all.find_map(|(position, (index, _, counts))| {
                        (counts && index.into() >= reach).then_some((position, index))
                    });
                    self.indices.report(bad, self.places);
                }
            },
        );
    }

    /// The launches that scatter `values` of so many `bytes` each. Without `winners`, each must be one store or have its own index.
    pub fn launches(
        limits: &Limits,
        (values, bytes): (Counted<Span<u8>>, u64),
        indices: Indices<I>,
        (output, winners): (SpanMut<u8>, SpanMut<u64>),
    ) -> impl Iterator<Item = Launch<Self>> + use<I> {
        let rows = Rows::new([bytes; 2], values.source.address() | output.address());
        let elects = winners.len() != 0 && (rows.pieces.divisor > 1 || rows.width > 8);
        let (winners, len) = (
            if elects { winners } else { SpanMut::EMPTY },
            Length::of(&indices.items).and(&values),
        );
        let launch = |rows: Rows, is_election| {
            let (rows, tiles) = rows.spread(limits, len.most());
            let kernel = Self {
                indices,
                values: values.source,
                len,
                output,
                places: output.len() / bytes,
                rows,
                winners,
                is_election,
            };
            striding(limits, kernel, tiles, len.is_counted())
        };
        elects.then(|| launch(Rows::new([8; 2], 0), true)).into_iter().chain([launch(rows, false)])
    }
}

/// A bit for each of a thread's pieces. There are too few predicates for an array of them.
#[inline(always)]
fn bits<const N: usize>(is_set: impl Fn(usize) -> bool) -> u32 {
    (0..N).fold(0, |bits, i| bits | u32::from(is_set(i)) << i)
}
