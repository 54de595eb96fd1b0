//! Simple work that blocks share out.

use crate::arch::thread;
use crate::memory::{Span, SpanMut, by_width, strided};
use crate::tile::Source;
use bytemuck::Pod;

/// The blocks that share some work, and which of them this one is.
#[derive(Clone, Copy)]
pub(crate) struct Workers {
    pub(crate) own: u32,
    pub(crate) count: u32,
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

/// Each thread loops on its own. A loop of the whole block would have ptxas run out of uniform registers, and then withhold
/// ordinary ones from the rest of the kernel.
#[inline(always)]
fn copy_pieces<P: Pod>(input: Span<u8>, output: SpanMut<u8>, workers: Workers) {
    const BATCH: u32 = 4;
    let (input, threads) = (input.realigned::<P>(), thread::block_size());
    let output = output.realigned::<P>().part(0, input.len());
    let own = u64::from(workers.own * BATCH * threads + thread::index());
    for first in strided(own, input.len(), (workers.count * BATCH * threads).into()) {
        thread::keep_rolled();
        let index = |i: usize| first + u64::from(i as u32 * threads);
        let pieces: [P; BATCH as usize] = core::array::from_fn(|i| input.nearest(index(i)));
        (0..pieces.len()).for_each(|i| output.set(index(i), pieces[i]));
    }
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
#[inline(always)]
pub(crate) fn write_indices(output: SpanMut<u8>, width: u32, workers: Workers) {
    by_width!(width, Index => {
        let output = output.realigned::<Index>();
        let own = u64::from(workers.own * thread::block_size() + thread::index());
        for index in strided(own, output.len(), (workers.count * thread::block_size()).into()) {
            thread::keep_rolled();
            output.set(index, index as Index);
        }
    });
}
