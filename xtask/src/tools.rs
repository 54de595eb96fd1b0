//! Finds or fetches what a command needs beyond Rust. Everything fetched goes under `target/tools`.

use crate::shell::{Run, work_folder};
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};
use warpfold_build::toolchain;

const CUDA: &str = "13.0";

/// The release of NVIDIA's CCCL headers that holds the CUB we compare with.
const CCCL: &str = "nvidia-cuda-cccl==13.3.5.0.6";

/// The folder `name` of the tools, filled by `fetch` unless an earlier call finished doing so.
fn fetched(name: &str, fetch: impl FnOnce(&PathBuf) -> Result<()>) -> Result<PathBuf> {
    let folder = work_folder("tools").join(name);
    let done = folder.join(".complete");
    if !done.exists() {
        eprintln!("fetching {name}");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fetch(&folder)?;
        fs::write(done, "")?;
    }
    Ok(folder)
}

fn conda(name: &str, arguments: &[&str]) -> Result<PathBuf> {
    fetched(name, |folder| {
        let is_installed = |program: &&str| Command::new(program).arg("--version").output().is_ok();
        let program = ["micromamba", "mamba", "conda"].into_iter().find(is_installed);
        let program = program
            .with_context(|| format!("{name} comes from conda-forge: install micromamba"))?;
        let mut create = Command::new(program);
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel=conda-forge",
            "--prefix",
        ]);
        create.arg(folder).args(arguments).stdout(Stdio::null()).run()
    })
}

/// The `library` folder of this Rust's source.
pub fn rust_src() -> Result<PathBuf> {
    if let Some(folder) = env::var_os(toolchain::RUST_SRC) {
        return Ok(folder.into());
    }
    let version = Command::new("rustc").arg("--version").read()?;
    let version = version.split(' ').nth(1).context("rustc printed no version")?;
    let name = format!("rust-src-{version}");

    let own = toolchain::own_source()?;
    if !own.exists() && !work_folder("tools").join(&name).exists() {
        // Where rustup is missing or cannot download, conda-forge has the same source.
        let _ = Command::new("rustup").args(["component", "add", "rust-src"]).output();
    }
    if own.exists() {
        return Ok(own);
    }
    let prefix = conda(&name, &["--no-deps", &format!("rust-src={version}")]);
    Ok(prefix
        .context("rustup could not add the rust-src component")?
        .join("lib/rustlib/src/rust/library"))
}

/// The root of conda-forge's latest Rust, with its source. It links with the system's C compiler.
pub fn newest_rust() -> Result<PathBuf> {
    let host = format!("rust-std-{}-unknown-linux-gnu", env::consts::ARCH);
    conda("newest-rust", &["--no-deps", "rust", "rust-src", &host])
}

pub fn ptxas() -> Result<PathBuf> {
    Ok(conda("ptxas", &["--no-deps", &format!("cuda-nvcc-tools={CUDA}")])?.join("bin/ptxas"))
}

pub fn nvcc() -> Result<PathBuf> {
    let packages = [format!("cuda-nvcc-impl={CUDA}"), format!("cuda-cudart-static={CUDA}")];
    Ok(conda("nvcc", &[&packages[0], &packages[1]])?.join("bin/nvcc"))
}

/// The root of nvcc and of the libraries that candle links.
pub fn candle_toolkit() -> Result<PathBuf> {
    let packages = "cuda-nvcc-impl cuda-cudart-static cuda-cudart-dev cuda-driver-dev_linux-64 libcublas-dev libcurand-dev cuda-nvrtc-dev";
    conda(
        "candle-cuda",
        &Vec::from_iter(packages.split(' ').chain([&*format!("cuda-version={CUDA}")])),
    )
}

/// The folder that holds `cccl`, with CUB in it, and the headers that those include.
pub fn cub_headers() -> Result<PathBuf> {
    let install = |folder: &PathBuf| {
        let pip = ["-m", "pip", "install", "--quiet", "--no-deps", CCCL, "--target"];
        Command::new("python3").args(pip).arg(folder).stdout(Stdio::null()).run()
    };
    Ok(fetched(&CCCL.replace("==", "-"), install)?.join("nvidia/cu13/include"))
}

/// Whether the driver is installed and sees a device.
pub fn has_gpu() -> bool {
    let count = || -> Result<i32, libloading::Error> {
        // SAFETY: this is NVIDIA's driver library, and these are the signatures in its header.
        unsafe {
            // Leaked, as the driver's threads must not outlive its code.
            let driver = Box::leak(Box::new(libloading::Library::new("libcuda.so.1")?));
            let mut count = 0;
            if driver.get::<unsafe extern "C" fn(u32) -> i32>(b"cuInit")?(0) == 0 {
                driver.get::<unsafe extern "C" fn(*mut i32) -> i32>(b"cuDeviceGetCount")?(
                    &mut count,
                );
            }
            Ok(count)
        }
    };
    count().is_ok_and(|count| count > 0)
}

/// A folder that cust's build script accepts as a CUDA installation. It holds only a `libcuda.so` to
/// link to: the installed driver, or NVIDIA's stub where there is none.
pub fn cuda_link_folder() -> Result<PathBuf> {
    let loaded =
        has_gpu().then(|| fs::read_to_string("/proc/self/maps")).transpose()?.unwrap_or_default();
    let driver = loaded
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]))
        .find(|path| path.contains("/libcuda.so"));
    let library = match driver {
        Some(path) => PathBuf::from(path),
        None => conda("libcuda-stub", &["--no-deps", &format!("cuda-driver-dev_linux-64={CUDA}")])?
            .join("targets/x86_64-linux/lib/stubs/libcuda.so"),
    };
    let folder = work_folder("tools").join("cuda-link");
    let link = folder.join("lib64/stubs/libcuda.so");
    if fs::read_link(&link).ok().as_ref() != Some(&library) {
        fs::create_dir_all(folder.join("lib64/stubs"))?;
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(library, link)?;
    }
    Ok(folder)
}

/// Gives a Cargo command what it needs to link cust and to compile users' kernels.
pub fn for_gpu(command: &mut Command) -> Result<&mut Command> {
    let source = rust_src()?;
    if source != toolchain::own_source()? {
        command.env(toolchain::RUST_SRC, source);
    }
    Ok(command.env("CUDA_LIBRARY_PATH", cuda_link_folder()?))
}

pub fn has_nccl() -> bool {
    // SAFETY: this is NCCL's name, and it stays loaded.
    unsafe { libloading::Library::new("libnccl.so.2") }.map(std::mem::forget).is_ok()
}
