//! Radix sort: its plans, and its one-call forms on [`Queue`](crate::Queue).
//!
//! Every sort is stable, a descending one too. The zeros are equal. All NaNs are equal, and come last unless the
//! [`SortOrder`](crate::SortOrder) says otherwise. Keys come out with their bits unchanged.
//!
//! A run decides on the device which digits it needs, so it never waits, and a captured graph suits any data.
//!
//! # Temp storage
//!
//! | plan | for each item | and at most |
//! |---|---|---|
//! | keys; pairs whose values are numbers | a key and a value | 10% of that, and 1 MiB |
//! | argsort | two keys and an index | the same |
//! | other pairs | a key, two indices and a value | the same |
//! | by a user's key | two indices; two words, of 4 bytes for a key of up to 32 bits and else of 8; to sort, the item | the same |
//!
//! Indices that the caller does not see have 4 bytes up to 2^32 items. A short input needs almost none.

mod by_key;
mod launch;
mod numbers;
mod tally;

pub use by_key::{ArgsortByKey, SortByKey};
pub(crate) use launch::Sorter;
pub use numbers::{Argsort, SortKeys, SortPairs};

use crate::{Error, Result};
use std::marker::PhantomData;
use std::ops::Range;

/// Makes the plans that sort by the bits of keys.
#[derive(Debug)]
pub struct DeviceRadixSort<B>(PhantomData<B>);

/// Checks a range of the bits of a key.
fn checked_bits(bits: Range<u32>, key_bits: u32) -> Result<(u32, u32)> {
    if bits.start <= bits.end && bits.end <= key_bits {
        return Ok((bits.start, bits.end));
    }
    Err(Error::invalid("bits", bits, format!("a rising range within the key's 0..{key_bits}")))
}

/// Gives a plan its `with_bits` method.
macro_rules! with_bits {
    ($key_bits:expr) => {
        /// The same plan, but comparing only these bits of each key, counted from the lowest. As in CUB, they are bits of the
        /// unsigned integer that sorts as the key does. A sort finds the bits that vary by itself, so this is not needed for
        /// speed.
        pub fn with_bits(self, bits: std::ops::Range<u32>) -> Result<Self> {
            let mut plan = self.plan().clone();
            plan.kernels.bits = super::checked_bits(bits, $key_bits)?;
            Ok(Self::new(plan))
        }
    };
}
use with_bits;
