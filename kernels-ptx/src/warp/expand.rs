//! Each lane has any number of items, and the whole warp works through them evenly.

use super::{LANES, broadcast, each_lane, inclusive_sum, lane};
use crate::arch::{math, thread};
use crate::memory::strided;
use bytemuck::Pod;
use core::array::from_fn;

/// Has some lane `load` and then `work` on each of the `len` items of each lane. Both get the `context` of the item's own lane and
/// its place there. Neighbouring lanes take neighbouring items, and make `N` loads before they use the first.
#[inline(always)]
pub(crate) fn expand<const N: usize, C: Pod, T: Pod>(
    (len, context): (u64, C),
    load: impl Fn(C, u64) -> T,
    work: impl Fn(C, u64, T),
) {
    let lane = math::opaque(lane());
    let (at_once, place) = (N as u32 * LANES, |row: usize| row as u32 * LANES + lane);
    let is_long = len >= at_once.into();
    for owner in each_lane(is_long) {
        let (len, context) = (broadcast(len, owner), broadcast(context, owner));
        for first in strided(0, len, at_once.into()) {
            thread::keep_rolled();
            let left = (len - first).min(at_once.into()) as u32;
            let loaded: [T; N] =
                from_fn(|row| load(context, first + u64::from(place(row).min(left - 1))));
            (0..N).for_each(|row| {
                if place(row) < left {
                    work(context, first + u64::from(place(row)), loaded[row]);
                }
            });
        }
    }

    // The other lanes' items are laid end to end, and each is traced to its lane by a search.
    let len = if is_long { 0 } else { len as u32 };
    let through = inclusive_sum(len);
    let (start, all) = (through - len, broadcast(through, LANES - 1));
    for first in strided(0, all, at_once) {
        thread::keep_rolled();
        let loaded: [_; N] = from_fn(
            #[inline(always)]
            |row| {
                if first + row as u32 * LANES >= all {
                    return (context, 0, T::zeroed());
                }
                let place = (first + place(row)).min(all - 1);
                let further = |owner: u32, step: u32| {
                    owner + step * u32::from(broadcast(start, owner + step) <= place)
                };
                let owner = (1..6).map(|halvings| LANES >> halvings).fold(0, further);
                let (context, place) = (broadcast(context, owner), place - broadcast(start, owner));
                (context, place, load(context, place.into()))
            },
        );
        (0..N).for_each(|row| {
            let (context, own, item) = loaded[row];
            if first + place(row) < all {
                work(context, own.into(), item);
            }
        });
    }
}
