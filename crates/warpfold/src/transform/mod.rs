//! Maps, differences, gather and scatter: their plans, and their one-call forms on [`Queue`].
//!
//! Indices are on the device, so they cannot be checked before a launch. One that is out of bounds gathers zeros or scatters nothing,
//! and gives [`Error::BadData`].

mod difference;
mod gather;
mod map;
mod scatter;

pub use difference::AdjacentDifference;
pub use gather::Gather;
pub use map::{Flag, Inputs, Map};
pub use scatter::{Scatter, ScatterReduce};
pub use warpfold_kernels::table::transform::Combiner;
pub use warpfold_kernels::transform::Zip;

use crate::call::Call;
use crate::device::{Code, Function};
use crate::fusion::{Kernels, Splice};
use crate::plan::Plan;
use crate::{Backend, Error, Index, Input, Queue, Result};
use std::marker::PhantomData;
use warpfold_kernels::launch::Kernel;
use warpfold_kernels::transform::{Indices, Rows};

/// Makes the plans in which each item is on its own: the evaluation of [expressions](crate::expr), maps, differences, gather and scatter.
#[derive(Debug)]
pub struct DeviceTransform<B>(PhantomData<B>);

/// A kernel that takes indices, the address of the record for bad ones, and one size that its plan was made for.
pub(crate) struct Indexed<K> {
    function: Function<K>,
    record: u64,
    size: usize,
}

impl<K> Clone for Indexed<K> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<K: Kernel> Kernels for Indexed<K> {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        self.function.each(splice)
    }
}

impl<B: Backend, K> Plan<B, Indexed<K>> {
    /// A plan that moves rows of so many items `T`.
    fn indexed<T>(
        queue: &Queue<B>,
        (max_items, width): (usize, usize),
        (size, temp_bytes): (usize, usize),
        code: Code<K>,
    ) -> Result<Self> {
        let bytes = size_of::<T>() as u128 * width as u128;
        if !(1..=Rows::MOST_BYTES.into()).contains(&bytes) {
            return Err(Error::invalid(
                "width",
                format_args!("{width} items of {} bytes", size_of::<T>()),
                "from 1 byte to 2 GiB",
            ));
        }
        Self::new::<T>(
            queue,
            max_items,
            |_, _| temp_bytes,
            |device| {
                Ok(Indexed {
                    function: device.function(code)?,
                    record: queue.faults.address(&**device)?,
                    size,
                })
            },
        )
    }

    /// Takes the indices of a run, whose number the plan limits.
    fn indices<'a, I: Index>(
        &self,
        call: &mut Call<'a, B>,
        indices: &'a impl Input<B, I>,
    ) -> Result<(Indices<I::__Unsigned>, u64)> {
        let indices = self.input(call, "indices", indices)?;
        let unsigned =
            warpfold_kernels::tile::Counted { source: indices.source.cast(), count: indices.count };
        // SAFETY: the record is that of the plan's queue, on which the call is made.
        let faults = unsafe { call.faults(self.kernels.record) };
        Ok((Indices::new(unsigned.hole(), I::__IS_SIGNED, faults), indices.source.len()))
    }
}
