//! The types that expressions work on.

use crate::number::{Bits, Encoding, Number, Word};

/// The type of an operation's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// What a value takes: a predicate, or so many bytes. That is all that moving it needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Size {
    Flag = 0,
    One = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
}

impl Type {
    /// That of its values.
    pub const fn size(self) -> Size {
        match self {
            Self::Bool => Size::Flag,
            Self::U8 | Self::I8 => Size::One,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => Size::Two,
            Self::U32 | Self::I32 | Self::F32 => Size::Four,
            Self::U64 | Self::I64 | Self::F64 => Size::Eight,
        }
    }
}

impl Size {
    /// The type that stands for all of this size.
    pub const fn unsigned(self) -> Type {
        match self {
            Self::Flag => Type::Bool,
            Self::One => Type::U8,
            Self::Two => Type::U16,
            Self::Four => Type::U32,
            Self::Eight => Type::U64,
        }
    }
}

/// The type of an expression: a [`Number`] or `bool`. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "an expression is a built-in number or a `bool`, not `{Self}`"
)]
pub trait Value: sealed::InRegister {
    /// What it is in memory and to a primitive: the number itself, or a `u8` of 0 or 1.
    type Item: Number;
}

impl<T: Number> Value for T {
    type Item = T;
}

impl Value for bool {
    type Item = u8;
}

pub(super) mod sealed {
    /// A value as the low bits of a word whose other bits are zero.
    pub trait InRegister: Copy + 'static {
        const __TYPE: super::Type;
        fn __to_register(self) -> u64;
        fn __from_register(bits: u64) -> Self;
    }
}

impl<T: Number> sealed::InRegister for T {
    const __TYPE: Type = {
        let place = size_of::<T>().ilog2() as usize;
        match T::ENCODING {
            Encoding::Unsigned => [Type::U8, Type::U16, Type::U32, Type::U64][place],
            Encoding::Signed => [Type::I8, Type::I16, Type::I32, Type::I64][place],
            Encoding::F16 => Type::F16,
            Encoding::Bf16 => Type::Bf16,
            Encoding::F32 => Type::F32,
            Encoding::F64 => Type::F64,
        }
    };

    fn __to_register(self) -> u64 {
        self.to_word().into() & u64::MAX >> (64 - 8 * size_of::<T>())
    }

    fn __from_register(bits: u64) -> Self {
        T::from_word(Word::truncate(bits))
    }
}

impl sealed::InRegister for bool {
    const __TYPE: Type = Type::Bool;

    fn __to_register(self) -> u64 {
        self.into()
    }

    fn __from_register(bits: u64) -> Self {
        bits != 0
    }
}
