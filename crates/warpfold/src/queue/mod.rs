//! A stream and what warpfold keeps for it.

mod companion;
mod index;

use crate::backend::Stream;
use crate::call::{Call, Named};
use crate::device::{Device, Entered, Opened};
use crate::faults::Record;
use crate::fusion::Counting;
use crate::memory::{Allocation, host_items};
use crate::one_call::Spare;
use crate::{Backend, Buffer, Error, Input, Output, Result, TempStorage};
use bytemuck::Pod;
use std::fmt;
use std::sync::Arc;

/// A stream to work on, with the one-call form of every primitive.
///
/// ```
/// use warpfold::expr::col;
/// use warpfold::{Direction, Emulator, Queue};
///
/// let queue = Queue::new(Emulator::new())?; // or a stream of cust or cudarc
/// let (shops, prices) = (queue.upload(&[7, 3, 7, 3])?, queue.upload(&[2.5, 4.0, 1.0, 8.0])?);
///
/// // Arrays stay on the device, and scalars come to the host.
/// let (shops, prices) = queue.sort_pairs(&shops, &prices, Direction::Ascending)?;
/// let (shops, totals) = queue.sum_by_key::<_, _, f64>(&shops, &prices)?;
/// assert_eq!(queue.download(&shops)?, [3, 7]);
/// assert_eq!(queue.max(&(col(&totals) / 2.0))?, Some(6.0));
/// # Ok::<(), warpfold::Error>(())
/// ```
///
/// A one-call form allocates, waits for this stream alone and returns the answer, so it may not be called while the stream
/// captures a graph. Each family links to its plans, which neither allocate nor wait.
///
#[doc = index::methods_by_family!()]
///
/// On each back end, `stream` returns what the queue was made from. On cudarc, `into_cudarc` hands a buffer over.
///
/// # Streams and threads
///
/// Clones are the same queue, and may be used from any thread. Work goes to the stream's own context, whichever is current, and the
/// current one is left as it was.
///
/// All queues of a context share its loaded kernels and its pool of memory. So for another stream, make another queue: that loads
/// nothing again. An [`Event`](crate::backend::Event) orders the two.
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

    /// Allocates `len` items that hold anything, for an output that will be overwritten. On the emulator they are never zero.
    pub fn alloc_unzeroed<T: Pod>(&self, len: usize) -> Result<Buffer<B, T>> {
        let mut buffer = self.unwritten(len)?;
        if B::__EMULATED {
            self.prefill(&mut buffer, 0xa5)?;
        }
        self.complete(buffer)
    }

    /// Copies `input` to a new buffer.
    pub fn copy<T: Pod>(&self, input: &impl Input<B, T>) -> Result<Buffer<B, T>> {
        self.reporting(|queue| {
            let (mut copy, len) =
                (queue.unwritten(queue.capacity(input)?)?, queue.kept(("input", input))?);
            queue.precopy(&mut copy, ("input", input))?;
            queue.fitted(queue.complete(copy)?, len)
        })
    }

    /// Enqueues a copy of `input` over `output`, which must be as long. Like a plan's `run`, it does not wait, and can be captured.
    ///
    /// The host must know the length, so the input cannot be [`Counted`](crate::Counted).
    pub fn copy_into<T: Pod>(
        &self,
        input: &impl Input<B, T>,
        output: &mut impl Output<B, T>,
    ) -> Result<()> {
        let mut call = Call::new(self)?;
        let input = call.input("input", input)?;
        if input.count.len() != 0 {
            return Err(Error::unsupported(
                "`input` has its count on the device, which `copy_into` cannot wait for; copy all its items, or use `copy`",
            ));
        }
        let output = call.output_of(input.source.len(), "output", output)?;
        // SAFETY: both are from this call.
        unsafe { call.copy(input.source, output) }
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
    /// the one-call forms keep. It waits for all queued work. The host memory of finished
    /// [downloads](Self::start_download) goes too, and if there is any, the wait is for every stream of the context.
    ///
    /// Call it when another process needs the memory. Within this one, an allocation that runs short gets it anyway.
    pub fn release_memory(&self) -> Result<()> {
        self.spare.clear();
        let device = Entered::new(&*self.device)?;
        device.check_may_wait()?;
        device.release_memory().and_then(|()| device.release_staging())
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
        let mut items = host_items(len)?;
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
    pub(crate) fn len<T: Pod>(&self, input: Named<&(impl Input<B, T> + ?Sized)>) -> Result<u64> {
        self.rows(input, Counting::All)
    }

    /// The same after it.
    pub(crate) fn kept<T: Pod>(&self, input: Named<&impl Input<B, T>>) -> Result<u64> {
        self.rows(input, Counting::Kept)
    }

    fn rows<T: Pod>(
        &self,
        (argument, input): Named<&(impl Input<B, T> + ?Sized)>,
        which: Counting,
    ) -> Result<u64> {
        if let Some(computed) = input.__computed() {
            return computed.expression.len(self, (argument, computed.count), which);
        }
        let mut call = self.waiting_call()?;
        let input = call.input(argument, input)?;
        call.resolve(input.source.len(), input.count)
    }

    /// The same of two parallel inputs, where the lower count decides.
    pub(crate) fn common_len<T: Pod, U: Pod>(
        &self,
        first: Named<&(impl Input<B, T> + ?Sized)>,
        second: Named<&(impl Input<B, U> + ?Sized)>,
    ) -> Result<u64> {
        Ok(self.len(first)?.min(self.rows(second, Counting::Beside(first.1.capacity()))?))
    }
}
