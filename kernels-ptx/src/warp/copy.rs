//! From shared memory to global memory, in whole cache lines whatever the items are.

use super::{LANES, lane};
use crate::arch::global;
use crate::memory::{Shared, Span, strided};
use bytemuck::Pod;

/// Fills `output` with the items at `from`.
///
/// # Safety
///
/// `from` must hold that many items. The whole of each word that they touch is read.
pub(crate) unsafe fn copy_out<T: Pod>(from: Shared<T>, output: Span<T>) {
    let (from, into) = (from.cast::<u8>(), output.start.cast::<u8>());
    let bytes = output.len as u32 * size_of::<T>() as u32;
    let in_words = align_of::<T>() >= 4;

    let head = if in_words { 0 } else { ((into.address as u32).wrapping_neg() % 4).min(bytes) };
    let words = (bytes - head) / 4;
    if !in_words {
        let byte = if lane() < head { lane() } else { lane() + 4 * words };
        if byte < bytes {
            // SAFETY: the byte is within both ranges.
            unsafe { into.add(byte.into()).write(from.add(byte).read()) }
        }
    }

    let skew = if in_words { 0 } else { from.add(head).address % 4 };
    let from = from.add(head.wrapping_sub(skew)).cast::<u32>();
    let next = from.add((skew != 0).into());
    let into = into.add(head.into()).cast::<u32>();
    let copy = |word: u32| {
        // SAFETY: each word that is read has a byte of the one that is written, which is in range.
        unsafe {
            let low = u64::from(from.add(word).read());
            let high = if in_words { 0 } else { u64::from(next.add(word).read()) };
            global::stream(
                into.add(word.into()).address,
                ((high << 32 | low) >> (8 * skew)) as u32,
            );
        }
    };
    let to_line = (into.address as u32 / 4).wrapping_neg() % LANES;
    if lane() < to_line.min(words) {
        copy(lane());
    }
    strided(to_line + lane(), words, LANES).for_each(copy);
}
