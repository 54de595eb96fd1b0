//! The types of indices on the device.

use crate::call::Named;
use crate::{Error, Number, Result};
use std::fmt::Debug;

/// A type for indices: `u32`, `i32`, `u64` or `i64`. This trait is sealed.
pub trait Index: Number + sealed::Greatest {}

mod sealed {
    pub trait Greatest {
        const __MAX: u64;
        const __IS_SIGNED: bool;
        /// The unsigned type of its size.
        type __Unsigned: crate::Number + Into<u64> + Eq;
    }
}

macro_rules! indices {
    ($($ty:ty: $unsigned:ty),*) => {$(
        impl Index for $ty {}
        impl sealed::Greatest for $ty {
            const __MAX: u64 = <$ty>::MAX as u64;
            const __IS_SIGNED: bool = <$ty>::MIN != 0;
            type __Unsigned = $unsigned;
        }
    )*};
}
indices!(u32: u32, i32: u32, u64: u64, i64: u64);

/// Refuses a plan unless an `I` holds its `max_items`. No index is then all ones, which means "no index".
pub(crate) fn check_fits<I: Index>(max_items: usize) -> Result<()> {
    check_holds::<I>(("max_items", max_items), max_items as u64)
}

/// Refuses an argument, which has this size, if indices up to `greatest` would not fit in an `I`.
pub(crate) fn check_holds<I: Index>(
    (argument, size): Named<impl Debug>,
    greatest: u64,
) -> Result<()> {
    if greatest <= I::__MAX {
        return Ok(());
    }
    let needed =
        format!("few enough for indices of type {}; use 64 bits", std::any::type_name::<I>());
    Err(Error::invalid(argument, size, needed))
}
