//! Tests and lints.

use crate::family::Filter;
use crate::shell::{Run, cargo, root, work_folder};
use crate::{candle, tools};
use anyhow::Result;
use std::process::Command;
use std::{env, fs};
use warpfold_build::toolchain::device_cargo;

/// `cargo test` on the test programs of `filter`, with these features for back ends.
fn suite(filter: &Filter, backends: &str) -> Command {
    let mut command = cargo(&["test", "--package=warpfold-tests"]);
    command.args(filter.features(backends));
    command.args(filter.families().iter().map(|family| format!("--test={family}")));
    command
}

/// `cargo test` on all that needs a GPU.
pub fn gpu_tests(filter: &Filter, arguments: &[&str]) -> Result<Command> {
    let mut command = suite(filter, "cust,cudarc");
    if filter.is_everything() {
        command.args(["--test=mixed", "--test=primitives", "--test=ranks", "--test=driver"]);
    }
    tools::for_gpu(command.args(arguments))?;
    Ok(command)
}

pub fn test(filter: &Filter) -> Result<()> {
    if filter.is_everything() {
        without_gpu()?
    } else {
        suite(filter, "emulator").run()?
    }
    if tools::has_gpu() {
        let mut tests = gpu_tests(filter, &["--", "--ignored"])?;
        if !tools::has_nccl() {
            println!("There is no NCCL here, so the tests that need it are skipped.");
            tests.arg("--skip=nccl::");
        }
        return tests.run();
    }
    println!("There is no GPU here, so the tests that need one stay ignored.");
    Ok(())
}

fn without_gpu() -> Result<()> {
    cargo(&["test", "--workspace"]).run()?;
    cargo(&["run", "--package=warpfold", "--example=quickstart"]).run()?;
    cargo(&["run", "--package=points"]).run()?;
    cargo(&["run", "--package=pipeline"]).run()?;
    tools::for_gpu(&mut cargo(&["run", "--package=released"]))?.run()?;
    // These compile kernels for the GPU and link cust, but run nothing there.
    let path = format!("{}:{}", tools::ptxas()?.with_file_name("").display(), env::var("PATH")?);
    tools::for_gpu(&mut cargo(&["test", "--workspace", "--test=consumer", "--", "--ignored"]))?
        .env("PATH", &path)
        .run()?;
    cargo(&["test", "--workspace", "--test=expression", "--", "--ignored", "assembled"])
        .env("PATH", path)
        .run()?;
    let manual = [
        "test",
        "--package=warpfold-tests",
        "--no-default-features",
        "--features=cust,cudarc",
        "--doc",
    ];
    tools::for_gpu(&mut cargo(&manual))?.run()
}

pub fn lint() -> Result<()> {
    cargo(&["fmt", "--all", "--check"]).run()?;
    let deny = ["--", "--deny=warnings"];
    cargo(&["clippy", "--workspace", "--all-targets"]).args(deny).run()?;
    tools::for_gpu(
        cargo(&[
            "clippy",
            "--workspace",
            "--exclude=warpfold-candle",
            "--all-targets",
            "--all-features",
        ])
        .args(deny),
    )?
    .run()?;
    candle::lint()?;

    let mut device =
        device_cargo("clippy", &work_folder("warpfold-device"), Some(&tools::rust_src()?))?;
    device.env_remove("RUSTC_WORKSPACE_WRAPPER").current_dir(root());
    device
        .args([
            "--package=warpfold",
            "--package=warpfold-kernels",
            "--features=warpfold-kernels/table",
        ])
        .args(deny)
        .run()?;

    documentation("warpfold")?;
    documentation("warpfold-build")?;
    documentation("warpfold-nccl")?;
    documentation("warpfold-candle")
}

/// Documents a package as docs.rs does: on its own, with no CUDA, and with the features that its manifest names.
fn documentation(package: &str) -> Result<()> {
    let manifest: toml::Value = toml::from_str(&fs::read_to_string(
        root().join("crates").join(package).join("Cargo.toml"),
    )?)?;
    let setting = |name| {
        ["package", "metadata", "docs", "rs", name]
            .into_iter()
            .try_fold(&manifest, toml::Value::get)
    };
    let features: Vec<String> =
        setting("features").cloned().map_or(Ok(Vec::new()), toml::Value::try_into)?;
    let mut doc =
        cargo(&["doc", "--no-deps", "--package", package, "--features", &features.join(",")]);
    doc.args(setting("all-features").map(|_| "--all-features"));
    // Within the checkout, Cargo's configuration would choose a CUDA version.
    doc.current_dir(env::temp_dir()).arg("--manifest-path").arg(root().join("Cargo.toml"));
    doc.env_remove("CUDA_LIBRARY_PATH").env_remove("CUDARC_CUDA_VERSION");
    doc.env("RUSTDOCFLAGS", "--deny=warnings").env("DOCS_RS", "1");
    doc.env("CARGO_TARGET_DIR", work_folder("docs")).run()
}
