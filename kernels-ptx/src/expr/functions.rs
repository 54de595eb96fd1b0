//! The operations that take more than a line.

use crate::arch::thread;
use crate::grid::{Argument, Fault, Faults};
use crate::memory::{Global, SpanMut};
use bytemuck::Pod;

/// Item `index` of the array at `address`.
///
/// # Safety
///
/// The launch must be allowed to read it.
#[inline(always)]
pub(super) unsafe fn load<T: Pod>(address: u64, index: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe { Global::<T>::at(address).add(index).read() }
}

/// How many of `len` places are `before` the others. It gallops from a `hint`, so a right one takes two tests. Whatever the
/// test says, it stays in bounds.
#[inline(always)]
pub(super) fn partition_point_near(len: u64, hint: u64, before: impl Fn(u64) -> bool) -> u64 {
    let (mut places, mut probe, mut step) = (0..len, hint.min(len.wrapping_sub(1)), 1);
    while places.start < places.end {
        thread::keep_rolled();
        (places, probe) = match before(probe) {
            true => (probe + 1..places.end, probe + step),
            false => (places.start..probe, probe.wrapping_sub(step)),
        };
        // Once it has overshot, it bisects.
        (probe, step) = match places.contains(&probe) {
            true => (probe, 2 * step),
            false => (places.start.midpoint(places.end), 0),
        };
    }
    places.start
}

/// The first 64 bits of Philox4x32-10 (Salmon and others, 2011), with the upper half of its counter zero.
#[inline(always)]
pub(super) fn philox(key: u64, counter: u64) -> u64 {
    let (mut key, [low, high]): ([u32; 2], [u32; 2]) =
        (bytemuck::cast(key), bytemuck::cast(counter));
    let mut state = [low, high, 0, 0];
    for _ in 0..10 {
        let (first, second) =
            (state[0].carrying_mul(0xd251_1f53, 0), state[2].carrying_mul(0xcd9e_8d57, 0));
        state = [second.1 ^ state[1] ^ key[0], second.0, first.1 ^ state[3] ^ key[1], first.0];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    bytemuck::cast([state[0], state[1]])
}

/// Records that the `argument` has a bad `value` in a `row`, where it had to be in `first..end`. A row of all ones is none.
///
/// # Safety
///
/// `record` must be the address of the launch's record.
#[inline(always)]
pub(super) unsafe fn report(
    (record, argument): (u64, Argument),
    (row, value): (u64, (u64, bool)),
    [first, end]: [u64; 2],
) {
    if row != u64::MAX {
        // SAFETY: the caller's promise.
        let faults = Faults(unsafe { SpanMut::new(record, 1) });
        faults.report(Fault::outside(argument, row, value, first..end));
    }
}
