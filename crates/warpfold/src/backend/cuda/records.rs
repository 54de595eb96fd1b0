//! Host memory that the device can write, for the records of faults.

use super::driver::{Driver, get};
use crate::Result;
use crate::device::lock;
use std::sync::Mutex;
use warpfold_kernels::segments::Fault;

const PAGE_BYTES: usize = 4 << 10;
const MAPPED_TO_DEVICE: u32 = 2;

/// The records of a context that no queue has. Freeing their pages would wait for all of its streams, so those stay.
#[derive(Default)]
pub(super) struct Records(Mutex<Vec<u64>>);

impl Records {
    /// The address of a clear record, which is the same for the host and the device. The context must be current.
    pub(super) fn take(&self, driver: &Driver) -> Result<u64> {
        let mut free = lock(&self.0);
        if free.is_empty() {
            // SAFETY: the pointer is to a local.
            let page: u64 =
                get(|out| unsafe { driver.cuMemHostAlloc(out, PAGE_BYTES, MAPPED_TO_DEVICE) })?;
            free.extend(
                (0..PAGE_BYTES / size_of::<Fault>())
                    .map(|index| page + (index * size_of::<Fault>()) as u64),
            );
        }
        let address = free.pop().expect("a page has several");
        // SAFETY: the record is in a page of the host, and nothing else has it.
        unsafe {
            std::ptr::with_exposed_provenance_mut::<Fault>(address as usize).write_bytes(0, 1)
        };
        Ok(address)
    }

    /// # Safety
    ///
    /// The `records` must come from [`Self::take`], and nothing may use them any more.
    pub(super) unsafe fn give_back(&self, records: &mut Vec<u64>) {
        lock(&self.0).append(records);
    }
}
