//! The kernels that are loaded in a context.

use super::driver::{Driver, Handle, get};
use crate::device::lock;
use crate::{Error, Result};
use std::sync::Mutex;

struct Loaded {
    ptx: &'static str,
    function: Handle,
}

/// Modules are told apart by their PTX, so that two kernels are shared only if they are the same. Their context must
/// be current for every method.
#[derive(Default)]
pub(super) struct Modules(Mutex<Vec<Loaded>>);

impl Modules {
    /// The function in `ptx`, which may use up to `shared_bytes` of shared memory.
    pub(super) fn function(
        &self,
        driver: &Driver,
        (name, ptx): (&'static str, &'static str),
        shared_bytes: u32,
    ) -> Result<Handle> {
        // Comparing the text would take longer than a launch, and the address nearly always decides.
        let is_same = |loaded: &&Loaded| std::ptr::eq(loaded.ptx, ptx) || loaded.ptx == ptx;
        if let Some(loaded) = lock(&self.0).iter().find(is_same) {
            return Ok(loaded.function);
        }
        // Other queues go on meanwhile. At worst two of them load the same kernel.
        let loaded = compile(driver, name, ptx, shared_bytes)?;
        let function = loaded.function;
        lock(&self.0).push(loaded);
        Ok(function)
    }
}

fn compile(
    driver: &Driver,
    name: &'static str,
    ptx: &'static str,
    shared_bytes: u32,
) -> Result<Loaded> {
    const ERROR_LOG_AND_ITS_SIZE: [u32; 2] = [5, 6];
    const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
    let (text, mut log) = (format!("{ptx}\0"), vec![0_u8; 8192]);
    let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
    let options = ERROR_LOG_AND_ITS_SIZE.as_ptr();

    // SAFETY: the text ends in a zero, the log has the size given, and the other pointers are to locals.
    unsafe {
        let load =
            |out| driver.cuModuleLoadDataEx(out, text.as_ptr(), 2, options, values.as_mut_ptr());
        let module = match get(load) {
            Err(Error::Driver { name: cause, .. }) => {
                let version = get(|out| driver.cuDriverGetVersion(out))?;
                return Err(load_error(name, cause, ptx, version, &log));
            }
            loaded => loaded?,
        };
        let function = get(|out| driver.cuModuleGetFunction(out, module, c"warpfold".as_ptr()));
        let loaded = function.and_then(|function| {
            // This is state on the function, so it is raised once and for all plans.
            driver.cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes as i32)?;
            Ok(Loaded { ptx, function })
        });
        loaded.inspect_err(|_| _ = driver.cuModuleUnload(module))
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
