//! Select and partition: their plans, and their one-call forms on [`Queue`].
//!
//! Kept items stay in input order, and their number is written on the device. If the output of a select is
//! too short it is filled, nothing is written past it, and the count is still the full number.

mod flagged;
mod indices;
pub(crate) mod launch;
mod moving;
mod partition;
mod predicate;
mod three_way;
mod unique;

pub use flagged::{SelectFlagged, SelectFlaggedIf};
pub use indices::{SelectIndices, SelectIndicesAs};
pub use partition::{DevicePartition, PartitionFlagged, PartitionFlaggedIf, PartitionIf};
pub use predicate::SelectIf;
pub use three_way::PartitionThreeWay;
pub use unique::{SelectUnique, SelectUniqueByKey};

use crate::{Backend, Buffer, Queue, Result, TempStorage, ViewMut};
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
        run: impl FnOnce(&mut TempStorage<B>, &mut Buffer<B, T>, &mut ViewMut<'_, B, u64>) -> Result<()>,
    ) -> Result<Buffer<B, T>> {
        let (output, count) = self.output_and_count(len, temp_bytes, run)?;
        self.fitted(output, count)
    }

    /// [`Self::selection`] of keys, each with a value in a second buffer.
    pub(crate) fn selection_by_key<K: Pod, V: Pod>(
        &self,
        len: usize,
        temp_bytes: usize,
        run: impl FnOnce(
            &mut TempStorage<B>,
            &mut Buffer<B, K>,
            &mut Buffer<B, V>,
            &mut ViewMut<'_, B, u64>,
        ) -> Result<()>,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)> {
        let mut values = self.unwritten(len)?;
        let (keys, count) = self.output_and_count(len, temp_bytes, |temp, keys, count| {
            run(temp, keys, &mut values, count)
        })?;
        Ok((self.fitted(keys, count)?, self.fitted(values, count)?))
    }

    /// Has `run` write a new buffer of `len` items and a count.
    fn output_and_count<T: Pod>(
        &self,
        len: usize,
        temp_bytes: usize,
        run: impl FnOnce(&mut TempStorage<B>, &mut Buffer<B, T>, &mut ViewMut<'_, B, u64>) -> Result<()>,
    ) -> Result<(Buffer<B, T>, u64)> {
        let mut output = self.unwritten(len)?;
        let count = self.scalar_of(temp_bytes, |temp, count| run(temp, &mut output, count))?;
        Ok((output, count))
    }
}
