//! A stream and what warpfold keeps for it.

use crate::backend::Stream;
use crate::call::Call;
use crate::device::{Device, Entered, Opened};
use crate::faults::Record;
use crate::fusion::Counting;
use crate::memory::Allocation;
use crate::one_call::Spare;
use crate::{Backend, Buffer, Error, Input, Output, Result, TempStorage};
use bytemuck::Pod;
use std::fmt;
use std::sync::Arc;

/// A stream, and the kernels and the pool of memory of its context. Clones are the same queue.
///
/// Work goes to the stream's own context, whichever is current, and the current one is left as it was. A
/// queue may be used from any thread.
///
/// Besides memory management it has the one-call form of every primitive, which allocates, waits for this stream
/// alone and returns the answer. None of these may be called while the stream captures a graph.
#[derive(Clone)]
pub struct Queue<B> {
    pub(crate) backend: B,
    pub(crate) device: Arc<dyn Device>,
    pub(crate) spare: Arc<Spare<B>>,
    /// Where the runs of its plans report bad data.
    pub(crate) faults: Arc<Record>,
}

impl<B: fmt::Debug> fmt::Debug for Queue<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("backend", &self.backend).finish_non_exhaustive()
    }
}

impl<B: Backend> Queue<B> {
    /// A queue on a stream of any [`backend`](crate::backend). It keeps the stream alive.
    pub fn new(stream: impl Stream<Backend = B>) -> Result<Self> {
        stream.__open().map(|Opened(backend, device)| Self {
            backend,
            device,
            spare: Arc::default(),
            faults: Arc::default(),
        })
    }

    /// Allocates temp storage for this queue's plans.
    pub fn temp_storage(&self, bytes: usize) -> Result<TempStorage<B>> {
        self.complete(TempStorage::new(&self.device, bytes)?)
    }

    /// Allocates `len` zeroed items.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<B, T>> {
        // SAFETY: these are the bytes of the new allocation.
        let zero =
            |device: &dyn Device, address| unsafe { device.fill(address, len * size_of::<T>(), 0) };
        self.complete(self.buffer(len, zero)?)
    }

    /// Copies `items` to a new buffer.
    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<B, T>> {
        // SAFETY: these are the bytes of the new allocation.
        let copy = |device: &dyn Device, address| unsafe {
            device.upload(address, bytemuck::cast_slice(items))
        };
        self.buffer(items.len(), copy)
    }

    /// Hands back to the driver the memory of dropped buffers, which the pool otherwise keeps for later ones, and what
    /// the one-call forms keep. It waits for all queued work.
    ///
    /// Call it when another process needs the memory. Within this one, an allocation that runs short gets it anyway.
    pub fn release_memory(&self) -> Result<()> {
        self.spare.clear();
        let device = Entered::new(&*self.device)?;
        device.check_may_wait()?;
        device.release_memory()
    }

    /// Copies `items` over `output`, which must be as long, after all queued work. It waits for that.
    pub fn upload_into<T: Pod>(&self, items: &[T], output: &mut impl Output<B, T>) -> Result<()> {
        let mut call = self.waiting_call()?;
        let output = call.output_of(items.len() as u64, "output", output)?;
        if size_of_val(items) == 0 {
            return Ok(());
        }
        // SAFETY: the output was checked, and is as long as the items.
        unsafe { call.device().upload(output.address(), bytemuck::cast_slice(items)) }
    }

    /// Waits for all queued work and copies `input` to the host. It reports what [`Self::synchronize`] would.
    pub fn download<T: Pod>(&self, input: &impl Input<B, T>) -> Result<Vec<T>> {
        let items = self.read(input)?;
        self.take_fault().map(|()| items)
    }

    /// [`Self::download`] for warpfold's own use, which leaves any bad data to be reported later.
    pub(crate) fn read<T: Pod>(&self, input: &(impl Input<B, T> + ?Sized)) -> Result<Vec<T>> {
        let mut call = self.waiting_call()?;
        let input = call.input("input", input)?;
        let len = call.resolve(input.source.len(), input.count)? as usize;
        let out_of_memory = |()| Error::OutOfMemory { bytes: len as u128 * size_of::<T>() as u128 };
        let mut items = bytemuck::allocation::try_zeroed_vec(len).map_err(out_of_memory)?;
        if size_of_val(&*items) == 0 {
            return call.device().synchronize().map(|()| items);
        }
        // SAFETY: the input was checked, and is at least as long as the items.
        unsafe {
            call.device().download(input.source.address(), bytemuck::cast_slice_mut(&mut items))?
        };
        Ok(items)
    }

    /// Waits for all queued work. A fault in it is reported here at the latest, and so is any [`Error::BadData`] that
    /// the runs of its plans have found.
    pub fn synchronize(&self) -> Result<()> {
        self.wait().and_then(|()| self.take_fault())
    }

    /// The wait alone.
    pub(crate) fn wait(&self) -> Result<()> {
        Entered::new(&*self.device)?.wait()
    }

    /// A new buffer, on which `fill` has enqueued its work.
    pub(crate) fn buffer<T: Pod>(
        &self,
        len: usize,
        fill: impl FnOnce(&dyn Device, u64) -> Result<()>,
    ) -> Result<Buffer<B, T>> {
        Ok(Buffer::new(
            Allocation::new(&self.device, len as u128 * size_of::<T>() as u128, fill)?,
            len,
        ))
    }

    /// Waits until new memory is ready for any stream.
    pub(crate) fn complete<M>(&self, memory: M) -> Result<M> {
        self.wait().map(|()| memory)
    }

    pub(crate) fn waiting_call(&self) -> Result<Call<'_, B>> {
        let call = Call::new(self)?;
        call.device().check_may_wait().map(|()| call)
    }

    /// What the plan of a one-call form must allow for. It refuses a capture before anything is loaded.
    pub(crate) fn capacity<T: Pod>(&self, input: &impl Input<B, T>) -> Result<usize> {
        self.waiting_call().map(|_| input.capacity())
    }

    /// How many items of `input` count, before any filter.
    pub(crate) fn len<T: Pod>(&self, input: &(impl Input<B, T> + ?Sized)) -> Result<u64> {
        self.rows(input, Counting::All)
    }

    /// The same after it.
    pub(crate) fn kept<T: Pod>(&self, input: &impl Input<B, T>) -> Result<u64> {
        self.rows(input, Counting::Kept)
    }

    fn rows<T: Pod>(&self, input: &(impl Input<B, T> + ?Sized), which: Counting) -> Result<u64> {
        if let Some(computed) = input.__computed() {
            return computed.expression.len(self, computed.count, which);
        }
        let mut call = self.waiting_call()?;
        let input = call.input("input", input)?;
        call.resolve(input.source.len(), input.count)
    }

    /// The same of two parallel inputs, where the lower count decides.
    pub(crate) fn common_len<T: Pod, U: Pod>(
        &self,
        first: &(impl Input<B, T> + ?Sized),
        second: &(impl Input<B, U> + ?Sized),
    ) -> Result<u64> {
        Ok(self.len(first)?.min(self.rows(second, Counting::Beside(first.capacity()))?))
    }
}
