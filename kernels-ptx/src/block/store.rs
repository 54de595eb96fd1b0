//! From registers to an output.

use super::Exchange;
use crate::arch::global;
use crate::memory::{SpanMut, widest_access};
use crate::tile::{Items, Shape, Source, WarpTile};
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
