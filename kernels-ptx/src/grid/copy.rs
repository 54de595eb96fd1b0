//! Simple work that blocks share out.

use crate::arch::thread;
use crate::block::each_loaded;
use crate::memory::{Span, SpanMut, by_width, strided};
use bytemuck::Pod;

/// The blocks that share some work, and which of them this one is.
#[derive(Clone, Copy)]
pub(crate) struct Workers {
    own: u32,
    count: u32,
}

impl Workers {
    /// This block alone.
    pub(crate) const BLOCK: Self = Self { own: 0, count: 1 };

    pub(crate) fn grid() -> Self {
        Self { own: thread::block_index(), count: thread::grid_size() }
    }
}

/// Calls `f` with the start and the length of this block's parts of `len` items. A part has up to `for_each_thread`.
#[inline(always)]
pub(crate) fn each_part(
    len: u64,
    for_each_thread: u32,
    workers: Workers,
    mut f: impl FnMut(u64, u32),
) {
    let part = u64::from(for_each_thread * thread::block_size());
    for first in strided(u64::from(workers.own) * part, len, u64::from(workers.count) * part) {
        f(first, (len - first).min(part) as u32);
    }
}

#[inline(always)]
fn copy_pieces<P: Pod>(input: Span<u8>, output: SpanMut<u8>, workers: Workers) {
    let (input, output) = (input.realigned::<P>(), output.realigned::<P>());
    each_part(input.len(), 4, workers, |first, len| {
        let (input, output) = (input.part(first, len.into()), output.part(first, len.into()));
        each_loaded::<4, _>(
            len,
            |place| input.near(place),
            |place, piece| output.put(place, piece),
        );
    });
}

/// Copies as many bytes as both have, unless they are the same ones.
#[inline(always)]
pub(crate) fn copy(input: Span<u8>, output: SpanMut<u8>, workers: Workers) {
    let len = if input.address() == output.address() { 0 } else { input.len().min(output.len()) };
    let width = 1 << (input.address() | output.address() | 16).trailing_zeros();
    let whole = if width < 4 { 0 } else { len & !(width - 1) };
    match width {
        16 => copy_pieces::<u128>(input.part(0, whole), output, workers),
        4 | 8 => copy_pieces::<u32>(input.part(0, whole), output, workers),
        _ => {}
    }
    copy_pieces::<u8>(input.part(whole, len - whole), output.part(whole, len), workers);
}

/// Fills `output` with 0, 1, 2 and so on, as integers of `width` bytes.
pub(crate) fn write_indices(output: SpanMut<u8>, width: u32) {
    by_width!(width, Index => {
        let output = output.realigned::<Index>();
        each_part(output.len(), 1, Workers::grid(), |first, _| {
            let index = first + u64::from(thread::index());
            output.set(index, index as Index);
        });
    });
}
