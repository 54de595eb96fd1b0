//! A queue's stream, and what its two special values need.

use super::driver::{Driver, Handle, get};
use super::event::NO_TIMING;
use crate::device::lock;
use crate::{Error, Result};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

pub(super) struct Stream {
    handle: Handle,
    kind: Kind,
}

enum Kind {
    Plain,
    /// The null stream waits for every blocking stream, so any work on it spoils a capture on one of those.
    Legacy,
    /// Another stream on each thread. An event follows the queue's latest work, and another thread's stream waits
    /// for that, which joins them into one order.
    PerThread {
        latest: Handle,
        thread: Mutex<ThreadId>,
    },
}

impl Stream {
    /// # Safety
    ///
    /// `handle` must stay live for as long as the value, and its context must be current for every method.
    pub(super) unsafe fn new(driver: &Driver, handle: Handle) -> Result<Self> {
        let kind = match handle {
            0 | 1 => Kind::Legacy,
            2 => Kind::PerThread {
                // SAFETY: the pointer is to a local.
                latest: get(|out| unsafe { driver.cuEventCreate(out, NO_TIMING) })?,
                thread: Mutex::new(thread::current().id()),
            },
            _ => Kind::Plain,
        };
        Ok(Self { handle, kind })
    }

    pub(super) fn shared_handle(&self) -> Option<Handle> {
        (!matches!(self.kind, Kind::PerThread { .. })).then_some(self.handle)
    }

    /// It is an error to ask the null stream while a capture forbids its use.
    fn is_capturing(&self, driver: &Driver) -> Result<bool> {
        // SAFETY: the stream is live, and the pointer is to a local.
        get(|out| unsafe { driver.cuStreamIsCapturing(self.handle, out) }).map(|status| status != 0)
    }

    pub(super) fn check_may_wait(&self, driver: &Driver) -> Result<()> {
        if !self.is_capturing(driver)? {
            return Ok(());
        }
        Err(Error::unsupported(
            "this call allocates or waits, but the stream is capturing a graph; capture only the `run` of plans",
        ))
    }

    /// Gives `work` the stream to enqueue on, after all earlier work of the queue.
    pub(super) fn enqueue<R>(
        &self,
        driver: &Driver,
        work: impl FnOnce(Handle) -> Result<R>,
    ) -> Result<R> {
        match &self.kind {
            Kind::Legacy => self.is_capturing(driver).and_then(|_| work(self.handle)),
            // Captured work runs wherever the application launches its graph.
            Kind::PerThread { latest, thread } if !self.is_capturing(driver)? => {
                let (mut previous, own) = (lock(thread), thread::current().id());
                // SAFETY: the stream and the event are live.
                unsafe {
                    if *previous != own {
                        driver.cuStreamWaitEvent(self.handle, *latest, 0)?;
                        *previous = own;
                    }
                    let result = work(self.handle)?;
                    driver.cuEventRecord(*latest, self.handle).map(|()| result)
                }
            }
            _ => work(self.handle),
        }
    }

    pub(super) fn synchronize(&self, driver: &Driver) -> Result<()> {
        let stream = self.enqueue(driver, Ok)?;
        // SAFETY: the stream is live.
        unsafe { driver.cuStreamSynchronize(stream) }
    }

    /// # Safety
    ///
    /// No method may be called afterwards.
    pub(super) unsafe fn close(&self, driver: &Driver) {
        if let Kind::PerThread { latest, .. } = self.kind {
            // SAFETY: the caller's promise.
            let _ = unsafe { driver.cuEventDestroy_v2(latest) };
        }
    }
}
