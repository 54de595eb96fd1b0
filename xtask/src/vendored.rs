//! Builds a user's kernels where least is given: from vendored sources with no network, on the newest Rust, in a library
//! whose own lock file is stale, and under settings that must not reach the device build.

use crate::shell::{Run, cargo, root, work_folder, write_all};
use crate::tools;
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use warpfold_build::toolchain::RUST_SRC;

const LIBRARY: &str = "
    package = { name = 'shapes', version = '1.0.0', edition = '2024' }
    dependencies = { warpfold = '0', bytemuck = { version = '1', features = ['derive'] } }
    build-dependencies.warpfold-build = '0'";
const STALE_LOCK: &str = "version = 4
    package = [{ name = 'shapes', version = '1.0.0' }, { name = 'warpfold', version = '0.0.1' }]";
const APPLICATION: &str = "
    package = { name = 'application', edition = '2024' }
    dependencies = { shapes = '1', warpfold = { version = '0', features = ['raw'] } }";
const CONFIG: &str = "
    source = { crates-io.replace-with = 'vendored', vendored.directory = 'vendor' }
    build.warnings = 'deny'
    resolver.lockfile-path = 'Cargo.lock'";

/// `user` is a workspace that uses the unpacked `packages`.
pub fn try_out(folder: &Path, user: &Path, packages: &[PathBuf]) -> Result<()> {
    let vendor = folder.join("vendor");
    cargo(&["vendor", "--quiet", "--respect-source-config"])
        .arg(&vendor)
        .current_dir(user)
        .stdout(Stdio::null())
        .run()?;
    Command::new("cp").arg("-r").args(packages).arg(&vendor).run()?;
    let read = |path: &str| fs::read_to_string(root().join("examples/points").join(path));
    write_all(
        folder,
        [
            ("vendor/shapes/Cargo.toml", LIBRARY.into()),
            ("vendor/shapes/Cargo.lock", STALE_LOCK.into()),
            ("vendor/shapes/build.rs", read("build.rs")?),
            ("vendor/shapes/src/kernels.rs", read("src/kernels.rs")?),
            ("vendor/shapes/src/lib.rs", "pub mod kernels;".into()),
            ("Cargo.toml", APPLICATION.into()),
            ("src/lib.rs", "pub use shapes::kernels;".into()),
            (".cargo/config.toml", CONFIG.into()),
        ],
    )?;
    for package in fs::read_dir(&vendor)? {
        let checksums = package?.path().join(".cargo-checksum.json");
        if !checksums.exists() {
            fs::write(checksums, r#"{"files": {}}"#)?;
        }
    }

    let rust = tools::newest_rust()?;
    let check = |option: &str| {
        let mut command = Command::new(rust.join("bin/cargo"));
        command.args(["check", "--quiet", option]).current_dir(folder);
        command
            .env("RUSTC", rust.join("bin/rustc"))
            .env_remove(RUST_SRC)
            .env("CARGO_HOME", folder.join("home"));
        command
            .env("CARGO_TARGET_DIR", work_folder("vendored,offline"))
            .env("CARGO_BUILD_WARNINGS", "deny")
            .run()
    };
    check("--offline")?;
    ensure!(check("--frozen").is_ok(), "the device build changed the application's lock file");
    print!(
        "vendored and offline, a library's kernels build on {}",
        Command::new(rust.join("bin/rustc")).arg("-V").read()?
    );
    Ok(())
}
