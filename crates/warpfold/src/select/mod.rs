//! Select and partition: their plans, and their one-call forms on [`Queue`].
//!
//! Kept items stay in input order, and their number is written on the device. If the output of a select is
//! too short it is filled, nothing is written past it, and the count is still the full number.

mod flagged;
pub(crate) mod launch;
mod partition;
mod predicate;
mod unique;

pub use flagged::{SelectFlagged, SelectFlaggedIf};
pub use partition::{DevicePartition, PartitionFlagged, PartitionIf};
pub use predicate::{SelectIf, SelectIndices};
pub use unique::{SelectUnique, SelectUniqueByKey};

use crate::{Backend, Buffer, Queue, Result, TempStorage};
use bytemuck::Pod;
use std::marker::PhantomData;

/// Makes the plans that keep some items of an input, in order.
#[derive(Debug)]
pub struct DeviceSelect<B>(PhantomData<B>);

impl<B: Backend> Queue<B> {
    /// Has `run` select into a new buffer of `len` items, and cuts that down to the count.
    pub(crate) fn selection<T: Pod>(
        &self,
        len: usize,
        temp_bytes: usize,
        run: impl FnOnce(&mut TempStorage<B>, &mut Buffer<B, T>, &mut Buffer<B, u64>) -> Result<()>,
    ) -> Result<Buffer<B, T>> {
        let mut output = self.alloc(len)?;
        let count = self.scalar_of(temp_bytes, |temp, count| run(temp, &mut output, count))?;
        Ok(output.truncated(count))
    }
}
