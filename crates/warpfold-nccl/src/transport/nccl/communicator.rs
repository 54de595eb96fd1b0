//! Collectives on any communicator, with a limit on every wait.

use super::library::{Handle, Library, U8};
use crate::wait::poll;
use crate::{Error, Result};
use std::time::Duration;
use warpfold::{Backend, Queue, ViewMut};

/// Gives `work` the queue's stream, with its context current: NCCL takes a rank's device from that.
pub(crate) fn on_stream<B: Backend, R>(
    queue: &Queue<B>,
    rank: usize,
    work: impl FnOnce(Handle) -> Result<R>,
) -> Result<R> {
    // NCCL launches from threads of its own, through CUDA's runtime.
    let refused = || {
        let needed = "on a plain stream of a primary context; `Group::on_threads` takes any";
        Error::invalid(
            "queue",
            format_args!("on the emulator, the per-thread stream or another context"),
            needed,
        )
    };
    queue.__on_stream(|stream| work(stream.ok_or_else(refused)?)).map_err(Error::on(rank))?
}

/// A live communicator, which only one thread uses at a time.
#[derive(Clone, Copy)]
pub(crate) struct Communicator {
    pub(super) library: Library,
    pub(super) handle: Handle,
    pub(crate) rank: usize,
    pub(crate) ranks: usize,
}

impl Communicator {
    /// # Safety
    ///
    /// `handle` must be a live communicator, which nothing else uses for as long as the value.
    pub(crate) unsafe fn borrow(library: Library, handle: Handle) -> Result<Self> {
        let (mut rank, mut ranks) = (0, 0);
        // SAFETY: the caller's promise, and the pointers are to locals.
        unsafe {
            library.ncclCommUserRank(handle, &mut rank)?;
            library.ncclCommCount(handle, &mut ranks)?;
        }
        Ok(Self { library, handle, rank: rank as usize, ranks: ranks as usize })
    }

    /// Whether its last call has finished on the host. An error that NCCL has met since then is returned here.
    pub(super) fn is_idle(&self) -> Result<bool> {
        let mut state = 0;
        // SAFETY: it is live, and the pointer is to a local.
        unsafe { self.library.ncclCommGetAsyncError(self.handle, &mut state)? };
        self.library.is_done("NCCL", state)
    }

    /// Has `enqueue` make calls on the queue's stream, as one group, and waits for them.
    pub(super) fn run<B: Backend>(
        &self,
        queue: &Queue<B>,
        timeout: Duration,
        enqueue: impl FnOnce(Handle) -> Result<()>,
    ) -> Result<()> {
        on_stream(queue, self.rank, |stream| {
            // SAFETY: a group belongs to this thread, and is ended whatever happens in it.
            unsafe {
                self.library.ncclGroupStart()?;
                enqueue(stream).and(self.library.ncclGroupEnd())?;
            }
            // Until it is idle, the kernels may not be in the stream yet.
            let (here, mut end) = (Error::on(self.rank), None);
            poll(timeout, || match (self.is_idle()?, &end) {
                (false, _) => Ok(false),
                (true, None) => end.insert(queue.record().map_err(here)?).is_done().map_err(here),
                (true, Some(end)) => end.is_done().map_err(here),
            })
        })
    }

    /// Gives every rank the `bytes` of rank 0.
    ///
    /// # Safety
    ///
    /// After an error they must never be freed.
    pub(crate) unsafe fn broadcast<B: Backend>(
        &self,
        queue: &Queue<B>,
        bytes: ViewMut<'_, B, u8>,
        timeout: Duration,
    ) -> Result<()> {
        let address = bytes.address();
        // SAFETY: they are borrowed until the wait is over, or else the caller's promise holds.
        self.run(queue, timeout, |stream| unsafe {
            self.library.ncclBroadcast(address, address, bytes.len(), U8, 0, self.handle, stream)
        })
    }
}
