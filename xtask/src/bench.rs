//! Builds the benchmark and the shims through which it calls CUB.

use crate::family::Filter;
use crate::shell::{Run, cargo, root, work_folder};
use crate::tools;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The name and path of the shim `name`, rebuilt if its source changed.
fn shim(name: &str, architecture: &str, nvcc: &dyn Fn() -> Command) -> Result<(String, PathBuf)> {
    let (sources, folder) =
        (root().join("benches/cub"), work_folder("cub-shim").join(architecture));
    let (file, source) = (format!("libcub_{name}.so"), sources.join(format!("{name}.cu")));
    let (library, built_from) = (folder.join(&file), folder.join(format!("{name}.source")));
    let text = [fs::read(sources.join("shim.cuh"))?, fs::read(&source)?].concat();
    if fs::read(&built_from).ok().as_ref() != Some(&text) {
        eprintln!("compiling the CUB shim {name}");
        fs::create_dir_all(&folder)?;
        nvcc().arg(source).arg("-o").arg(&library).run()?;
        fs::write(built_from, text)?;
    }
    Ok((file, library))
}

/// The shim of each family, and the one that measures the card.
pub fn shims(filter: &Filter, architecture: &str) -> Result<Vec<(String, PathBuf)>> {
    let (program, headers) = (tools::nvcc()?, tools::cub_headers()?);
    let nvcc = || {
        let mut nvcc = Command::new(&program);
        nvcc.args([
            "-O3",
            "-std=c++17",
            "-shared",
            "-Xcompiler=-fPIC",
            &format!("-arch={architecture}"),
        ]);
        nvcc.arg("-I").arg(headers.join("cccl")).arg("-I").arg(&headers);
        nvcc
    };
    let names: Vec<_> =
        filter.families().iter().map(ToString::to_string).chain(["card".into()]).collect();
    names.par_iter().map(|name| shim(name, architecture, &nvcc)).collect()
}

pub fn program(filter: &Filter) -> Result<PathBuf> {
    let mut build = cargo(&["build", "--release", "--package=warpfold-benches"]);
    tools::for_gpu(build.args(filter.features("cust")))?.built()?.take("bench")
}

/// The benchmark, with the shims for this machine's GPU beside it.
pub fn for_this_host(filter: &Filter) -> Result<PathBuf> {
    ensure!(
        tools::has_gpu(),
        "the benchmark needs an NVIDIA GPU; `cargo xtask bundle` builds it for another host"
    );
    let program = program(filter)?;
    for (name, path) in shims(filter, "native")? {
        fs::copy(path, program.with_file_name(name))?;
    }
    Ok(program)
}
