//! Everything that needs a GPU, built for a host that has only the driver.

use crate::shell::{Run, cargo, root, work_folder};
use crate::{bench, check, tools};
use anyhow::{Result, ensure};
use std::fs;
use std::process::Command;

const MOST_BYTES: u64 = 40_000_000;

pub fn run() -> Result<()> {
    let mut tests = check::gpu_tests(&["--no-run"])?.built()?;
    let packages =
        ["--package=demo", "--package=points", "--package=pipeline", "--package=pytorch"];
    let mut build = cargo(&["build", "--release", "--all-features"]);
    let mut examples = tools::for_gpu(build.args(packages))?.built()?;
    let files = [
        ("suite", tests.take("suite")?),
        ("driver", tests.take("driver")?),
        ("demo", examples.take("demo")?),
        ("points", examples.take("points")?),
        ("pipeline", examples.take("pipeline")?),
        ("libwarpfold_pytorch.so", examples.take("warpfold_pytorch")?),
        ("check.py", root().join("examples/pytorch/check.py")),
        ("bench", bench::program()?),
        (bench::SHIM, bench::shim("sm_90")?),
    ];

    let (staging, folder) = (work_folder("bundle"), root().join("bundle"));
    fs::create_dir_all(&staging)?;
    fs::create_dir_all(&folder)?;
    files.iter().try_for_each(|(name, path)| fs::copy(path, staging.join(name)).map(drop))?;
    let archive = folder.join("programs.tar.gz");
    Command::new("tar")
        .arg("-czf")
        .arg(&archive)
        .arg("-C")
        .arg(staging)
        .args(files.map(|file| file.0))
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
