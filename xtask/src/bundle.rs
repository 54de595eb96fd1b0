//! Everything that needs a GPU, built for a host that has only the driver.

use crate::family::Filter;
use crate::shell::{Run, cargo, root, work_folder};
use crate::{bench, check, tools};
use anyhow::{Result, ensure};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const MOST_BYTES: u64 = 40_000_000;

/// The examples and the program of the first release, which use every family.
fn examples() -> Result<Vec<(String, PathBuf)>> {
    let packages =
        ["demo", "points", "pipeline", "released", "tpch", "sampling", "jobs", "pytorch"]
            .map(|name| format!("--package={name}"));
    let programs = [
        "demo", "points", "pipeline", "released", "tpch", "sampling", "routing", "voxels",
        "splats", "sparse",
    ];
    let mut build = cargo(&["build", "--release", "--all-features"]);
    let mut built = tools::for_gpu(build.args(packages))?.built()?;
    let mut files = vec![("libwarpfold_pytorch.so".into(), built.take("warpfold_pytorch")?)];
    files.extend(
        ["check.py", "jobs.py"]
            .map(|name| (name.into(), root().join("examples/pytorch").join(name))),
    );
    for name in programs {
        files.push((name.into(), built.take(name)?));
    }
    Ok(files)
}

pub fn run(filter: &Filter) -> Result<()> {
    let mut files = vec![("bench".into(), bench::program(filter)?)];
    files.extend(bench::shims(filter, "sm_90")?);
    let mut tests = check::gpu_tests(filter, &["--no-run"])?.built()?;
    let mut names: Vec<_> = filter.families().iter().map(ToString::to_string).collect();
    if filter.is_everything() {
        names.extend(["mixed", "primitives", "ranks", "driver"].map(String::from));
        files.extend(examples()?);
    }
    for name in names {
        files.push((format!("test-{name}"), tests.take(&name)?));
    }

    let (staging, folder) = (work_folder("bundle"), root().join("bundle"));
    fs::create_dir_all(&staging)?;
    fs::create_dir_all(&folder)?;
    files.iter().try_for_each(|(name, path)| fs::copy(path, staging.join(name)).map(drop))?;
    let archive = folder.join("programs.tar.xz");
    Command::new("tar")
        // The programs repeat the same PTX, which only a dictionary that reaches across several of them can find.
        .env("XZ_OPT", "-T1 --lzma2=preset=3,dict=192M")
        .arg("-cJf")
        .arg(&archive)
        .arg("-C")
        .arg(staging)
        .args(files.iter().map(|file| &file.0))
        .run()?;
    fs::copy(root().join("xtask/run.sh"), folder.join("run.sh"))?;

    let bytes = archive.metadata()?.len();
    ensure!(bytes < MOST_BYTES, "the bundle has {bytes} bytes; the limit is {MOST_BYTES}");
    println!(
        "{} holds {} MB; copy it to the GPU host and start run.sh there",
        folder.display(),
        bytes / 1_000_000
    );
    Ok(())
}
