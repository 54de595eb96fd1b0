//! Where runs of equal keys begin.

use crate::tile::{Flags, Items, Shape, Source, WarpTile};
use crate::warp;

/// Flags the input's first key, and each that is not the `same` as the one before it. `keys` are those of `tile`.
/// The flags of gaps mean nothing.
#[inline(always)]
pub(crate) fn head_flags<I: Source, S: Shape>(
    source: &I,
    tile: &WarpTile<S>,
    keys: &Items<I::Item, S>,
    same: impl Fn(I::Item, I::Item) -> bool,
) -> Flags {
    let mut outside = source.get(tile.origin().wrapping_sub(1)).unwrap_or(keys.vector(0)[0]);
    let previous = warp::predecessors(keys, &mut outside);
    let changes = Flags::from_vectors::<S>(|v| {
        let (vector, mut before) = (keys.vector(v), previous.vector(v)[0]);
        (0..S::WIDTH).fold(0, |bits, i| {
            let key = vector[i as usize];
            bits | u32::from(!same(core::mem::replace(&mut before, key), key)) << i
        })
    });
    changes | tile.first_of_input()
}
