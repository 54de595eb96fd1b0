//! Stream-ordered memory. Unlike `cuMemFree`, which waits for every stream of its context, a pool waits for none.

use super::driver::{Driver, Handle, get, of_allocation};
use crate::Result;

/// `CUmemPoolProps`.
#[derive(Default)]
#[repr(C)]
struct Properties {
    allocation_type: u32,
    handle_types: u32,
    location_type: u32,
    ordinal: i32,
    reserved: [u64; 9],
}

/// A pool of warpfold's own, so that the application's keeps its settings. A device without pools, such as some
/// virtual ones, has none, and allocates for each request.
#[derive(Default)]
pub(super) struct Pool(Option<Handle>);

impl Pool {
    pub(super) fn new(driver: &Driver, ordinal: i32) -> Result<Self> {
        const POOLS_SUPPORTED: u32 = 115;
        const REUSE_BY_WAITING: u32 = 3;
        const RELEASE_THRESHOLD: u32 = 4;
        let pinned_on_device =
            Properties { allocation_type: 1, location_type: 1, ordinal, ..Properties::default() };
        // SAFETY: each pointer is to a local that is at least as large as the driver's type.
        unsafe {
            if get(|out| driver.cuDeviceGetAttribute(out, POOLS_SUPPORTED, ordinal))? == 0 {
                return Ok(Self(None));
            }
            let pool =
                get(|out| driver.cuMemPoolCreate(out, (&raw const pinned_on_device).cast()))?;
            // One queue must not wait for another in order to get its memory.
            driver.cuMemPoolSetAttribute(pool, REUSE_BY_WAITING, &0)?;
            // By default every wait would hand the free memory back, and the next call would have to map it again.
            driver.cuMemPoolSetAttribute(pool, RELEASE_THRESHOLD, &u64::MAX)?;
            Ok(Self(Some(pool)))
        }
    }

    /// Memory for the work that follows on `stream`.
    ///
    /// # Safety
    ///
    /// `stream` must be live, and its context current.
    pub(super) unsafe fn allocate(
        &self,
        driver: &Driver,
        bytes: usize,
        stream: Handle,
    ) -> Result<u64> {
        // An atomic on an item of one or two bytes takes its whole word, which memcheck wants within the allocation.
        let whole_words = bytes.max(1).next_multiple_of(4);
        // SAFETY: the caller's promise, and the pointer is to a local.
        let address = get(|out| unsafe {
            match self.0 {
                Some(pool) => driver.cuMemAllocFromPoolAsync(out, whole_words, pool, stream),
                None => driver.cuMemAlloc_v2(out, whole_words),
            }
        });
        address.map_err(|error| of_allocation(error, bytes))
    }

    /// # Safety
    ///
    /// As for [`Self::allocate`], which `address` must come from. Only work that is already on `stream` may use it.
    pub(super) unsafe fn free(&self, driver: &Driver, address: u64, stream: Handle) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.0 {
                Some(_) => driver.cuMemFreeAsync(address, stream),
                None => driver.cuMemFree_v2(address),
            }
        }
    }

    /// Frees memory whose context is gone. A pool belongs to the device, so its memory did not go with that.
    ///
    /// # Safety
    ///
    /// `address` must come from [`Self::allocate`], and must not be used again.
    pub(super) unsafe fn free_orphan(&self, driver: &Driver, address: u64) {
        // SAFETY: the caller's promise.
        let _ = self.0.map(|_| unsafe { driver.cuMemFree_v2(address) });
    }

    /// Hands back to the driver what was freed on streams that have been waited for since.
    pub(super) fn trim(&self, driver: &Driver) -> Result<()> {
        // SAFETY: the pool is live.
        self.0.map_or(Ok(()), |pool| unsafe { driver.cuMemPoolTrimTo(pool, 0) })
    }

    pub(super) fn destroy(self, driver: &Driver) {
        // SAFETY: the pool is live, and the driver keeps it until its last allocation is freed.
        let _ = self.0.map(|pool| unsafe { driver.cuMemPoolDestroy(pool) });
    }
}
