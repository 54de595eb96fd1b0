//! Puts items of any size in the order that an argsort found.

use crate::block::each_loaded;
use crate::grid::{self, Workers};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Payload, Pieces, SharedCarver, Span, SpanMut, Temp, by_width};
use crate::tile::{Length, Source};
use crate::warp::LANES;
use bytemuck::Pod;

const THREADS: u32 = 256;

/// Indices of four or eight bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Indices {
    bytes: SpanMut<u8>,
    is_wide: bool,
}

impl Indices {
    /// Stands for the order that the items are in.
    pub const UNCHANGED: Self = Self { bytes: SpanMut::EMPTY, is_wide: false };

    /// Room for the indices of `len` items.
    pub fn new(temp: &mut Temp, len: u64) -> Self {
        let is_wide = len > 1 << 32;
        Self { bytes: temp.scratch(len * if is_wide { 8 } else { 4 }), is_wide }
    }

    /// Those that an argsort writes.
    pub fn of(payload: Payload) -> Self {
        Self { bytes: payload.output, is_wide: payload.pieces.width == 8 }
    }

    /// Those of one index.
    pub fn pieces(self) -> Pieces {
        if self.is_wide { Pieces::of::<u64>() } else { Pieces::of::<u32>() }
    }

    /// The payload of a sort that writes them, from the order that they were in `before`.
    pub fn payload(self, before: Self) -> Payload {
        Payload { input: before.bytes.span(), output: self.bytes, pieces: self.pieces() }
    }

    fn is_unchanged(&self) -> bool {
        self.bytes.len() == 0
    }

    #[inline(always)]
    pub(super) fn get(&self, place: u64) -> u64 {
        match self.is_wide {
            _ if self.is_unchanged() => place,
            true => self.bytes.span().realigned().nearest(place),
            false => self.bytes.span().realigned::<u32>().nearest(place).into(),
        }
    }
}

/// The kernel that writes `input[indices[i]]` to `output[i]`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Gather {
    input: Span<u8>,
    output: SpanMut<u8>,
    indices: Indices,
    len: Length,
    pieces: Pieces,
}

impl Kernel for Gather {
    const BOUNDS: Bounds = Bounds { threads: THREADS, blocks: 4 };
    type Shared = ();

    fn carve(&self, _: &mut SharedCarver) {}

    fn run(&self, (): ()) {
        let len = self.len.resolve();
        if self.indices.is_unchanged() {
            return grid::copy(
                self.input.part(0, len * u64::from(self.pieces.bytes())),
                self.output,
                Workers::grid(),
            );
        }
        by_width!(self.pieces.width, Piece => self.gather::<Piece>(len));
    }
}

impl Gather {
    /// Neighbouring threads take neighbouring pieces of the output.
    fn gather<P: Pod>(&self, len: u64) {
        let (input, pieces) = (self.input.realigned::<P>(), self.pieces.count);
        grid::each_part(len, Self::items_for_each_thread(pieces), Workers::grid(), |first, len| {
            let output = self.output.realigned::<P>().part(first * u64::from(pieces), u64::MAX);
            let load = |place: u32| {
                let (item, piece) = self.pieces.locate(place);
                let index = self.indices.get(first + u64::from(item));
                input.nearest(index.wrapping_mul(pieces.into()).wrapping_add(piece.into()))
            };
            each_loaded::<8, _>(len * pieces, load, |place, piece| output.set(place.into(), piece));
        });
    }

    fn items_for_each_thread(pieces: u32) -> u32 {
        8_u32.div_ceil(pieces)
    }

    /// The launch that moves `len` items.
    pub fn launch(
        limits: &Limits,
        Payload { input, output, pieces }: Payload,
        indices: Indices,
        len: Length,
    ) -> Launch<Self> {
        let pieces = pieces.widened(input.address() | output.address());
        let parts =
            len.most().div_ceil((THREADS * Self::items_for_each_thread(pieces.count)).into());
        let blocks = limits.striding_blocks::<Self>(parts, THREADS / LANES, 0);
        Launch::new(Self { input, output, indices, len, pieces }, blocks, THREADS / LANES)
    }
}
