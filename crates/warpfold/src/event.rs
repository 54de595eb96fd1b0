//! Points in a queue's work.

use crate::device::{Device, Entered, Mark};
use crate::{Backend, Error, Queue, Result};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

/// The point that a queue's work had reached when [`Queue::record`] was called. It orders two queues, and times work.
///
/// ```
/// # use warpfold::*;
/// # let producer = Queue::new(Emulator::new())?;
/// # let consumer = Queue::new(producer.stream().clone())?;
/// let (input, mut copy) = (producer.upload(&[1, 2, 3])?, producer.alloc(3)?);
/// let start = producer.record()?;
/// producer.copy_into(&input, &mut copy)?;
/// let copied = producer.record()?;
///
/// consumer.wait_for(&copied)?; // on the device: the host goes on
/// assert_eq!(consumer.max(&copy)?, Some(3));
/// println!("the copy took {:?}", copied.since(&start)?);
/// # Ok::<(), Error>(())
/// ```
pub struct Event<B> {
    mark: Box<dyn Mark>,
    pub(crate) device: Arc<dyn Device>,
    backend: PhantomData<fn() -> B>,
}

impl<B> Event<B> {
    /// The device must have been entered.
    pub(crate) fn new(device: &Arc<dyn Device>, is_timed: bool) -> Result<Self> {
        Ok(Self {
            mark: device.record(is_timed)?,
            device: Arc::clone(device),
            backend: PhantomData,
        })
    }

    /// Whether all work before it is done. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        Entered::new(&*self.device).and_then(|_entered| self.mark.is_done())
    }

    /// Waits for all work before it. Bad data that this work found is left for [`Queue::synchronize`] to report.
    pub fn wait(&self) -> Result<()> {
        Entered::new(&*self.device).and_then(|_entered| self.mark.wait())
    }

    /// Waits for both events, and returns the device's time from the `earlier` to this one, or zero if this one came first. They
    /// must be of one context.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        if self.device.address_space() != earlier.device.address_space() {
            return Err(Error::other_context("earlier"));
        }
        earlier.wait()?;
        let _entered = Entered::new(&*self.device)?;
        self.mark.wait()?;
        Ok(Duration::from_secs_f64(self.mark.since(&*earlier.mark)?.max(0.0)))
    }
}

impl<B> fmt::Debug for Event<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}

impl<B: Backend> Queue<B> {
    /// An [`Event`] that is done when all work queued so far is. It does not wait, but is refused while the stream captures a graph.
    pub fn record(&self) -> Result<Event<B>> {
        self.waiting_call().and_then(|_call| Event::new(&self.device, true))
    }

    /// Has this queue's later work wait for an `event` of any queue. The host does not wait, but this too is refused during a capture.
    pub fn wait_for(&self, event: &Event<B>) -> Result<()> {
        // An event goes with its context.
        Entered::new(&*event.device)?;
        self.waiting_call()?.device().follow(&*event.mark)
    }
}
