//! From a source to registers.

use crate::tile::{Flags, Items, Kept, Shape, Source, WarpTile};

/// The items of `tile`. A gap repeats an item near it, so a user's function never sees padding.
#[inline(always)]
#[track_caller]
pub(crate) fn load<I: Source, S: Shape>(source: &I, tile: &WarpTile<S>) -> Items<I::Item, S> {
    load_kept(source, tile).0
}

/// The same, with flags on those that are kept. The flags of gaps mean nothing.
#[inline(always)]
#[track_caller]
pub(crate) fn load_kept<I: Source, S: Shape>(
    source: &I,
    tile: &WarpTile<S>,
) -> (Items<I::Item, S>, Flags) {
    assert!(tile.input_len() <= source.items());
    let (origin, is_aligned) = (tile.origin(), source.is_aligned(tile.origin(), S::WIDTH));
    if tile.is_whole() && is_aligned {
        // SAFETY: every place holds an item of the source, and the first is aligned.
        let (items, kept) = unsafe { Items::read_vectors(source, origin, S::vector_start) };
        return (items, Flags::from_vectors::<S>(|v| kept[v as usize].0));
    }

    let (mut items, places) = (Items::zeroed(), tile.places());
    let vector_start = WarpTile::<S>::rare_vector_start();
    let kept = Flags::from_vectors::<S>(
        #[inline(always)]
        |v| {
            let start = vector_start(v);
            // Only the first vector can begin with gaps.
            let is_item = |place: u32| (v > 0 || places.start <= place) && place < places.end;
            let first = origin.wrapping_add(start.into());
            // SAFETY: every place that is read holds an item, and this vector is aligned if the first is.
            let kept: Kept = unsafe {
                if is_aligned && is_item(start) && is_item(start + S::WIDTH - 1) {
                    source.read_vector(first, 0, items.packed_mut(v))
                } else {
                    let filler =
                        source.read_kept(origin, start.max(places.start).min(places.end - 1));
                    items.set_kept(v, |i| {
                        if i > 0 && is_item(start + i) {
                            source.read_kept(first, i)
                        } else {
                            filler
                        }
                    })
                }
            };
            kept.0
        },
    );
    (items, kept)
}
