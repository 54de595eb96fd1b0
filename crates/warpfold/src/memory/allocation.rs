//! Bytes from a queue's pool.

use crate::device::{Device, Entered, Guests, lock};
use crate::{Error, Result};
use std::fmt;
use std::sync::{Arc, Mutex};

/// Bytes on a device, freed once every queue that used them is done.
pub(crate) struct Allocation {
    device: Arc<dyn Device>,
    pub(crate) address: u64,
    guests: Mutex<Guests>,
    /// Whether another library frees it.
    is_leaked: bool,
}

impl Allocation {
    /// Allocates `bytes` and has `fill` enqueue what writes them. Until the stream has been waited for, no other may
    /// use them.
    pub(crate) fn new(
        device: &Arc<dyn Device>,
        bytes: u128,
        fill: impl FnOnce(&dyn Device, u64) -> Result<()>,
    ) -> Result<Self> {
        let entered = Entered::new(&**device)?;
        entered.check_may_wait()?;
        // No device has more, and the driver calls sizes near 2^64 invalid rather than too large.
        if bytes > 1 << 48 {
            return Err(Error::OutOfMemory { bytes });
        }
        let address = match entered.allocate(bytes as usize) {
            Err(Error::OutOfMemory { .. }) => {
                entered.release_memory()?;
                entered.allocate(bytes as usize)?
            }
            address => address?,
        };
        let allocation = Self {
            device: Arc::clone(device),
            address,
            guests: Mutex::default(),
            is_leaked: false,
        };
        if bytes != 0 {
            fill(&*entered, address)?;
        }
        Ok(allocation)
    }

    pub(crate) fn belongs_to(&self, queue: &Arc<dyn Device>) -> bool {
        Arc::ptr_eq(&self.device, queue)
    }

    /// Checks that `queue` can use it, and remembers to wait for that queue before it is freed.
    pub(crate) fn lend_to(&self, queue: &Arc<dyn Device>, argument: &'static str) -> Result<()> {
        if self.belongs_to(queue) {
            return Ok(());
        }
        // The handle of a destroyed context may have been given out again.
        Entered::new(&*self.device)?;
        if self.device.address_space() != queue.address_space() {
            return Err(Error::other_context(argument));
        }
        let (mut guests, guest) = (lock(&self.guests), Arc::downgrade(queue));
        guests.retain(|known| known.strong_count() != 0 && !known.ptr_eq(&guest));
        guests.push(guest);
        Ok(())
    }

    /// Waits for every queue that has used it but this one, and returns its address, which is then the caller's to free.
    #[cfg(feature = "cudarc-019")]
    pub(crate) fn leak(mut self, queue: &Arc<dyn Device>) -> Result<u64> {
        self.lend_to(queue, "buffer")?;
        let guests = Vec::from_iter(lock(&self.guests).iter().filter_map(std::sync::Weak::upgrade));
        for other in guests.iter().chain([&self.device]).filter(|user| !Arc::ptr_eq(user, queue)) {
            Entered::new(&**other)?.wait()?;
        }
        self.is_leaked = true;
        Ok(self.address)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.is_leaked {
            return;
        }
        // SAFETY: the address is from `allocate`, and no loan outlives `self`.
        unsafe { self.device.free(self.address, std::mem::take(&mut lock(&self.guests))) }
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.address)
    }
}
