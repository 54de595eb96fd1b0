//! Builds the benchmark and the shim through which it calls CUB.

use crate::shell::{Run, cargo, root, work_folder};
use crate::tools;
use anyhow::{Result, ensure};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub const SHIM: &str = "libcub_shim.so";

/// The shim for `architecture`, rebuilt if its source changed.
pub fn shim(architecture: &str) -> Result<PathBuf> {
    let (source, folder) =
        (root().join("benches/cub_shim.cu"), work_folder("cub-shim").join(architecture));
    let (library, built_from) = (folder.join(SHIM), folder.join("cub_shim.cu"));
    if fs::read(&built_from).ok() != Some(fs::read(&source)?) {
        let headers = tools::cub_headers()?;
        let mut nvcc = Command::new(tools::nvcc()?);
        nvcc.args([
            "-O3",
            "-std=c++17",
            "-shared",
            "-Xcompiler=-fPIC",
            &format!("-arch={architecture}"),
        ]);
        eprintln!("compiling CUB, which takes a minute or two");
        fs::create_dir_all(&folder)?;
        nvcc.arg("-I")
            .arg(headers.join("cccl"))
            .arg("-I")
            .arg(headers)
            .arg(&source)
            .arg("-o")
            .arg(&library)
            .run()?;
        fs::copy(source, built_from)?;
    }
    Ok(library)
}

pub fn program() -> Result<PathBuf> {
    tools::for_gpu(&mut cargo(&[
        "build",
        "--release",
        "--package=warpfold-benches",
        "--features=cust",
    ]))?
    .built()?
    .take("bench")
}

/// The benchmark, with a shim for this machine's GPU beside it.
pub fn for_this_host() -> Result<PathBuf> {
    ensure!(
        tools::has_gpu(),
        "the benchmark needs an NVIDIA GPU; `cargo xtask bundle` builds it for another host"
    );
    let program = program()?;
    fs::copy(shim("native")?, program.with_file_name(SHIM))?;
    Ok(program)
}
