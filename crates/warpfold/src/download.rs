//! A copy to the host that the host need not wait for.

use crate::device::{Device, lock};
use crate::event::Event;
use crate::faults::Record;
use crate::memory::{describe, host_items};
use crate::{Backend, Error, Input, Queue, Result};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::{fmt, ptr, slice, thread};

/// The staging begins with the input's count.
const COUNT_BYTES: usize = size_of::<u64>();

/// Items on their way to the host, from [`Queue::start_download`]. Poll it with [`Self::is_done`], [`wait`](Self::wait) for it, or
/// `.await` it under any executor.
///
/// ```
/// # use warpfold::*;
/// # let queue = Queue::new(Emulator::new())?;
/// let mut frame = queue.upload(&[1, 2, 3])?;
/// let download = queue.start_download(&frame)?;
/// queue.fill(&mut frame, 0)?; // later work does not change it
/// assert_eq!(download.wait()?, [1, 2, 3]);
/// # Ok::<(), Error>(())
/// ```
///
/// One that is awaited before it is done has a thread, which sleeps until then. Dropping one that is not done waits for it.
#[must_use = "the items are lost unless it is waited for"]
pub struct Download<B, T> {
    transfer: Arc<Transfer>,
    len: usize,
    faults: Arc<Record>,
    watch: Option<Arc<Watch>>,
    types: PhantomData<fn() -> (B, T)>,
}

/// What a download shares with its thread.
struct Watch {
    /// Locked while the thread waits. The download takes it away when it is dropped, so that the thread never outlasts the stream.
    transfer: Mutex<Option<Arc<Transfer>>>,
    waker: Mutex<Waker>,
}

impl Watch {
    fn wake_when_done(&self) {
        if let Some(transfer) = &*lock(&self.transfer) {
            // The next poll meets any error again.
            let _ = transfer.done.wait();
        }
        let waker = lock(&self.waker).clone();
        waker.wake();
    }
}

impl<B, T> Drop for Download<B, T> {
    fn drop(&mut self) {
        if let Some(watch) = &self.watch {
            *lock(&watch.transfer) = None;
        }
    }
}

/// Copies into staging, which they have until they are done.
struct Transfer {
    done: Event<()>,
    staging: u64,
    bytes: usize,
}

impl Drop for Transfer {
    fn drop(&mut self) {
        if self.done.wait().is_ok() {
            // SAFETY: it was taken with this size, and the copies are done.
            unsafe { self.done.device.give_back_staging(self.staging, self.bytes) }
        }
    }
}

impl<B: Backend> Queue<B> {
    /// Enqueues a copy of `input` to the host, and returns without waiting for it. It is refused during a capture.
    ///
    /// All the items of a [`Counted`](crate::Counted) cross the bus, as its count is not known yet. The copy goes through page-locked
    /// memory, which is kept for later downloads until [`Self::release_memory`].
    pub fn start_download<T: Pod>(&self, input: &impl Input<B, T>) -> Result<Download<B, T>> {
        let mut call = self.waiting_call()?;
        let input = call.input("input", input)?;
        let (len, device): (_, &dyn Device) = (input.source.len() as usize, call.device());
        let bytes = COUNT_BYTES + len * size_of::<T>();
        let staging = device.take_staging(bytes)?;
        // SAFETY: the count and the items were checked, and the staging has room for both. If a copy fails, it is never given back.
        unsafe {
            match input.count.len() {
                0 => ptr::with_exposed_provenance_mut::<u64>(staging as usize).write(u64::MAX),
                _ => device.start_download(input.count.address(), staging, COUNT_BYTES)?,
            }
            if bytes > COUNT_BYTES {
                device.start_download(
                    input.source.address(),
                    staging + COUNT_BYTES as u64,
                    bytes - COUNT_BYTES,
                )?;
            }
        }
        let transfer =
            Arc::new(Transfer { done: Event::new(&self.device, false)?, staging, bytes });
        Ok(Download {
            transfer,
            len,
            faults: Arc::clone(&self.faults),
            watch: None,
            types: PhantomData,
        })
    }
}

impl<B: Backend, T: Pod> Download<B, T> {
    /// Whether the items have arrived. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.transfer.done.is_done()
    }

    /// Waits for the items. Like [`Queue::download`], it reports any bad data that the queue's plans have found by then, once. That may be
    /// in work queued after it, and to report it, it waits for all of that.
    pub fn wait(self) -> Result<Vec<T>> {
        self.items()
    }

    fn items(&self) -> Result<Vec<T>> {
        let Transfer { done, staging, bytes } = &*self.transfer;
        done.wait()?;
        self.faults.take(&done.device)?;
        // SAFETY: the copies have filled these bytes of the host, which the transfer keeps.
        let staged = unsafe {
            slice::from_raw_parts(ptr::with_exposed_provenance(*staging as usize), *bytes)
        };
        let (count, staged) = staged.split_at(COUNT_BYTES);
        let mut items = host_items(self.len.min(bytemuck::pod_read_unaligned(count)))?;
        if let bytes @ 1.. = size_of_val(&*items) {
            bytemuck::cast_slice_mut(&mut items).copy_from_slice(&staged[..bytes]);
        }
        Ok(items)
    }
}

impl<B: Backend, T: Pod> Future for Download<B, T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // Before the test, so that the thread cannot wake an earlier task in between.
        if let Some(watch) = &self.watch {
            lock(&watch.waker).clone_from(context.waker());
        }
        if self.is_done()? {
            return Poll::Ready(self.items());
        }
        if self.watch.is_none() {
            // A host function in the stream would hold up the work behind it, and is never called after a fault.
            let watch = Arc::new(Watch {
                transfer: Mutex::new(Some(Arc::clone(&self.transfer))),
                waker: Mutex::new(context.waker().clone()),
            });
            let shared = Arc::clone(&watch);
            thread::Builder::new().spawn(move || shared.wake_when_done()).map_err(|error| {
                Error::unsupported(format!(
                    "cannot start a thread to wait for the download: {error}"
                ))
            })?;
            self.watch = Some(watch);
        }
        Poll::Pending
    }
}

impl<B, T> fmt::Debug for Download<B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe::<T>(f, "Download", self.len)
    }
}
