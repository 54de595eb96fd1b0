//! What the tests are written with.

mod backends;
mod cuts;
mod data;
mod executor;
#[cfg(feature = "cust")]
mod graph;
mod item;
mod sweep;
mod trial;

pub use backends::{Tested, keep_busy};
pub use cuts::{Cut, with_bad_bounds};
pub use data::{Combine, Keep, Less, tile_items};
pub use executor::block_on;
#[cfg(feature = "cust")]
pub use graph::{capture, ok};
pub use item::{Item, Nearest, are_sums, same, same_value};
pub use sweep::*;
pub use trial::{Case, Check, Guarded, Trial, property};

/// Often enough to have a short input span many blocks.
pub const REPEATS: usize = 5000;

/// Makes a test on each back end of functions that are generic over one.
#[macro_export]
macro_rules! on_every_backend {
    ($($test:ident),* $(,)?) => {
        #[cfg(feature = "emulator")]
        mod emulator {
            $(#[test]
            fn $test() {
                super::$test::<warpfold::Emulator>();
            })*
        }
        $crate::on_every_backend!(@gpu cust, "cust", Cust, $($test)*);
        $crate::on_every_backend!(@gpu cudarc, "cudarc", Cudarc, $($test)*);
    };
    (@gpu $module:ident, $feature:literal, $backend:ident, $($test:ident)*) => {
        mod $module {
            $(#[test]
            #[ignore = "needs a GPU"]
            fn $test() {
                #[cfg(feature = $feature)]
                super::$test::<warpfold::backend::$backend>();
                #[cfg(not(feature = $feature))]
                panic!("the suite was built without its `{}` feature", $feature);
            })*
        }
    };
}

/// `check::<B, T>` for each listed type, or for every built-in one, with its name.
#[macro_export]
macro_rules! checks {
    ($check:ident) => {
        $crate::checks!($check: u8, i8, u16, i16, u32, i32, u64, i64, half::f16, half::bf16, f32, f64)
    };
    ($check:ident: $($ty:ty),*) => {
        Vec::from([$((stringify!($check<$ty>), $check::<B, $ty> as fn(&mut $crate::Trial<B>))),*])
    };
    ($check:ident: $($first:ty),*; by $second:tt) => {
        [$($crate::checks!(@row $check, $first, $second)),*].concat()
    };
    (@row $check:ident, $first:ty, ($($second:ty),*)) => {
        Vec::from([$((stringify!($check<$first, $second>), $check::<B, $first, $second> as fn(&mut $crate::Trial<B>))),*])
    };
}

/// Declares the module's properties: a test of each on every back end, and `all` of them for the sweep.
#[macro_export]
macro_rules! properties {
    ($($name:ident, $cases:literal cases: $checks:expr;)*) => {
        $(fn $name<B: $crate::Tested>() {
            $crate::property::<B>($cases, &$checks);
        })*

        pub fn all<B: $crate::Tested>() -> Vec<$crate::Check<B>> {
            std::iter::empty()$(.chain($checks))*.collect()
        }

        $crate::on_every_backend!($($name),*);
    };
}
