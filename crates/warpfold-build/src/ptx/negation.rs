//! Keeps ptxas from miscompiling the negation of `i16::MIN`.
//!
//! It computes `neg.s16` and `abs.s16` in 32 bits, and takes the result to be sign-extended, which 32768 is not. Spelt out
//! in 32 bits, they are narrowed properly.

/// The same line of PTX, or what replaces it.
pub(super) fn widened(line: String) -> String {
    let parts = || {
        let (opcode, operands) = line.strip_suffix(';')?.split_once(".s16 ")?;
        Some((opcode, operands.split_once(',')?)).filter(|_| matches!(opcode, "neg" | "abs"))
    };
    match parts() {
        Some((opcode, (result, operand))) => {
            format!(
                "{{.reg .b32 w; cvt.s32.s16 w,{operand}; {opcode}.s32 w,w; cvt.u16.u32 {result},w;}}"
            )
        }
        None => line,
    }
}
