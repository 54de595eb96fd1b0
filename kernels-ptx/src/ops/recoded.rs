//! Operators that are cheaper on other bits than those of their values. A scan combines each item twice, so it pays
//! to convert once on the way in and once on the way out.

use super::Reducer;
use super::reducers::Addition;
use bytemuck::{Pod, Zeroable};

/// A one-to-one code for the operands of `R`. Users cannot name it, so their operators cannot claim one.
pub struct Recoding<R, T> {
    pub(super) encode: fn(&R, T) -> T,
    pub(super) decode: fn(&R, T) -> T,
    pub(super) combine: fn(T, T) -> T,
    /// The code that leaves any other as it is.
    pub(super) neutral: T,
}

/// `R` on codes, or on its values if it has none.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Recoded<R>(pub(crate) R);

// SAFETY: a transparent wrapper of plain data.
unsafe impl<R: Pod> Zeroable for Recoded<R> {}
// SAFETY: a transparent wrapper of plain data.
unsafe impl<R: Pod> Pod for Recoded<R> {}

impl<R> Recoded<R> {
    /// An operand that can stand in for a missing one, if any is known.
    pub(crate) const fn neutral<T: Pod>() -> Option<T>
    where
        R: Reducer<T>,
    {
        match (R::__ADDITION, R::__RECODING) {
            (Some(addition), _) => Some(addition.zero),
            (_, Some(recoding)) => Some(recoding.neutral),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn encode<T: Pod>(&self, value: T) -> T
    where
        R: Reducer<T>,
    {
        R::__RECODING.map_or(value, |recoding| (recoding.encode)(&self.0, value))
    }

    #[inline(always)]
    pub(crate) fn decode<T: Pod>(&self, code: T) -> T
    where
        R: Reducer<T>,
    {
        R::__RECODING.map_or(code, |recoding| (recoding.decode)(&self.0, code))
    }
}

impl<T, R: Reducer<T>> Reducer<T> for Recoded<R> {
    const __ADDITION: Option<Addition<T>> = R::__ADDITION;

    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        match R::__RECODING {
            Some(recoding) => (recoding.combine)(left, right),
            None => self.0.combine(left, right),
        }
    }
}
