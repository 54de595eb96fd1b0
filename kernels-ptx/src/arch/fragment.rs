//! The ends of an operation's fragment: names that the host replaces with its own registers. A size of 0 is that of a predicate.

use core::arch::asm;

/// The operands of these `sizes`, zero-extended.
#[inline(always)]
pub(crate) fn operands(sizes: &[u8]) -> [u64; 4] {
    #[inline(always)]
    fn operand<const N: usize>(sizes: &[u8]) -> u64 {
        macro_rules! take {
            ($text:literal, $class:ident, $ty:ty) => {{
                let value: $ty;
                // SAFETY: it moves a register.
                unsafe { asm!($text, out($class) value, const N, options(nomem, nostack)) };
                value.into()
            }};
        }
        match sizes.get(N) {
            None => 0,
            Some(0) => take!("selp.u32 {}, 1, 0, OPERAND{};", reg32, u32),
            Some(1 | 2) => take!("mov.b16 {}, OPERAND{};", reg16, u16),
            Some(4) => take!("mov.b32 {}, OPERAND{};", reg32, u32),
            Some(_) => take!("mov.b64 {}, OPERAND{};", reg64, u64),
        }
    }
    [operand::<0>(sizes), operand::<1>(sizes), operand::<2>(sizes), operand::<3>(sizes)]
}

/// Leaves a result of this `size`.
#[inline(always)]
pub(crate) fn result(size: u8, bits: u64) {
    // SAFETY: each moves a register.
    unsafe {
        match size {
            0 => asm!("setp.ne.u32 RESULT, {}, 0;", in(reg32) bits as u32, options(nomem, nostack)),
            1 => asm!("mov.b16 RESULT, {};", in(reg16) bits as u8, options(nomem, nostack)),
            2 => asm!("mov.b16 RESULT, {};", in(reg16) bits as u16, options(nomem, nostack)),
            4 => asm!("mov.b32 RESULT, {};", in(reg32) bits as u32, options(nomem, nostack)),
            _ => asm!("mov.b64 RESULT, {};", in(reg64) bits, options(nomem, nostack)),
        }
    }
}
