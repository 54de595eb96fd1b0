//! Waits that end.

use crate::{Error, Result};
use std::thread;
use std::time::{Duration, Instant};
use warpfold::{Backend, Queue};

/// Asks until something `is_done`. The waits of CUDA and NCCL have no timeout, and never end once a rank has died.
pub(crate) fn poll(timeout: Duration, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        match start.elapsed() {
            waited if waited >= timeout => return Err(Error::Timeout { timeout }),
            // A small round takes less than the shortest sleep.
            waited if waited < Duration::from_millis(1) => thread::yield_now(),
            _ => thread::sleep(Duration::from_micros(50)),
        }
    }
    Ok(())
}

/// Waits for the work that is already in the queue of this `rank`. That may be a collective of the user's own.
pub(crate) fn drain<B: Backend>(queue: &Queue<B>, rank: usize, timeout: Duration) -> Result<()> {
    let end = queue.record().map_err(Error::on(rank))?;
    poll(timeout, || end.is_done().map_err(Error::on(rank)))
}
