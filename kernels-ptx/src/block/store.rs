//! From registers to an output.

use super::Exchange;
use crate::arch::global;
use crate::memory::{SpanMut, widest_access};
use crate::tile::{Flags, Items, Shape, Source, WarpTile};
use crate::warp;
use bytemuck::Pod;

/// Writes the items of `tile` to their indices in `output`. Where vectors do not fit, because of gaps or of the
/// output's alignment, the items go through `exchange`, which has room for a warp tile.
#[inline(always)]
pub(crate) fn store<T: Pod, S: Shape>(
    exchange: Exchange<T>,
    output: SpanMut<T>,
    tile: &WarpTile<S>,
    items: &Items<T, S>,
) {
    assert!(tile.input_len() <= output.len());
    if tile.is_whole() && output.span().is_aligned(tile.origin(), S::WIDTH) {
        let start = output.start().add(tile.origin());
        for v in 0..S::VECTORS {
            let (into, bytes) =
                (start.add(S::vector_start(v).into()), bytemuck::cast_slice(items.packed(v)));
            // SAFETY: every place has an index in the output, and the first is aligned.
            unsafe { global::stream(into.address, bytes, widest_access(bytes.len())) };
        }
    } else {
        let places = tile.places();
        exchange.put(items);
        warp::sync();
        let first = tile.origin().wrapping_add(places.start.into());
        exchange.copy_out(places.start, output.part(first, (places.end - places.start).into()));
    }
}

/// Writes only the items that have a flag, one at a time.
#[inline(always)]
pub(crate) fn store_flagged<T: Pod, S: Shape>(
    output: SpanMut<T>,
    tile: &WarpTile<S>,
    items: &Items<T, S>,
    flags: Flags,
) {
    assert!(tile.input_len() <= output.len());
    let (flags, vector_start) = (tile.trim(flags), WarpTile::<S>::rare_vector_start());
    for v in 0..S::VECTORS {
        let vector = items.vector(v);
        for i in 0..S::WIDTH {
            if flags.get(v, i) {
                // SAFETY: the place holds an item, whose index is in the output.
                unsafe {
                    output
                        .start()
                        .offset(tile.origin().wrapping_add(vector_start(v).into()), i)
                        .write(vector[i as usize])
                }
            }
        }
    }
}
