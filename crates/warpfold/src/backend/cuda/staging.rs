//! Page-locked host memory, which a copy from the device needs if the host is not to wait for it.

use super::driver::{Driver, get, of_allocation};
use crate::Result;
use crate::device::lock;
use std::sync::Mutex;

/// The blocks of a context that no download has, each with its size. Freeing one waits for all streams, so they are kept for the next.
#[derive(Default)]
pub(super) struct Staging(Mutex<Vec<(u64, usize)>>);

/// Sizes are powers of two, so that downloads of growing lengths leave no more than four times the longest behind; and a little more,
/// so that a count beside a power of two of items does not double that.
fn block_bytes(bytes: usize) -> usize {
    const SLACK: usize = 4 << 10;
    bytes.saturating_sub(SLACK).next_power_of_two().max(SLACK) + SLACK
}

impl Staging {
    /// The context must be current.
    pub(super) fn take(&self, driver: &Driver, bytes: usize) -> Result<u64> {
        let size = block_bytes(bytes);
        let idle = lock(&self.0).extract_if(.., |block| block.1 == size).next();
        // SAFETY: the pointer is to a local.
        let new = || get(|out| unsafe { driver.cuMemHostAlloc(out, size, 0) });
        let with_room = || new().or_else(|_| self.release(driver).and_then(|()| new()));
        idle.map_or_else(with_room, |block| Ok(block.0)).map_err(|error| of_allocation(error, size))
    }

    /// # Safety
    ///
    /// Both arguments must be those of one [`Self::take`], and nothing may use the block any more.
    pub(super) unsafe fn give_back(&self, address: u64, bytes: usize) {
        lock(&self.0).push((address, block_bytes(bytes)));
    }

    /// The context must be current.
    pub(super) fn release(&self, driver: &Driver) -> Result<()> {
        let idle = std::mem::take(&mut *lock(&self.0));
        // SAFETY: each is from `cuMemHostAlloc`, and was given back.
        idle.into_iter().try_for_each(|(address, _)| unsafe { driver.cuMemFreeHost(address) })
    }
}
