//! The device behind every GPU back end: one CUDA stream.

mod context;
mod driver;
mod event;
mod modules;
mod pool;
mod records;
mod staging;
mod stream;

pub(super) use driver::{Driver, Handle};

use crate::device::{
    Device, Entered, Guests, Lease, Mark, Parameters, RawCode, RawFunction, Region, Restore,
    Splicer, lock,
};
use crate::{Error, Result};
use context::Context;
use driver::get;
use event::Event;
use std::sync::{Arc, Mutex, Weak};
use stream::Stream;
use warpfold_kernels::launch::{Geometry, Limits};

pub(super) struct Gpu {
    stream: Stream,
    /// Keeps the stream alive. It is dropped before the context is let go.
    owner: Option<Box<dyn Send + Sync>>,
    context: Arc<Context>,
    /// Allocations that were dropped while a graph capture forbade freeing them.
    unfreed: Mutex<Vec<(u64, Guests)>>,
    /// The records of faults that it has taken from the context.
    records: Mutex<Vec<u64>>,
}

impl Gpu {
    /// Opens `stream`, in `context` if that is known and otherwise in the one that the driver names.
    ///
    /// # Safety
    ///
    /// The stream and its context must be live, and the stream must stay so for as long as `owner`.
    pub(super) unsafe fn open(
        stream: Handle,
        context: Option<Handle>,
        owner: impl Send + Sync + 'static,
    ) -> Result<Arc<dyn Device>> {
        let driver = Driver::load()?;
        // SAFETY: the caller's promise.
        let (stream, context) = unsafe {
            let handle =
                context.map_or_else(|| get(|out| driver.cuStreamGetCtx(stream, out)), Ok)?;
            let context = Context::shared(driver, handle)?;
            (context.inside(|| Stream::new(&context.driver, stream))?, context)
        };
        Ok(Arc::new(Self {
            stream,
            owner: Some(Box::new(owner)),
            context,
            unfreed: Mutex::default(),
            records: Mutex::default(),
        }))
    }

    fn enqueue<R>(&self, work: impl FnOnce(&Driver, Handle) -> Result<R>) -> Result<R> {
        let driver = &self.context.driver;
        self.stream.enqueue(driver, |stream| work(driver, stream))
    }

    /// Frees the dropped allocations, but for those that a capture still holds up.
    fn sweep(&self) {
        // Waiting for a guest may drop it, and it then waits for its own guests, so no lock is held meanwhile.
        let mut unfreed = std::mem::take(&mut *lock(&self.unfreed));
        unfreed.retain(|(address, guests)| {
            let is_due = !is_held_up(self.check_may_wait())
                && guests.iter().filter_map(Weak::upgrade).all(|guest| settle(&*guest));
            if is_due {
                // SAFETY: the address is from `allocate`, and no other stream uses it any more. This fails only after
                // a fault, which leaves the whole process without a device.
                let _ = self.enqueue(|driver, stream| unsafe {
                    self.context.pool.free(driver, *address, stream)
                });
            }
            !is_due
        });
        lock(&self.unfreed).append(&mut unfreed);
    }
}

fn named_ptx(RawCode { name, ptx, .. }: RawCode) -> Result<(&'static str, &'static str)> {
    let ptx = ptx.ok_or_else(|| {
        Error::unsupported(format!("`{name}` was built with no GPU back end enabled"))
    })?;
    Ok((name, ptx))
}

fn is_held_up(waited: Result<()>) -> bool {
    matches!(waited, Err(Error::Unsupported { .. }))
}

/// Waits for a device unless a capture forbids it. Returns whether none of its work is left to run.
fn settle(device: &dyn Device) -> bool {
    !is_held_up(Entered::new(device).and_then(|device| device.wait()))
}

impl Device for Gpu {
    fn limits(&self) -> &Limits {
        &self.context.limits
    }

    fn address_space(&self) -> usize {
        self.context.address_space()
    }

    fn enter(&self) -> Result<Restore> {
        self.context.enter()
    }

    fn leave(&self, restore: Restore) {
        self.context.leave(restore);
    }

    fn stream(&self) -> Option<usize> {
        self.stream.shared_handle().filter(|_| self.context.is_primary())
    }

    fn check(&self, argument: &'static str, region: &Region) -> Result<()> {
        self.context.check(argument, region)
    }

    fn check_may_wait(&self) -> Result<()> {
        self.stream.check_may_wait(&self.context.driver)
    }

    fn load(&self, code: RawCode) -> Result<RawFunction> {
        let Context { driver, resident, limits, .. } = &*self.context;
        let handle = resident.modules.function(driver, named_ptx(code)?, limits.shared_bytes)?;
        Ok(RawFunction { code, handle, is_spliced: false })
    }

    fn load_spliced(
        &self,
        code: RawCode,
        key: &[u8],
        splice: &Splicer<'_>,
    ) -> Result<(RawFunction, Lease)> {
        let Context { driver, resident, limits, .. } = &*self.context;
        let lease = resident.modules.spliced(
            driver,
            (named_ptx(code)?, key),
            splice,
            limits.shared_bytes,
        )?;
        Ok((RawFunction { code, handle: *lease, is_spliced: true }, lease))
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.sweep();
        // SAFETY: the stream is live, and the device was entered.
        self.enqueue(|driver, stream| unsafe { self.context.pool.allocate(driver, bytes, stream) })
    }

    fn new_record(&self) -> Result<u64> {
        let record = self.context.resident.records.take(&self.context.driver)?;
        lock(&self.records).push(record);
        Ok(record)
    }

    unsafe fn free(&self, address: u64, guests: Guests) {
        let Ok(_entered) = Entered::new(self) else {
            // SAFETY: the caller's promise.
            return unsafe { self.context.pool.free_orphan(&self.context.driver, address) };
        };
        lock(&self.unfreed).push((address, guests));
        self.sweep();
    }

    fn release_memory(&self) -> Result<()> {
        self.sweep();
        self.synchronize()?;
        self.context.pool.trim(&self.context.driver)
    }

    unsafe fn launch(
        &self,
        function: RawFunction,
        geometry: Geometry,
        Parameters { own, slots, .. }: Parameters<'_>,
        _: &[Region],
    ) -> Result<()> {
        let Geometry { blocks, threads, shared_bytes } = geometry;
        let (handle, parameters, extra) =
            (function.handle, [own, slots.as_ptr().cast()], std::ptr::null());
        // SAFETY: the caller's promise. The driver copies as many parameters as the kernel has before it returns.
        self.enqueue(|driver, stream| unsafe {
            driver.cuLaunchKernel(
                handle,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                stream,
                parameters.as_ptr(),
                extra,
            )
        })
    }

    unsafe fn fill(&self, address: u64, bytes: usize, byte: u8) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enqueue(|driver, stream| unsafe {
            driver.cuMemsetD8Async(address, byte, bytes, stream)
        })
    }

    unsafe fn copy(&self, into: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enqueue(|driver, stream| unsafe {
            driver.cuMemcpyDtoDAsync_v2(into, from, bytes, stream)
        })
    }

    unsafe fn upload(&self, address: u64, from: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise; `from` is borrowed until the copy is done.
        self.enqueue(|driver, stream| unsafe {
            driver.cuMemcpyHtoDAsync_v2(address, from.as_ptr(), from.len(), stream)?;
            driver.cuStreamSynchronize(stream)
        })
    }

    unsafe fn download(&self, address: u64, into: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise; `into` is borrowed until the copy is done.
        self.enqueue(|driver, stream| unsafe {
            driver.cuMemcpyDtoHAsync_v2(into.as_mut_ptr(), address, into.len(), stream)?;
            driver.cuStreamSynchronize(stream)
        })
    }

    unsafe fn start_download(&self, address: u64, into: u64, bytes: usize) -> Result<()> {
        let into = std::ptr::with_exposed_provenance_mut(into as usize);
        // SAFETY: the caller's promise.
        self.enqueue(|driver, stream| unsafe {
            driver.cuMemcpyDtoHAsync_v2(into, address, bytes, stream)
        })
    }

    fn take_staging(&self, bytes: usize) -> Result<u64> {
        self.context.resident.staging.take(&self.context.driver, bytes)
    }

    unsafe fn give_back_staging(&self, address: u64, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.context.resident.staging.give_back(address, bytes) }
    }

    fn release_staging(&self) -> Result<()> {
        self.context.resident.staging.release(&self.context.driver)
    }

    fn record(&self, is_timed: bool) -> Result<Box<dyn Mark>> {
        let event = Event::new(&self.context, is_timed)?;
        // SAFETY: the stream and the event are live.
        self.enqueue(|driver, stream| unsafe { driver.cuEventRecord(event.handle, stream) })?;
        Ok(Box::new(event))
    }

    fn follow(&self, mark: &dyn Mark) -> Result<()> {
        let event = mark.own::<Event>().handle;
        // SAFETY: the stream is live, and so is the event while its context is.
        self.enqueue(|driver, stream| unsafe { driver.cuStreamWaitEvent(stream, event, 0) })
    }

    fn synchronize(&self) -> Result<()> {
        self.stream.synchronize(&self.context.driver)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let owner = self.owner.take();
        let Ok(_entered) = Entered::new(self) else {
            // The stream went with its context, and its owner would destroy it a second time.
            return std::mem::forget(owner);
        };
        self.sweep();
        // Allocations that this queue was a guest of can no longer wait for it.
        if settle(self) {
            // SAFETY: they are from there, and no plan or kernel of this stream is left.
            unsafe { self.context.resident.records.give_back(&mut lock(&self.records)) };
        }
        // SAFETY: the stream is not used again.
        unsafe { self.stream.close(&self.context.driver) };
        drop(owner);
    }
}
