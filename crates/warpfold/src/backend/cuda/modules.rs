//! The kernels that are loaded in a context.

use super::driver::{Driver, Handle, get};
use crate::device::{Lease, Splicer, lock};
use crate::{Error, Result};
use std::sync::Mutex;

/// How many spliced kernels are kept once no plan has them, the most recently planned first.
const MOST_SPLICED: usize = 256;

struct Loaded {
    ptx: &'static str,
    function: Handle,
}

/// A kernel with expressions in its holes.
struct Spliced {
    /// That of the shipped kernel, and what tells the expressions from others.
    ptx: &'static str,
    key: Box<[u8]>,
    module: Handle,
    function: Lease,
}

/// Comparing the text would take longer than a launch, and the address nearly always decides.
fn is_same(ptx: &str, other: &str) -> bool {
    std::ptr::eq(ptx, other) || ptx == other
}

/// Modules are told apart by their PTX, so that two kernels are shared only if they are the same. Their context must
/// be current for every method.
#[derive(Default)]
pub(super) struct Modules {
    shipped: Mutex<Vec<Loaded>>,
    /// The most recently planned is last.
    spliced: Mutex<Vec<Spliced>>,
}

impl Modules {
    /// The function in `ptx`, which may use up to `shared_bytes` of shared memory.
    pub(super) fn function(
        &self,
        driver: &Driver,
        (name, ptx): (&'static str, &'static str),
        shared_bytes: u32,
    ) -> Result<Handle> {
        if let Some(loaded) = lock(&self.shipped).iter().find(|loaded| is_same(loaded.ptx, ptx)) {
            return Ok(loaded.function);
        }
        // Other queues go on meanwhile. At worst two of them load the same kernel.
        let (_, function) = compile(driver, (name, ""), ptx, shared_bytes)?;
        lock(&self.shipped).push(Loaded { ptx, function });
        Ok(function)
    }

    /// The same for what `splice` makes of it, which the `key` stands for.
    pub(super) fn spliced(
        &self,
        driver: &Driver,
        ((name, ptx), key): ((&'static str, &'static str), &[u8]),
        splice: &Splicer<'_>,
        shared_bytes: u32,
    ) -> Result<Lease> {
        let mut all = lock(&self.spliced);
        if let Some(found) =
            all.iter().rposition(|known| *known.key == *key && is_same(known.ptx, ptx))
        {
            all[found..].rotate_left(1);
            return Ok(Lease::clone(&all[all.len() - 1].function));
        }
        drop(all);
        let (module, function) = compile(driver, (name, "fused"), &splice(ptx)?, shared_bytes)?;
        let (lease, mut all) = (Lease::new(function), lock(&self.spliced));
        all.push(Spliced { ptx, key: key.into(), module, function: Lease::clone(&lease) });
        let old = ..all.len().saturating_sub(MOST_SPLICED);
        let unused =
            Vec::from_iter(all.extract_if(old, |old| Lease::strong_count(&old.function) == 1));
        drop(all);
        for old in unused {
            // SAFETY: no plan can launch it any more, and the wait is for the launches that were enqueued.
            let unloaded = unsafe {
                driver.cuCtxSynchronize().and_then(|()| driver.cuModuleUnload(old.module))
            };
            if unloaded.is_err() {
                // That does not concern this plan. The next one tries again.
                lock(&self.spliced).insert(0, old);
            }
        }
        Ok(lease)
    }
}

/// What profilers call a kernel: the words of its `name`, which may be a line of `kernels!`, and of a `suffix`.
fn entry_name(name: &str, suffix: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = ["warpfold"].into_iter().chain(words).chain([suffix]);
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
}

/// Loads a module, and returns it and its function.
fn compile(
    driver: &Driver,
    (name, suffix): (&'static str, &str),
    ptx: &str,
    shared_bytes: u32,
) -> Result<(Handle, Handle)> {
    const ERROR_LOG_AND_ITS_SIZE: [u32; 2] = [5, 6];
    const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
    // Every module ships with the same entry, which the splicer relies on.
    let entry = entry_name(name, suffix);
    let text = ptx.replacen(".entry warpfold(", &format!(".entry {entry}("), 1) + "\0";
    let (entry, mut log) = (entry + "\0", vec![0_u8; 8192]);
    let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
    let options = ERROR_LOG_AND_ITS_SIZE.as_ptr();

    // SAFETY: both texts end in a zero, the log has the size given, and the other pointers are to locals.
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
        let function = get(|out| driver.cuModuleGetFunction(out, module, entry.as_ptr().cast()));
        let loaded = function.and_then(|function| {
            // This is state on the function, so it is raised once and for all plans.
            driver.cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes as i32)?;
            Ok((module, function))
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

#[test]
fn an_entry_is_named_by_an_identifier() {
    assert_eq!(entry_name("sum_f32", "fused"), "warpfold_sum_f32_fused");
    assert_eq!(
        entry_name("SelectIf([f32; 3],\nNah<Größe>)", ""),
        "warpfold_SelectIf_f32_3_Nah_Gr_e"
    );
}
