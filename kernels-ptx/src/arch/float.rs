//! The float instructions that `core` has no method for. Each is exact or correctly rounded, so both sides agree.

macro_rules! instructions {
    ($($name:ident($($operand:ident),*) = $method:ident or $instruction:tt;)*) => {
        /// Users' generic code has these in scope, so they have names that no user will pick.
        pub trait Instructions: Copy {
            $(fn $name(self $(, $operand: Self)*) -> Self;)*
        }

        instructions!(@for f32 reg32 $($name($($operand),*) $method $instruction)*);
        instructions!(@for f64 reg64 $($name($($operand),*) $method $instruction)*);
    };
    (@for $float:ident $class:ident $($name:ident($($operand:ident),*) $method:ident $instruction:tt)*) => {
        impl Instructions for $float {$(
            #[cfg(not(target_arch = "nvptx64"))]
            #[inline]
            fn $name(self $(, $operand: Self)*) -> Self {
                self.$method($($operand),*)
            }

            #[cfg(target_arch = "nvptx64")]
            #[inline]
            fn $name(self $(, $operand: Self)*) -> Self {
                let result;
                // SAFETY: the instruction touches only its operands. The comment tells it from a part of `%`.
                unsafe {
                    core::arch::asm!(
                        concat!(instructions!(@typed $instruction $float), " {}, {}", $(", {", stringify!($operand), "}",)* "; // exact"),
                        out($class) result, in($class) self, $($operand = in($class) $operand,)*
                        options(pure, nomem, nostack),
                    )
                };
                result
            }
        )*}
    };
    (@typed [cvt $rounding:literal] $float:ident) => {
        concat!("cvt.", $rounding, ".", stringify!($float), ".", stringify!($float))
    };
    (@typed $instruction:literal $float:ident) => {
        concat!($instruction, ".", stringify!($float))
    };
}

instructions! {
    __sqrt() = sqrt or "sqrt.rn";
    __mul_add(factor, addend) = mul_add or "fma.rn";
    __floor() = floor or [cvt "rmi"];
    __ceil() = ceil or [cvt "rpi"];
    __trunc() = trunc or [cvt "rzi"];
    __round_ties_even() = round_ties_even or [cvt "rni"];
}
