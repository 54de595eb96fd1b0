//! Items that are only moved, and whose type only the host knows.

use super::{Span, SpanMut};
use bytemuck::Pod;

/// How such an item is moved: as so many *pieces* of 1, 2, 4 or 8 bytes. No pieces stands for no items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Pieces {
    pub(crate) width: u32,
    pub(crate) count: u32,
    /// 2^31 over the count, rounded up.
    reciprocal: u32,
}

impl Pieces {
    /// The widest pieces that a `T` is always aligned for.
    pub const fn of<T>() -> Self {
        let width = if align_of::<T>() < 8 { align_of::<T>() } else { 8 };
        Self::new(width as u32, size_of::<T>() as u32)
    }

    pub(crate) const fn new(width: u32, bytes: u32) -> Self {
        Self {
            width,
            count: bytes / width,
            reciprocal: if bytes == 0 { 0 } else { (1_u32 << 31).div_ceil(bytes / width) },
        }
    }

    /// Whether an item is at most one piece.
    pub const fn is_single(self) -> bool {
        self.count <= 1
    }

    /// The item that has the piece at `place`, and which of its pieces that is. The place times the count must be below 2^31.
    pub(crate) fn locate(self, place: u32) -> (u32, u32) {
        let item = ((u64::from(place) * u64::from(self.reciprocal)) >> 31) as u32;
        (item, place - item * self.count)
    }

    /// The size of an item.
    pub const fn bytes(self) -> u32 {
        self.width * self.count
    }

    /// The widest pieces of the same items, given their addresses.
    pub(crate) fn widened(self, addresses: u64) -> Self {
        Self::new(1 << (addresses as u32 | self.bytes() | 8).trailing_zeros(), self.bytes())
    }
}

/// What goes along with the keys.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Payload {
    /// The values; in a radix sort or a segmented one, nothing stands for the indices of the keys. It may be the output too.
    pub input: Span<u8>,
    /// Where they go.
    pub output: SpanMut<u8>,
    /// Those of one value.
    pub pieces: Pieces,
}

impl Payload {
    /// No values.
    pub const NONE: Self =
        Self { input: Span::EMPTY, output: SpanMut::EMPTY, pieces: Pieces::of::<()>() };
}

/// Evaluates `$body` with `$piece` as the unsigned integer of `$width` bytes.
macro_rules! by_width {
    ($width:expr, $piece:ident => $body:expr) => {
        match $width {
            1 => {
                type $piece = u8;
                $body
            }
            2 => {
                type $piece = u16;
                $body
            }
            4 => {
                type $piece = u32;
                $body
            }
            _ => {
                type $piece = u64;
                $body
            }
        }
    };
}
pub(crate) use by_width;

/// One of the [`Buffers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Input,
    Output,
    Spare,
}

impl Stage {
    /// Where the items are after some `passes`, each from one buffer into the other. The first is into the spare buffer
    /// unless the order `is_swapped`.
    pub(crate) fn after(passes: u32, is_swapped: bool) -> Self {
        match passes {
            0 => Self::Input,
            _ if passes.is_multiple_of(2) != is_swapped => Self::Output,
            _ => Self::Spare,
        }
    }
}

/// The arrays between which passes move items. The input may be the output too.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Buffers<T> {
    pub(crate) input: Span<T>,
    pub(crate) output: SpanMut<T>,
    pub(crate) spare: SpanMut<T>,
}

impl<T: Pod> Buffers<T> {
    pub(crate) fn read(&self, stage: Stage) -> Span<T> {
        self.input.or(stage == Stage::Input, self.write(stage).span())
    }

    pub(crate) fn write(&self, stage: Stage) -> SpanMut<T> {
        self.spare.or(stage == Stage::Spare, self.output)
    }

    pub(crate) fn is_in_place(&self) -> bool {
        self.input.address() == self.output.address()
    }
}
