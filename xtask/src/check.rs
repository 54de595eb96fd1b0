//! Tests and lints.

use crate::shell::{Run, cargo, work_folder};
use crate::tools;
use anyhow::Result;
use std::process::Command;
use warpfold_build::device::device_cargo;

/// `cargo test` on the suite's GPU back ends alone.
pub fn gpu_tests(arguments: &[&str]) -> Result<Command> {
    let mut command = cargo(&[
        "test",
        "--package=warpfold-tests",
        "--no-default-features",
        "--features=cust,cudarc",
    ]);
    tools::for_gpu(command.args(["--test=suite", "--test=driver"]).args(arguments))?;
    Ok(command)
}

pub fn test() -> Result<()> {
    cargo(&["test", "--workspace"]).run()?;
    cargo(&["run", "--package=warpfold", "--example=quickstart"]).run()?;
    cargo(&["run", "--package=points"]).run()?;
    cargo(&["run", "--package=pipeline"]).run()?;
    // These compile kernels for the GPU and link cust, but run nothing there.
    tools::for_gpu(&mut cargo(&["test", "--workspace", "--test=consumer", "--", "--ignored"]))?
        .run()?;
    let manual = [
        "test",
        "--package=warpfold-tests",
        "--no-default-features",
        "--features=cust,cudarc",
        "--doc",
    ];
    tools::for_gpu(&mut cargo(&manual))?.run()?;

    if tools::has_gpu() {
        return gpu_tests(&["--", "--ignored"])?.run();
    }
    println!("There is no GPU here, so the tests that need one stay ignored.");
    Ok(())
}

pub fn lint() -> Result<()> {
    cargo(&["fmt", "--all", "--check"]).run()?;
    let deny = ["--", "--deny=warnings"];
    cargo(&["clippy", "--workspace", "--all-targets"]).args(deny).run()?;
    tools::for_gpu(
        cargo(&["clippy", "--workspace", "--all-targets", "--all-features"]).args(deny),
    )?
    .run()?;

    let mut device =
        device_cargo("clippy", &work_folder("warpfold-device"), Some(&tools::rust_src()?))?;
    device.env_remove("RUSTC_WORKSPACE_WRAPPER").current_dir(crate::shell::root());
    device
        .args([
            "--package=warpfold",
            "--package=warpfold-kernels",
            "--features=warpfold-kernels/table",
        ])
        .args(deny)
        .run()?;

    let mut doc = cargo(&[
        "doc",
        "--no-deps",
        "--all-features",
        "--package=warpfold",
        "--package=warpfold-build",
    ]);
    // As on docs.rs, with no CUDA.
    doc.env("RUSTDOCFLAGS", "--deny=warnings").env("DOCS_RS", "1").env_remove("CUDA_LIBRARY_PATH");
    doc.env("CARGO_TARGET_DIR", work_folder("docs")).run()
}
