//! Uses the crates as a stranger would: from their packages and from git, outside the checkout.

use crate::shell::{Run, cargo, root, work_folder, write_all};
use crate::{tools, vendored};
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

const PUBLISHED: [&str; 6] = [
    "warpfold-emulator",
    "warpfold-kernels",
    "warpfold",
    "warpfold-build",
    "warpfold-candle",
    "warpfold-nccl",
];
/// crates.io takes a compressed package of up to 10 MB. This leaves room for a release that must not wait.
const MOST_BYTES: u64 = 8_000_000;
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run() -> Result<()> {
    let (outside, target) = (tempfile::tempdir()?, work_folder("outside"));
    let mut package = cargo(&["package", "--no-verify", "--allow-dirty", "--target-dir"]);
    package.arg(&target).args(PUBLISHED.map(|name| format!("--package={name}"))).run()?;

    let mut patches = String::from("[patch.crates-io]\n");
    for name in PUBLISHED {
        let archive = target.join(format!("package/{name}-{VERSION}.crate"));
        let bytes = archive.metadata()?.len();
        println!("{name} packs to {bytes} bytes");
        ensure!(bytes < MOST_BYTES, "{name} is over its budget of {MOST_BYTES} bytes");
        Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(outside.path()).run()?;
        patches += &format!("{name} = {{ path = '../{name}-{VERSION}' }}\n");
    }
    try_out(&outside.path().join("packaged"), &format!("version = '{VERSION}'"), &patches)?;
    let packages = PUBLISHED.map(|name| outside.path().join(format!("{name}-{VERSION}")));
    vendored::try_out(
        &outside.path().join("vendored"),
        &outside.path().join("packaged"),
        &packages,
    )?;
    // Cargo clones the last commit, so uncommitted changes are not part of this round.
    try_out(&outside.path().join("from-git"), &format!("git = 'file://{}'", root().display()), "")
}

/// Builds an example of each crate in a new workspace that gets warpfold from `source`.
fn try_out(folder: &Path, source: &str, patches: &str) -> Result<()> {
    let header = |name: &str| {
        format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\nwarpfold = {{ {source} }}\n"
        )
    };
    let for_points = format!(
        "bytemuck = {{ version = '1', features = ['derive'] }}\ncust = {{ version = '0.3', optional = true }}\n\
         [build-dependencies]\nwarpfold-build = {{ {source} }}\n[features]\ncust = ['dep:cust', 'warpfold/cust']\n"
    );
    let read = |path: &str| fs::read_to_string(root().join(path));
    let files = [
        (
            "Cargo.toml",
            format!(
                "[workspace]\nresolver = '3'\nmembers = ['quickstart', 'points', 'ranks', 'tensors']\n{patches}"
            ),
        ),
        ("quickstart/Cargo.toml", header("quickstart")),
        ("quickstart/src/main.rs", read("crates/warpfold/examples/quickstart.rs")?),
        ("ranks/Cargo.toml", header("ranks") + &format!("warpfold-nccl = {{ {source} }}\n")),
        ("ranks/src/main.rs", read("crates/warpfold-nccl/examples/group_by.rs")?),
        (
            "tensors/Cargo.toml",
            header("tensors")
                + &format!("candle-core = '0.11'\nwarpfold-candle = {{ {source} }}\n"),
        ),
        // Its example needs a GPU and the CUDA toolkit.
        (
            "tensors/src/lib.rs",
            "#![cfg(test)]\n".to_owned() + &read("crates/warpfold-candle/tests/cpu.rs")?,
        ),
        ("points/Cargo.toml", header("points") + &for_points),
        ("points/build.rs", read("examples/points/build.rs")?),
        ("points/src/main.rs", read("examples/points/src/main.rs")?),
        ("points/src/kernels.rs", read("examples/points/src/kernels.rs")?),
    ];
    write_all(folder, files)?;

    let there = |arguments: &[&str]| {
        let mut command = cargo(arguments);
        command
            .arg("--quiet")
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", work_folder("outside"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        command
    };
    there(&["run", "--package=quickstart"]).run()?;
    there(&["run", "--package=points"]).run()?;
    there(&["run", "--package=ranks"]).run()?;
    there(&["test", "--package=tensors", "--lib"]).run()?;
    tools::for_gpu(&mut there(&[
        if tools::has_gpu() { "run" } else { "build" },
        "--package=points",
        "--features=cust",
    ]))?
    .run()?;
    println!("with `{source}`, the examples run and the cust build links");
    Ok(())
}
