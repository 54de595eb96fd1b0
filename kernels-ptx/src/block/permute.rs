//! Moves the columns of a tile into the order that a [`Sort`](super::Sort) has found.

use super::each_loaded;
use crate::arch::{math, thread};
use crate::memory::{Shared, Span, SpanMut, strided};
use crate::number::Number;
use crate::tile::PiecesOrIndices;

const THREADS: u32 = 512;

/// A tile whose order is known.
#[derive(Clone, Copy)]
pub(crate) struct Sorted {
    pub(crate) order: Shared<u16>,
    pub(crate) staging: Shared<u8>,
    pub(crate) first: u64,
    pub(crate) len: u32,
}

impl Sorted {
    /// Those that the block must have.
    pub(crate) const THREADS: u32 = THREADS;

    /// Puts items of so many `pieces` in that order. The output may be the input.
    #[inline(always)]
    pub(crate) fn permute<P: Number>(self, input: Span<u8>, output: SpanMut<u8>, pieces: u32) {
        let (first, all) = (self.first * u64::from(pieces), u64::from(self.len * pieces));
        let input = PiecesOrIndices::<P>::new(input, first, all);
        let output = output.realigned::<P>().part(first, all);
        for piece in 0..pieces {
            let staged = self.staging.cast::<P>().part(0, self.len);
            let (at, own) = (|place: u32| place * pieces + piece, math::opaque(thread::index()));
            let (load, rows) =
                (|place| input.nearest(at(place)), if size_of::<P>() == 8 { 9 } else { 18 });
            // The first loads are on their way while the warps wait for the staging.
            let low: [P; 9] = input.batch(|row| at(own + row * THREADS));
            let high: [P; 9] = if rows > 9 && self.len > 9 * THREADS {
                input.batch(|row| at(own + (9 + row) * THREADS))
            } else {
                low
            };
            thread::barrier();
            (0..rows).for_each(|row| {
                staged.set(own + row * THREADS, if row < 9 { low } else { high }[row as usize % 9])
            });
            for place in strided(own + rows * THREADS, self.len, THREADS) {
                thread::keep_rolled();
                staged.set(place, load(place));
            }
            thread::barrier();
            each_loaded::<4, _>(
                self.len,
                |place| staged.nearest(self.order.nearest(place).into()),
                |place, item| output.put(place * pieces + piece, item),
            );
        }
    }
}
