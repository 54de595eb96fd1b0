//! PTX as it is written: new registers, moves between their sizes, and pasted operations.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};
use std::sync::LazyLock;
use warpfold_kernels::expr::{Operation, Size};
use warpfold_kernels::table::expression::FRAGMENTS;

/// A register of the splicer's. No kernel or fragment has such a name. One byte lies in 16 bits, whose upper half holds anything.
#[derive(Clone, Copy, Debug)]
pub(super) struct Register(u32, pub(super) Size);

impl Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%x{}", self.0)
    }
}

/// The type of a register of this size.
pub(super) fn class(size: Size) -> &'static str {
    match size {
        Size::Flag => "pred",
        Size::One | Size::Two => "b16",
        Size::Four => "b32",
        Size::Eight => "b64",
    }
}

/// Appends a line to some [`Code`].
macro_rules! emit {
    ($code:expr, $($line:tt)*) => {
        $code.line(format_args!($($line)*))
    };
}
pub(super) use emit;

/// Appends an instruction whose first operand is a new register of this size, and gives that.
macro_rules! compute {
    ($code:expr, $size:expr, $opcode:expr, $($operands:tt)*) => {
        $code.instruction($size, $opcode, format_args!($($operands)*))
    };
}
pub(super) use compute;

#[derive(Default)]
pub(super) struct Code {
    pub(super) text: String,
    names: u32,
}

impl Code {
    pub(super) fn line(&mut self, line: impl Display) {
        writeln!(self.text, "{line}").expect("a string takes anything");
    }

    pub(super) fn register(&mut self, size: Size) -> Register {
        self.names += 1;
        let register = Register(self.names, size);
        emit!(self, ".reg .{} {register};", class(size));
        register
    }

    pub(super) fn instruction(
        &mut self,
        size: Size,
        opcode: impl Display,
        operands: impl Display,
    ) -> Register {
        let result = self.register(size);
        emit!(self, "{opcode} {result},{operands};");
        result
    }

    pub(super) fn literal(&mut self, size: Size, bits: u64) -> Register {
        compute!(self, size, format_args!("mov.{}", class(size)), "{bits}")
    }

    /// Pastes the body of an operation, in a block of its own. ptxas would inline no call.
    pub(super) fn paste(&mut self, operation: &Operation, operands: &[Register]) -> Register {
        static BODIES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
            FRAGMENTS.split("\n\n").filter_map(|fragment| fragment.split_once('\n')).collect()
        });
        let result = self.register(operation.result);
        let end = format!("$x{}_", result.0);
        let mut body =
            BODIES[operation.name].replace("$L", &end).replace("ret;", &format!("bra {end};"));
        for (index, operand) in operands.iter().enumerate() {
            body = body.replace(&format!("OPERAND{index}"), &operand.to_string());
        }
        let body = body.replace("RESULT", &result.to_string());
        emit!(self, "{{\n{body}");
        if body.contains(&format!("{end};")) {
            emit!(self, "{end}:");
        }
        emit!(self, "}}");
        result
    }

    /// The 32-bit words that hold these `items`, which have one size. Bits past the last are zero.
    pub(super) fn pack(&mut self, items: &[Register]) -> Vec<Register> {
        let size = items[0].1;
        let pair = |code: &mut Self, items: &[Register]| match items {
            [low, high] => compute!(code, Size::Four, "mov.b32", "{{{low},{high}}}"),
            _ => compute!(code, Size::Four, "cvt.u32.u16", "{}", items[0]),
        };
        match size {
            Size::Eight => items
                .iter()
                .flat_map(|item| {
                    let halves @ [low, high] = [(); 2].map(|()| self.register(Size::Four));
                    emit!(self, "mov.b64 {{{low},{high}}},{item};");
                    halves
                })
                .collect(),
            Size::Four => items.to_vec(),
            Size::Two => items.chunks(2).map(|items| pair(self, items)).collect(),
            Size::One | Size::Flag => items
                .chunks(4)
                .map(|items| {
                    match Vec::from_iter(items.chunks(2).map(|items| pair(self, items)))[..] {
                        [low, high] => {
                            compute!(self, Size::Four, "prmt.b32", "{low},{high},0x6420")
                        }
                        ref only => compute!(self, Size::Four, "prmt.b32", "{},0,0x4420", only[0]),
                    }
                })
                .collect(),
        }
    }

    /// Sets `items` of one or two bytes from the `words` that hold them, under a `guard`.
    pub(super) fn unpack(&mut self, guard: &str, words: &[Register], items: &[Register]) {
        for (index, item) in items.iter().enumerate() {
            let offset = index * item.1 as usize;
            let shifted =
                compute!(self, Size::Four, "shr.b32", "{},{}", words[offset / 4], offset % 4 * 8);
            emit!(self, "{guard}cvt.u16.u32 {item},{shifted};");
        }
    }
}
