//! From a source to registers.

use crate::tile::{Items, Shape, Source, Vector, WarpTile};

/// The items of `tile`. A gap repeats an item near it, so a user's function never sees padding.
#[inline(always)]
#[track_caller]
pub(crate) fn load<I: Source, S: Shape>(source: &I, tile: &WarpTile<S>) -> Items<I::Item, S> {
    assert!(tile.input_len() <= source.items());
    let (origin, is_aligned) = (tile.origin(), source.is_aligned(tile.origin(), S::WIDTH));
    if tile.is_whole() && is_aligned {
        // SAFETY: every place holds an item of the source, and the first is aligned.
        return unsafe { Items::read_vectors(source, origin, S::vector_start) };
    }

    let (mut items, places) = (Items::zeroed(), tile.places());
    let vector_start = WarpTile::<S>::rare_vector_start();
    for v in 0..S::VECTORS {
        let start = vector_start(v);
        // Only the first vector can begin with gaps.
        let is_item = |place: u32| (v > 0 || places.start <= place) && place < places.end;
        let first = origin.wrapping_add(start.into());
        // SAFETY: every place that is read holds an item, and this vector is aligned if the first is.
        unsafe {
            if is_aligned && is_item(start) && is_item(start + S::WIDTH - 1) {
                source.read_vector(first, 0, items.packed_mut(v));
            } else {
                let filler = source.read(origin, start.max(places.start).min(places.end - 1));
                let item =
                    |i| if i > 0 && is_item(start + i) { source.read(first, i) } else { filler };
                items.set_vector(v, &Vector::from_fn(item));
            }
        }
    }
    items
}
