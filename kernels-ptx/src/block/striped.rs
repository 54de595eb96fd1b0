//! Loops in which a block's threads take every so-manyth place.

use crate::arch::thread;
use crate::memory::strided;

/// Gives `work` each place below `len` with what `load` returns for it. A thread makes `N` loads before it uses the first,
/// so that they are in flight together. Past the end they repeat the last place.
#[inline(always)]
pub(crate) fn each_loaded<const N: usize, T: Copy>(
    len: u32,
    load: impl Fn(u32) -> T,
    work: impl FnMut(u32, T),
) {
    each_loaded_by::<N, T>((thread::index(), thread::block_size()), len, load, work);
}

/// The same among so many `threads`, of which this is one.
#[inline(always)]
pub(crate) fn each_loaded_by<const N: usize, T: Copy>(
    (own, threads): (u32, u32),
    len: u32,
    load: impl Fn(u32) -> T,
    mut work: impl FnMut(u32, T),
) {
    for start in strided(own, len, N as u32 * threads) {
        thread::keep_rolled();
        let place = |i: usize| start + i as u32 * threads;
        let loaded: [T; N] = core::array::from_fn(|i| load(place(i).min(len - 1)));
        (0..N).for_each(|i| {
            if place(i) < len {
                work(place(i), loaded[i]);
            }
        });
    }
}
