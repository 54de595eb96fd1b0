//! `warpfold-candle` with its feature `cuda`, for which candle compiles its own kernels with nvcc. That takes a quarter of an hour.

use crate::shell::{Run, cargo, work_folder, write_all};
use crate::tools;
use anyhow::Result;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

const CRATE: [&str; 2] = ["--package=warpfold-candle", "--features=cuda"];

/// Stands in for nvcc where nothing is linked: it leaves an empty file for each one of PTX, which candle includes.
const NO_NVCC: &str = r#"#!/bin/sh
for source; do :; done
touch "$OUT_DIR/$(basename "$source" .cu).ptx"
"#;

/// A Cargo `command` on it, with a CUDA toolkit. Without a GPU here, candle's kernels are built for an H100.
pub fn with_toolkit(command: &str) -> Result<Command> {
    let toolkit = tools::candle_toolkit()?;
    let (cuda, mut command) =
        (toolkit.join("targets/x86_64-linux"), cargo(&[command, "--release"]));
    command.args(CRATE).env("CARGO_TARGET_DIR", work_folder("candle"));
    command.env("PATH", format!("{}:{}", toolkit.join("bin").display(), env::var("PATH")?));
    command.env("LIBRARY_PATH", env::join_paths([cuda.join("lib"), cuda.join("lib/stubs")])?);
    command.env("LD_LIBRARY_PATH", cuda.join("lib")).env("CUDA_ROOT", cuda);
    if !tools::has_gpu() {
        command.env("CUDA_COMPUTE_CAP", "90");
    }
    Ok(command)
}

/// Runs clippy on it with no toolkit. That has a folder of its own, so that no real build finds the empty kernels.
pub fn lint() -> Result<()> {
    let folder = work_folder("candle-lint");
    write_all(&folder, [("nvcc", NO_NVCC.into())])?;
    fs::set_permissions(folder.join("nvcc"), fs::Permissions::from_mode(0o755))?;
    let mut clippy = cargo(&["clippy", "--all-targets"]);
    clippy.args(CRATE).args(["--", "--deny=warnings"]);
    clippy
        .env("NVCC", folder.join("nvcc"))
        .env("CUDA_COMPUTE_CAP", "90")
        .env("CARGO_TARGET_DIR", &folder)
        .run()
}
