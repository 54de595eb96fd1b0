//! The loads of a [`Hole`](crate::tile::Hole). The host finds them by the comment that ends their line, and reads their operands.

use core::arch::asm;

/// Fills 1, 2, 4, 8 or 16 bytes from input `N`, and returns a bit for each of their items that is kept.
#[inline(always)]
pub(crate) unsafe fn read<const N: u32>(address: u64, into: &mut [u8]) -> u32 {
    let mut words = [0_u32; 4];
    let kept;
    macro_rules! load {
        ($operands:literal, $($word:literal),+) => {
            // SAFETY: the caller vouches for these bytes and their alignment.
            unsafe {
                asm!(concat!("ld.global.", $operands, ", [{}]; mov.b32 {}, -1; /*hole {}*/"),
                    $(out(reg32) words[$word],)+ in(reg64) address, out(reg32) kept, const N, options(nostack))
            }
        };
    }
    match into.len() {
        1 => load!("u8 {}", 0),
        2 => load!("u16 {}", 0),
        4 => load!("u32 {}", 0),
        8 => load!("v2.u32 {{{}, {}}}", 0, 1),
        _ => load!("v4.u32 {{{}, {}, {}, {}}}", 0, 1, 2, 3),
    }
    into.copy_from_slice(&bytemuck::bytes_of(&words)[..into.len()]);
    kept
}

/// Starts to bring the line at `address` of input `N` into L2.
#[inline(always)]
pub(crate) unsafe fn prefetch<const N: u32>(address: u64) {
    // SAFETY: the caller vouches for the byte.
    unsafe {
        asm!("prefetch.global.L2 [{}]; /*hole {}*/", in(reg64) address, const N, options(nostack))
    }
}
