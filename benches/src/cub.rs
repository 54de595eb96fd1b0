//! CUB, through the shim that is built from `cub_shim.cu`.

use anyhow::{Context, Result, ensure};
use libloading::Library;

/// `Args` of the shim. Pointers are device addresses.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Args {
    pub temp: u64,
    pub temp_bytes: usize,
    pub input: u64,
    pub second_input: u64,
    pub output: u64,
    pub second_output: u64,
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

pub struct Cub(&'static Library);

impl Cub {
    /// Loads the shim from beside this program.
    pub fn load() -> Result<Self> {
        let path = std::env::current_exe()?.with_file_name("libcub_shim.so");
        // SAFETY: the shim's initialisers only register its kernels. It is never unloaded.
        let library = unsafe { Library::new(&path) }
            .context("the CUB shim is missing; `cargo xtask bench` builds it")?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    pub fn version(&self) -> Result<String> {
        // SAFETY: this is its signature in the shim.
        let version = unsafe { self.0.get::<unsafe extern "C" fn() -> i32>(b"cub_version")?() };
        Ok(format!("{}.{}.{}", version / 100_000, version / 100 % 1000, version % 100))
    }

    /// The shim's function `name`, as a call that enqueues it or, without temp storage, sizes that.
    pub fn method(&self, name: &str) -> Result<impl Fn(&mut Args) -> Result<()> + use<>> {
        // SAFETY: every method of the shim has this signature.
        let method =
            unsafe { *self.0.get::<unsafe extern "C" fn(*mut Args) -> i32>(name.as_bytes())? };
        // SAFETY: the pointer is valid. A bad device address faults on the GPU, which the worker reports.
        Ok(move |args: &mut Args| check(unsafe { method(args) }))
    }

    /// Enqueues a kernel that only reads.
    pub fn read(&self, address: u64, bytes: usize, blocks: i32, stream: usize) -> Result<()> {
        // SAFETY: this is its signature in the shim, and it writes nothing.
        check(unsafe {
            self.0.get::<unsafe extern "C" fn(u64, usize, i32, usize) -> i32>(b"read_bytes")?(
                address, bytes, blocks, stream,
            )
        })
    }
}

fn check(code: i32) -> Result<()> {
    ensure!(code == 0, "the CUB shim returned cudaError {code}");
    Ok(())
}
