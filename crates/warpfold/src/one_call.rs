//! What the one-call forms share. Once warm, one adds to its plan's run only a trip to the pool for each result.

use crate::call::{Call, Named};
use crate::device::{Device, lock};
use crate::faults::Record;
use crate::{Backend, Buffer, Input, Queue, Result, TempStorage, ViewMut};
use bytemuck::Pod;
use std::sync::{Arc, Mutex};
use warpfold_kernels::ops::MAX_ITEM_BYTES;

/// Larger temp storage goes back to the pool. Filling it again is nothing beside the work that needs it.
const MOST_KEPT_BYTES: usize = 16 << 20;

/// A smaller result stays where it is, however little of its memory it fills: moving it would double the call's time.
const FEWEST_MOVED_BYTES: usize = 64 << 10;

const ARENA_BYTES: usize = 64 << 10;

/// What a queue keeps from one call to the next. A call takes what it needs out, so that calls on several threads do
/// not wait for each other.
pub(crate) struct Spare<B> {
    /// Without its back end, or sharing a queue would need that to be `Send`.
    temp: Mutex<Option<TempStorage<()>>>,
    arena: Mutex<Option<Buffer<B, u8>>>,
    pub(crate) records: Mutex<Vec<Arc<Record>>>,
}

impl<B> Default for Spare<B> {
    fn default() -> Self {
        Self { temp: Mutex::default(), arena: Mutex::default(), records: Mutex::default() }
    }
}

impl<B> Spare<B> {
    pub(crate) fn clear(&self) {
        (*lock(&self.temp), *lock(&self.arena)) = (None, None);
    }
}

impl<B: Backend> Queue<B> {
    /// Memory for a result. It holds anything, so whatever the run does not write must be cut off.
    pub(crate) fn unwritten<T: Pod>(&self, len: usize) -> Result<Buffer<B, T>> {
        self.buffer(len, |_, _| Ok(()))
    }

    /// Enqueues a fill of a `result` with one `byte`, for the places that a run leaves alone.
    pub(crate) fn prefill<T: Pod>(&self, result: &mut Buffer<B, T>, byte: u8) -> Result<()> {
        let mut call = Call::new(self)?;
        let result = call.output("output", result)?.cast::<u8>();
        if result.len() == 0 {
            Ok(())
        } else {
            // SAFETY: the result was checked.
            unsafe { call.device().fill(result.address(), result.len() as usize, byte) }
        }
    }

    /// The same with a copy of an `input`.
    pub(crate) fn precopy<T: Pod>(
        &self,
        result: &mut Buffer<B, T>,
        (argument, input): Named<&impl Input<B, T>>,
    ) -> Result<()> {
        if let Some(computed) = input.__computed() {
            return computed.expression.write(self, computed.count, &mut result.view_mut().cast()?);
        }
        let mut call = Call::new(self)?;
        let (input, result) = (call.input(argument, input)?.source, call.output("output", result)?);
        // SAFETY: both are from this call.
        unsafe { call.copy(input, result) }
    }

    /// The first `len` items of a complete result, moved to memory of their own size if they fill under a quarter.
    pub(crate) fn fitted<T: Pod>(&self, result: Buffer<B, T>, len: u64) -> Result<Buffer<B, T>> {
        let len = result.len().min(len as usize);
        if 4 * len >= result.len() || result.len() * size_of::<T>() < FEWEST_MOVED_BYTES {
            return Ok(result.truncated(len));
        }
        let from = result.view().address();
        // SAFETY: both allocations are this queue's, and have these bytes.
        let copy =
            |device: &dyn Device, into| unsafe { device.copy(into, from, len * size_of::<T>()) };
        match self.buffer(len, copy) {
            Ok(moved) => self.complete(moved),
            // With no room to move it, it is still the answer.
            Err(_) => self.complete(result.truncated(len)),
        }
    }

    /// Has `run` write the first `len` of `capacity` new items.
    pub(crate) fn result_of<T: Pod>(
        &self,
        (capacity, len): (usize, u64),
        temp_bytes: usize,
        run: impl FnOnce(&mut TempStorage<B>, &mut Buffer<B, T>) -> Result<()>,
    ) -> Result<Buffer<B, T>> {
        let mut output = self.unwritten(capacity)?;
        self.with_temp(temp_bytes, |temp| run(temp, &mut output))?;
        self.fitted(self.complete(output)?, len)
    }

    /// The same for keys and values.
    pub(crate) fn results_of<K: Pod, V: Pod>(
        &self,
        (capacity, len): (usize, u64),
        temp_bytes: usize,
        run: impl FnOnce(&mut TempStorage<B>, &mut Buffer<B, K>, &mut Buffer<B, V>) -> Result<()>,
    ) -> Result<(Buffer<B, K>, Buffer<B, V>)> {
        let mut values = self.unwritten(capacity)?;
        let keys =
            self.result_of((capacity, len), temp_bytes, |temp, keys| run(temp, keys, &mut values))?;
        Ok((keys, self.fitted(values, len)?))
    }

    /// Has `run` count its results with no room for them, and then write them.
    pub(crate) fn expansion<T: Pod>(
        &self,
        temp_bytes: usize,
        mut run: impl FnMut(
            &mut TempStorage<B>,
            &mut Buffer<B, T>,
            &mut ViewMut<'_, B, u64>,
        ) -> Result<()>,
    ) -> Result<Buffer<B, T>> {
        let mut nothing = self.unwritten(0)?;
        let len = self.scalar_of(temp_bytes, |temp, count| run(temp, &mut nothing, count))?;
        // Bad data may have made the count anything.
        self.take_fault()?;
        let mut output = self.unwritten(len as usize)?;
        self.scalar_of(temp_bytes, |temp, count| run(temp, &mut output, count)).map(|_| output)
    }

    /// Has `run` enqueue a plan that needs `bytes` of temp storage.
    pub(crate) fn with_temp(
        &self,
        bytes: usize,
        run: impl FnOnce(&mut TempStorage<B>) -> Result<()>,
    ) -> Result<()> {
        let kept = lock(&self.spare.temp)
            .take()
            .map(TempStorage::relabelled::<B>)
            .filter(|temp| temp.bytes() >= bytes);
        let size = if bytes <= MOST_KEPT_BYTES { bytes.next_power_of_two() } else { bytes };
        let mut temp = kept.map_or_else(|| TempStorage::new(&self.device, size), Ok)?;
        run(&mut temp)?;
        if temp.bytes() <= MOST_KEPT_BYTES {
            *lock(&self.spare.temp) = Some(temp.relabelled());
        }
        Ok(())
    }

    /// The same, and waits for it.
    pub(crate) fn finish(
        &self,
        bytes: usize,
        run: impl FnOnce(&mut TempStorage<B>) -> Result<()>,
    ) -> Result<()> {
        self.with_temp(bytes, run).and_then(|()| self.wait())
    }

    /// [`Self::with_temp`] for a plan that writes a scalar, which it waits for.
    pub(crate) fn scalar_of<T: Pod>(
        &self,
        temp_bytes: usize,
        run: impl FnOnce(&mut TempStorage<B>, &mut ViewMut<'_, B, T>) -> Result<()>,
    ) -> Result<T> {
        self.pair_of::<T, u8>(temp_bytes, |temp, scalar, _| run(temp, scalar)).map(|pair| pair.0)
    }

    /// The same for two scalars, which come back in one copy.
    pub(crate) fn pair_of<T: Pod, U: Pod>(
        &self,
        temp_bytes: usize,
        run: impl FnOnce(
            &mut TempStorage<B>,
            &mut ViewMut<'_, B, T>,
            &mut ViewMut<'_, B, U>,
        ) -> Result<()>,
    ) -> Result<(T, U)> {
        self.with_arena(2 * MAX_ITEM_BYTES, |whole| {
            let mut arena = whole.view_mut();
            let (mut first, mut second) = (arena.take(1)?, arena.take(1)?);
            self.with_temp(temp_bytes, |temp| run(temp, &mut first, &mut second))?;

            let offset = (second.address() - first.address()) as usize;
            let bytes = self.read(&whole.view().slice(..offset + size_of::<U>())?)?;
            let (first, second) = (&bytes[..size_of::<T>()], &bytes[offset..]);
            Ok((bytemuck::pod_read_unaligned(first), bytemuck::pod_read_unaligned(second)))
        })
    }

    /// Lends `work` at least `bytes` that hold anything, for results on their way to the host.
    pub(crate) fn with_arena<R>(
        &self,
        bytes: usize,
        work: impl FnOnce(&mut Buffer<B, u8>) -> Result<R>,
    ) -> Result<R> {
        if bytes > ARENA_BYTES {
            return work(&mut self.unwritten(bytes)?);
        }
        let kept = lock(&self.spare.arena).take();
        let mut arena = kept.map_or_else(|| self.alloc(ARENA_BYTES), Ok)?;
        let result = work(&mut arena);
        *lock(&self.spare.arena) = Some(arena);
        result
    }
}
