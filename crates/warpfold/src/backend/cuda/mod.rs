//! The device behind every GPU back end: one CUDA stream.

mod context;
mod driver;

pub(super) use driver::{Driver, Handle};

use crate::device::{Device, Entered, RawCode, RawFunction, Region, lock};
use crate::{Error, Result};
use context::Context;
use driver::{OUT_OF_MEMORY, get};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use warpfold_kernels::launch::{Geometry, Limits};

const PER_THREAD_STREAM: Handle = 2;

pub(super) struct Gpu {
    stream: Handle,
    /// Keeps the stream alive. It is dropped before the context is let go.
    owner: Option<Box<dyn Send + Sync>>,
    context: Context,
    limits: Limits,
    /// Module and function by their PTX, so that two kernels are shared only if they are the same.
    modules: Mutex<HashMap<&'static str, (Handle, Handle)>>,
    /// Allocations that were dropped during a graph capture, when freeing is not allowed.
    unfreed: Mutex<Vec<u64>>,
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
        if stream == PER_THREAD_STREAM {
            return Err(Error::unsupported(
                "the per-thread stream is a different stream on each thread, so it cannot order a queue's work; \
                 use a stream of your own",
            ));
        }
        let driver = Driver::load()?;
        // SAFETY: the caller's promise.
        let context = unsafe {
            let handle =
                context.map_or_else(|| get(|out| driver.cuStreamGetCtx(stream, out)), Ok)?;
            Context::new(driver, handle)?
        };
        let (limits, owner) = (context.limits()?, Some(Box::new(owner) as _));
        Ok(Arc::new(Self {
            stream,
            owner,
            context,
            limits,
            modules: Mutex::default(),
            unfreed: Mutex::default(),
        }))
    }

    fn driver(&self) -> &Driver {
        &self.context.driver
    }

    fn compile(&self, name: &'static str, ptx: &str) -> Result<(Handle, Handle)> {
        const ERROR_LOG_AND_ITS_SIZE: [u32; 2] = [5, 6];
        const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
        let (driver, text, mut log) = (self.driver(), format!("{ptx}\0"), vec![0_u8; 8192]);
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        let options = ERROR_LOG_AND_ITS_SIZE.as_ptr();

        // SAFETY: the text ends in a zero, the log has the size given, and the other pointers are to locals.
        unsafe {
            let module = match get(|out| {
                driver.cuModuleLoadDataEx(out, text.as_ptr(), 2, options, values.as_mut_ptr())
            }) {
                Err(Error::Driver { name: cause, .. }) => {
                    return Err(load_error(
                        name,
                        cause,
                        ptx,
                        get(|out| driver.cuDriverGetVersion(out))?,
                        &log,
                    ));
                }
                loaded => loaded?,
            };
            let function = get(|out| driver.cuModuleGetFunction(out, module, c"warpfold".as_ptr()))
                .and_then(|function| {
                    // This is state on the function, so it is raised once and for all plans.
                    driver.cuFuncSetAttribute(
                        function,
                        MAX_DYNAMIC_SHARED_BYTES,
                        self.limits.shared_bytes as i32,
                    )?;
                    Ok((module, function))
                });
            function.inspect_err(|_| _ = driver.cuModuleUnload(module))
        }
    }

    /// Waits for the stream and frees what is due, unless a capture forbids both. Returns whether it did.
    fn settle(&self) -> bool {
        if matches!(self.check_may_wait(), Err(Error::Unsupported { .. })) {
            return false;
        }
        // After a fault these fail, and the memory goes with the context.
        let _ = self.synchronize();
        for address in lock(&self.unfreed).drain(..) {
            // SAFETY: the address is from `allocate`, and the stream is done with it.
            let _ = unsafe { self.driver().cuMemFree_v2(address) };
        }
        true
    }
}

fn load_error(
    kernel: &'static str,
    cause: String,
    ptx: &str,
    driver_version: i32,
    log: &[u8],
) -> Error {
    let log =
        log.split(|&byte| byte == 0).next().filter(|log| !log.is_empty()).unwrap_or(b"(empty)");
    Error::KernelLoad {
        kernel,
        cause,
        ptx_version: ptx
            .lines()
            .find_map(|line| line.strip_prefix(".version "))
            .unwrap_or("?")
            .into(),
        driver_version: format!("{}.{}", driver_version / 1000, driver_version % 1000 / 10),
        log: String::from_utf8_lossy(log).into_owned(),
    }
}

impl Device for Gpu {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn enter(&self) -> Result<bool> {
        self.context.enter()
    }

    fn leave(&self) {
        self.context.leave();
    }

    fn check(&self, argument: &'static str, region: &Region) -> Result<()> {
        self.context.check(argument, region)
    }

    fn check_may_wait(&self) -> Result<()> {
        // SAFETY: the stream is live, and the pointer is to a local.
        match get(|out| unsafe { self.driver().cuStreamIsCapturing(self.stream, out) })? {
            0 => Ok(()),
            _ => Err(Error::unsupported(
                "this call allocates or waits, but the stream is capturing a graph; capture only the `run` of plans",
            )),
        }
    }

    fn load(&self, code: RawCode) -> Result<RawFunction> {
        let no_ptx = || {
            Error::unsupported(format!("`{}` was built with no GPU back end enabled", code.name))
        };
        let ptx = code.ptx.ok_or_else(no_ptx)?;
        let mut modules = lock(&self.modules);
        if !modules.contains_key(ptx) {
            modules.insert(ptx, self.compile(code.name, ptx)?);
        }
        Ok(RawFunction { code, handle: modules[ptx].1 })
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        // SAFETY: the pointer is to a local.
        get(|out| unsafe { self.driver().cuMemAlloc_v2(out, bytes.max(1)) }).map_err(|error| {
            match error {
                Error::Driver { code: OUT_OF_MEMORY, .. } => {
                    Error::OutOfMemory { bytes: bytes as u128 }
                }
                other => other,
            }
        })
    }

    unsafe fn free(&self, address: u64) {
        lock(&self.unfreed).push(address);
        self.settle();
    }

    unsafe fn launch(
        &self,
        function: RawFunction,
        geometry: Geometry,
        parameter: *const u8,
        _: &[Region],
    ) -> Result<()> {
        let Geometry { blocks, threads, shared_bytes } = geometry;
        let (handle, extra) = (function.handle, std::ptr::null());
        // SAFETY: the caller's promise. The driver copies the parameter before it returns.
        unsafe {
            self.driver().cuLaunchKernel(
                handle,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                self.stream,
                &parameter,
                extra,
            )
        }
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.driver().cuMemsetD8Async(address, 0, bytes, self.stream) }
    }

    unsafe fn upload(&self, address: u64, from: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise; `from` is borrowed until the copy is done.
        unsafe {
            self.driver().cuMemcpyHtoDAsync_v2(address, from.as_ptr(), from.len(), self.stream)?
        };
        self.synchronize()
    }

    unsafe fn download(&self, address: u64, into: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise; `into` is borrowed until the copy is done.
        unsafe {
            self.driver().cuMemcpyDtoHAsync_v2(
                into.as_mut_ptr(),
                address,
                into.len(),
                self.stream,
            )?
        };
        self.synchronize()
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { self.driver().cuStreamSynchronize(self.stream) }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let owner = self.owner.take();
        let Ok(_entered) = Entered::new(self) else {
            // The stream went with its context, and its owner would destroy it a second time.
            return std::mem::forget(owner);
        };
        if self.settle() {
            for (_, (module, _)) in lock(&self.modules).drain() {
                // SAFETY: no plan is left, and the stream has finished its kernels.
                let _ = unsafe { self.driver().cuModuleUnload(module) };
            }
        }
        drop(owner);
    }
}
