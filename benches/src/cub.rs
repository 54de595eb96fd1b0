//! CUB, through the shims that are built from the folder `cub`.

use anyhow::{Context, Result, ensure};
use libloading::{Library, Symbol};

/// `Args` of the shims. Pointers are device addresses.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Args {
    pub temp: u64,
    pub temp_bytes: usize,
    pub input: u64,
    pub second_input: u64,
    pub third_input: u64,
    pub output: u64,
    pub second_output: u64,
    pub third_output: u64,
    pub count: u64,
    pub stream: usize,
    pub threshold: f64,
    pub lo: f64,
    pub hi: f64,
    pub items: i32,
    pub bins: i32,
    pub width: i32,
    pub height: i32,
    pub stride: i32,
}

pub struct Cub(&'static [Library]);

impl Cub {
    /// Loads the shims from beside this program.
    pub fn load() -> Result<Self> {
        let mut shims = Vec::new();
        for entry in std::fs::read_dir(std::env::current_exe()?.with_file_name(""))? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with("libcub_") {
                // SAFETY: a shim's initialisers only register its kernels. It is never unloaded.
                shims.push(unsafe { Library::new(entry.path()) }?);
            }
        }
        Ok(Self(shims.leak()))
    }

    /// # Safety
    ///
    /// `F` must be the function's signature in its shim.
    unsafe fn function<F>(&self, name: &str) -> Result<Symbol<'static, F>> {
        // SAFETY: the caller's promise.
        let found = self.0.iter().find_map(|shim| unsafe { shim.get(name.as_bytes()) }.ok());
        found.with_context(|| format!("no CUB shim has `{name}`; `cargo xtask bench` builds them"))
    }

    pub fn version(&self) -> Result<String> {
        // SAFETY: this is its signature in the shim.
        let version = unsafe { self.function::<unsafe extern "C" fn() -> i32>("cub_version")?() };
        Ok(format!("{}.{}.{}", version / 100_000, version / 100 % 1000, version % 100))
    }

    /// The shim's function `name`, as a call that enqueues it or, without temp storage, sizes that.
    pub fn method(&self, name: &str) -> Result<impl Fn(&mut Args) -> Result<()> + use<>> {
        // SAFETY: every method of the shim has this signature.
        let method = unsafe { *self.function::<unsafe extern "C" fn(*mut Args) -> i32>(name)? };
        // SAFETY: the pointer is valid. A bad device address faults on the GPU, which the worker reports.
        Ok(move |args: &mut Args| check(unsafe { method(args) }))
    }

    /// Enqueues a kernel that sets the word at `differs` if any of so many `bytes` differs between two addresses.
    pub fn compare(
        &self,
        [left, right]: [u64; 2],
        bytes: usize,
        differs: u64,
        stream: usize,
    ) -> Result<()> {
        // SAFETY: this is its signature in the shim. A bad device address faults on the GPU, which the worker reports.
        check(unsafe {
            self.function::<unsafe extern "C" fn(u64, u64, usize, u64, usize) -> i32>(
                "compare_bytes",
            )?(left, right, bytes, differs, stream)
        })
    }

    /// Enqueues a kernel that only reads.
    pub fn read(&self, address: u64, bytes: usize, blocks: i32, stream: usize) -> Result<()> {
        // SAFETY: this is its signature in the shim, and it writes nothing.
        check(unsafe {
            self.function::<unsafe extern "C" fn(u64, usize, i32, usize) -> i32>("read_bytes")?(
                address, bytes, blocks, stream,
            )
        })
    }
}

fn check(code: i32) -> Result<()> {
    ensure!(code == 0, "the CUB shim returned cudaError {code}");
    Ok(())
}
