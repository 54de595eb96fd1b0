//! The driver's events.

use super::context::Context;
use super::driver::{Handle, get};
use crate::device::Mark;
use crate::{Error, Result};
use std::sync::Arc;

pub(super) const NO_TIMING: u32 = 2;
const SLEEPING_WAIT: u32 = 1;
const NOT_READY: u32 = 600;

pub(super) struct Event {
    pub(super) handle: Handle,
    context: Arc<Context>,
}

impl Event {
    /// The context must be current.
    pub(super) fn new(context: &Arc<Context>, is_timed: bool) -> Result<Self> {
        let flags = if is_timed { 0 } else { NO_TIMING | SLEEPING_WAIT };
        // SAFETY: the pointer is to a local.
        let handle = get(|out| unsafe { context.driver.cuEventCreate(out, flags) })?;
        Ok(Self { handle, context: Arc::clone(context) })
    }
}

impl Mark for Event {
    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event lives as long as its context, which was entered.
        match unsafe { self.context.driver.cuEventQuery(self.handle) } {
            Err(Error::Driver { code: NOT_READY, .. }) => Ok(false),
            result => result.map(|()| true),
        }
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: as in `is_done`.
        unsafe { self.context.driver.cuEventSynchronize(self.handle) }
    }

    fn since(&self, earlier: &dyn Mark) -> Result<f64> {
        let (start, driver) = (earlier.own::<Self>().handle, &self.context.driver);
        // SAFETY: as in `is_done`, and the pointer is to a local.
        let milliseconds =
            get(|out| unsafe { driver.cuEventElapsedTime(out, start, self.handle) })?;
        Ok(f64::from(milliseconds) / 1000.0)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is not used again. If the context is gone, so is the event, and this is not called.
        let _ =
            self.context.inside(|| unsafe { self.context.driver.cuEventDestroy_v2(self.handle) });
    }
}
