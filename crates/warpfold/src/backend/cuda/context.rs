//! What the queues of one context share: making it current, keeping it alive, and its kernels and memory.

use super::driver::{Driver, Handle, get};
use super::modules::Modules;
use super::pool::Pool;
use super::records::Records;
use super::staging::Staging;
use crate::device::{Region, Restore, lock};
use crate::{Error, Result};
use std::sync::{Arc, Mutex, Weak};
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::Temp;

/// While any thread captures a graph, the default mode forbids all of them to allocate, free or wait on any stream, and
/// spoils the capture if they try. In this one the driver judges each call by the stream that it touches.
const RELAXED_CAPTURE: u32 = 2;

/// Every live context that has had a queue. Unloading a kernel or freeing the witness would wait for all of its streams,
/// and spoil any capture on them. So those stay until the context itself goes.
static KNOWN: Mutex<Vec<(Arc<Resident>, Weak<Context>)>> = Mutex::new(Vec::new());

/// What the driver knows of an address. All zero if it knows nothing.
#[derive(Default)]
struct Attributes {
    context: Handle,
    memory_type: u32,
    buffer_id: u64,
    ordinal: i32,
    start: u64,
    bytes: u64,
}

/// What warpfold leaves in a context.
pub(super) struct Resident {
    pub(super) modules: Modules,
    pub(super) records: Records,
    pub(super) staging: Staging,
    handle: Handle,
    /// The address of a small allocation, and what the driver said of it. A context's handle can be reused after it is
    /// destroyed, but a buffer ID never is, so this tells safely whether the context still lives.
    witness: (u64, Attributes),
}

impl Resident {
    fn check_alive(&self, driver: &Driver) -> Result<()> {
        let is_alive = attributes(driver, self.witness.0)?.buffer_id == self.witness.1.buffer_id;
        if is_alive { Ok(()) } else { Err(Error::ContextDestroyed) }
    }
}

pub(super) struct Context {
    pub(super) driver: Driver,
    pub(super) limits: Limits,
    pub(super) resident: Arc<Resident>,
    pub(super) pool: Pool,
    ordinal: i32,
    /// A primary context is counted, so holding it keeps it alive.
    retained: bool,
}

impl Context {
    /// # Safety
    ///
    /// `handle` must be a live context.
    pub(super) unsafe fn shared(driver: Driver, handle: Handle) -> Result<Arc<Self>> {
        let mut known = lock(&KNOWN);
        known.retain(|(resident, _)| resident.check_alive(&driver).is_ok());
        let before = known.iter().find(|(resident, _)| resident.handle == handle);
        if let Some(context) = before.and_then(|(_, context)| context.upgrade()) {
            return Ok(context);
        }
        // SAFETY: the caller's promise.
        let restore = unsafe { make_current(&driver, handle)? };
        let context = Self::of_current(
            driver.clone(),
            handle,
            before.map(|(resident, _)| Arc::clone(resident)),
        );
        undo(&driver, handle, restore);

        let context = Arc::new(context?);
        known.retain(|(resident, _)| resident.handle != handle);
        known.push((Arc::clone(&context.resident), Arc::downgrade(&context)));
        Ok(context)
    }

    fn of_current(driver: Driver, handle: Handle, resident: Option<Arc<Resident>>) -> Result<Self> {
        // SAFETY: the context is current, and each pointer is to a local.
        unsafe {
            let ordinal = get(|out| driver.cuCtxGetDevice(out))?;
            let limits = limits(&driver, ordinal)?;
            let new = || {
                let address = get(|out| driver.cuMemAlloc_v2(out, 1))?;
                let witness = (address, attributes(&driver, address)?);
                Ok(Arc::new(Resident {
                    modules: Modules::default(),
                    records: Records::default(),
                    staging: Staging::default(),
                    handle,
                    witness,
                }))
            };
            let resident = resident.map_or_else(new, Ok::<_, Error>)?;
            let mut context =
                Self { driver, limits, resident, pool: Pool::default(), ordinal, retained: false };

            let driver = &context.driver;
            // Retaining a primary context that is not active would create it.
            if get(|active| driver.cuDevicePrimaryCtxGetState(ordinal, &mut 0, active))? != 0 {
                context.retained = get(|out| driver.cuDevicePrimaryCtxRetain(out, ordinal))?
                    == context.address_space();
                if !context.retained {
                    driver.cuDevicePrimaryCtxRelease_v2(ordinal)?;
                }
            }
            context.pool = Pool::new(driver, ordinal)?;
            Ok(context)
        }
    }

    /// The context that owns the memory: this one, or for a green context the primary one.
    pub(super) fn address_space(&self) -> Handle {
        self.resident.witness.1.context
    }

    pub(super) fn is_primary(&self) -> bool {
        self.retained && self.resident.handle == self.address_space()
    }

    pub(super) fn check(&self, argument: &'static str, region: &Region) -> Result<()> {
        const DEVICE_MEMORY: u32 = 2;
        let found = attributes(&self.driver, region.address)?;
        let problem = if found.memory_type != DEVICE_MEMORY {
            "is not device memory: it is on the host, or was freed"
        // Memory from a stream-ordered pool has a device but no context.
        } else if found.ordinal != self.ordinal
            || ![0, self.address_space()].contains(&found.context)
        {
            return Err(Error::other_context(argument));
        } else if region.address + region.bytes > found.start + found.bytes {
            "reaches past the end of its allocation"
        } else {
            return Ok(());
        };
        Err(Error::ForeignMemory { argument, problem })
    }

    /// Makes the context current until [`Self::leave`].
    pub(super) fn enter(&self) -> Result<Restore> {
        self.resident.check_alive(&self.driver)?;
        // SAFETY: the context is live.
        unsafe { make_current(&self.driver, self.resident.handle) }
    }

    pub(super) fn leave(&self, restore: Restore) {
        undo(&self.driver, self.resident.handle, restore);
    }

    /// Runs `work` with the context current.
    pub(super) fn inside<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let (restore, result) = (self.enter()?, work());
        self.leave(restore);
        result
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let restore = self.enter();
        std::mem::take(&mut self.pool).destroy(&self.driver);
        if let Ok(restore) = restore {
            self.leave(restore);
        }
        if self.retained {
            // SAFETY: it was retained once.
            let _ = unsafe { self.driver.cuDevicePrimaryCtxRelease_v2(self.ordinal) };
        }
    }
}

/// # Safety
///
/// `context` must be live.
unsafe fn make_current(driver: &Driver, context: Handle) -> Result<Restore> {
    // SAFETY: the caller's promise, and each pointer is to a local.
    unsafe {
        let pushed = get(|out| driver.cuCtxGetCurrent(out))? != context;
        if pushed {
            driver.cuCtxPushCurrent_v2(context)?;
        }
        let mut capture_mode = RELAXED_CAPTURE;
        driver.cuThreadExchangeStreamCaptureMode(&mut capture_mode)?;
        Ok(Restore { pushed, capture_mode })
    }
}

fn undo(driver: &Driver, context: Handle, Restore { pushed, mut capture_mode }: Restore) {
    // SAFETY: each pointer is to a local.
    unsafe {
        let _ = driver.cuThreadExchangeStreamCaptureMode(&mut capture_mode);
        // Dropping a stream's owner may have destroyed the context, which pops it.
        if pushed && get(|out| driver.cuCtxGetCurrent(out)) == Ok(context) {
            let _ = driver.cuCtxPopCurrent_v2(&mut 0);
        }
    }
}

fn limits(driver: &Driver, ordinal: i32) -> Result<Limits> {
    const MULTIPROCESSORS: u32 = 16;
    const THREADS_PER_MULTIPROCESSOR: u32 = 39;
    const CAPABILITY: [u32; 2] = [75, 76];
    const SHARED_BYTES_OPT_IN: u32 = 97;
    let attribute = |which| {
        // SAFETY: the pointer is to a local.
        get(|out| unsafe { driver.cuDeviceGetAttribute(out, which, ordinal) })
            .map(|value| value as u32)
    };

    let sm = 10 * attribute(CAPABILITY[0])? + attribute(CAPABILITY[1])?;
    if sm < 75 {
        return Err(Error::unsupported(format!(
            "the device is sm_{sm}; warpfold needs sm_75 or newer"
        )));
    }
    Ok(Limits {
        multiprocessors: attribute(MULTIPROCESSORS)?,
        threads_per_multiprocessor: attribute(THREADS_PER_MULTIPROCESSOR)?,
        shared_bytes: attribute(SHARED_BYTES_OPT_IN)?,
        state_bytes: Temp::MOST_STATE_BYTES,
    })
}

fn attributes(driver: &Driver, address: u64) -> Result<Attributes> {
    let mut found = Attributes::default();
    let (which, values) = (
        [1, 2, 7, 9, 11, 12],
        [
            (&raw mut found.context).cast(),
            (&raw mut found.memory_type).cast(),
            (&raw mut found.buffer_id).cast(),
            (&raw mut found.ordinal).cast(),
            (&raw mut found.start).cast(),
            (&raw mut found.bytes).cast(),
        ],
    );
    // SAFETY: each `CUpointer_attribute` has a field of its type, and any address may be asked about.
    unsafe {
        driver.cuPointerGetAttributes(
            which.len() as u32,
            which.as_ptr(),
            values.as_ptr(),
            address,
        )?
    };
    Ok(found)
}
