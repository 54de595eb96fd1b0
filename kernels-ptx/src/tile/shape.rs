//! How many vectors a lane holds, and how long they are.

use crate::arch::warp::{LANES, lane};
use crate::memory::widest_access;
use core::marker::PhantomData;

/// What a lane holds of the items that decide the shape, unless a single one is larger.
pub(super) const LANE_BYTES: usize = 64;
pub(crate) const MOST_VECTORS: usize = 4;

/// The arrangement of a warp tile. Inputs that are read side by side share one.
pub trait Shape {
    /// The size of the items that it suits best.
    const ITEM_BYTES: usize;
    /// A limit on [`Self::VECTORS`], for kernels that are short of registers.
    const VECTOR_LIMIT: usize = MOST_VECTORS;

    /// Items in a vector: a power of two up to 16, just enough to make whole 16-byte accesses.
    const WIDTH: u32 = {
        let mut width = 16 / widest_access(Self::ITEM_BYTES);
        while width > 1 && width * Self::ITEM_BYTES > LANE_BYTES {
            width /= 2;
        }
        width as u32
    };
    /// Vectors that each lane holds.
    const VECTORS: u32 = match LANE_BYTES / (Self::WIDTH as usize * Self::ITEM_BYTES) {
        0 => 1,
        fit if fit < Self::VECTOR_LIMIT => fit as u32,
        _ => Self::VECTOR_LIMIT as u32,
    };
    /// Places in a warp tile.
    const ITEMS: u32 = Self::VECTORS * LANES * Self::WIDTH;

    /// The place in the warp tile where this lane's vector `v` begins.
    fn vector_start(v: u32) -> u32 {
        (v * LANES + lane()) * Self::WIDTH
    }
}

/// The shape for items of type `A` beside items of type `B`. Of single bytes a lane holds `BYTE_VECTORS`.
pub struct ShapeOf<A, B = (), const BYTE_VECTORS: usize = MOST_VECTORS>(PhantomData<(A, B)>);

impl<A, B, const BYTE_VECTORS: usize> Shape for ShapeOf<A, B, BYTE_VECTORS> {
    const ITEM_BYTES: usize =
        if size_of::<A>() > size_of::<B>() { size_of::<A>() } else { size_of::<B>() };
    const VECTOR_LIMIT: usize = if Self::ITEM_BYTES == 1 { BYTE_VECTORS } else { MOST_VECTORS };
}
