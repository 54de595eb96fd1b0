//! A stream's context: making it current, keeping it alive, and telling whose memory an address is.

use super::driver::{Driver, Handle, get};
use crate::device::Region;
use crate::{Error, Result};
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::Temp;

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

pub(super) struct Context {
    pub(super) driver: Driver,
    handle: Handle,
    ordinal: i32,
    /// A primary context is counted, so holding it keeps it alive.
    retained: bool,
    /// The address and buffer ID of a small allocation. A context's handle can be reused after it is
    /// destroyed, but an ID never is, so this tells safely whether the context still lives.
    witness: (u64, u64),
}

impl Context {
    /// # Safety
    ///
    /// `handle` must be a live context.
    pub(super) unsafe fn new(driver: Driver, handle: Handle) -> Result<Self> {
        let mut context = Self { driver, handle, ordinal: 0, retained: false, witness: (0, 0) };
        // SAFETY: the context is live.
        unsafe { context.driver.cuCtxPushCurrent_v2(handle)? };
        let held = context.hold();
        context.leave();
        held.map(|()| context)
    }

    fn hold(&mut self) -> Result<()> {
        // SAFETY: the context is current, and each pointer is to a local.
        unsafe {
            self.ordinal = get(|out| self.driver.cuCtxGetDevice(out))?;
            let address = get(|out| self.driver.cuMemAlloc_v2(out, 1))?;
            self.witness = (address, self.attributes(address)?.buffer_id);
            // Retaining a primary context that is not active would create it.
            if get(|active| self.driver.cuDevicePrimaryCtxGetState(self.ordinal, &mut 0, active))?
                != 0
            {
                self.retained = get(|out| self.driver.cuDevicePrimaryCtxRetain(out, self.ordinal))?
                    == self.handle;
                if !self.retained {
                    self.driver.cuDevicePrimaryCtxRelease_v2(self.ordinal)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn limits(&self) -> Result<Limits> {
        const MULTIPROCESSORS: u32 = 16;
        const THREADS_PER_MULTIPROCESSOR: u32 = 39;
        const CAPABILITY: [u32; 2] = [75, 76];
        const SHARED_BYTES_OPT_IN: u32 = 97;
        let attribute = |which| {
            // SAFETY: the pointer is to a local.
            let value =
                get(|out| unsafe { self.driver.cuDeviceGetAttribute(out, which, self.ordinal) });
            value.map(|value| value as u32)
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

    fn attributes(&self, address: u64) -> Result<Attributes> {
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
            self.driver.cuPointerGetAttributes(
                which.len() as u32,
                which.as_ptr(),
                values.as_ptr(),
                address,
            )?
        };
        Ok(found)
    }

    pub(super) fn check(&self, argument: &'static str, region: &Region) -> Result<()> {
        const DEVICE_MEMORY: u32 = 2;
        let found = self.attributes(region.address)?;
        let problem = if found.memory_type != DEVICE_MEMORY {
            "is not device memory: it is on the host, or was freed"
        // Memory from a stream-ordered pool has a device but no context.
        } else if found.ordinal != self.ordinal || ![0, self.handle].contains(&found.context) {
            return Err(Error::other_context(argument));
        } else if region.address + region.bytes > found.start + found.bytes {
            "reaches past the end of its allocation"
        } else {
            return Ok(());
        };
        Err(Error::ForeignMemory { argument, problem })
    }

    /// Makes the context current. Returns whether [`Self::leave`] must follow.
    pub(super) fn enter(&self) -> Result<bool> {
        if self.attributes(self.witness.0)?.buffer_id != self.witness.1 {
            return Err(Error::ContextDestroyed);
        }
        // SAFETY: the context is live, and the pointer is to a local.
        unsafe {
            let push = get(|out| self.driver.cuCtxGetCurrent(out))? != self.handle;
            if push {
                self.driver.cuCtxPushCurrent_v2(self.handle)?;
            }
            Ok(push)
        }
    }

    pub(super) fn leave(&self) {
        // SAFETY: the pointer is to a local. Popping what this thread pushed cannot fail.
        let _ = unsafe { self.driver.cuCtxPopCurrent_v2(&mut 0) };
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: both were acquired in `hold`, and `enter` has shown that the witness is still ours.
        unsafe {
            if let Ok(pushed) = self.enter() {
                let _ = self.driver.cuMemFree_v2(self.witness.0);
                if pushed {
                    self.leave();
                }
            }
            if self.retained {
                let _ = self.driver.cuDevicePrimaryCtxRelease_v2(self.ordinal);
            }
        }
    }
}
