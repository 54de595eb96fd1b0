//! Compiles your own predicates, reducers and transforms into warpfold's kernels.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! warpfold_build::compile(["src/kernels.rs"]);
//! ```
//!
//! With no GPU back end enabled on `warpfold` this compiles nothing, and the kernels run on the
//! emulator. With one, it needs the `rust-src` component, or `WARPFOLD_RUST_SRC` set to the `library`
//! folder of the source of the same Rust version.
//!
//! In a build of a whole workspace, one member's GPU back end is enabled for all. To compile PTX only for members that have one of
//! certain features of their own, list those in the workspace's manifest:
//!
//! ```toml
//! [workspace.metadata.warpfold]
//! gpu-features = ["cuda"]
//! ```

mod application;
#[doc(hidden)]
pub mod device;
mod package;
#[doc(hidden)]
pub mod ptx;
#[doc(hidden)]
pub mod ptxas;
mod source;
#[doc(hidden)]
pub mod toolchain;

use anyhow::{Context, Result, bail};
use application::Application;
use device::DeviceCrate;
use package::Package;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Compiles the kernels that `warpfold::kernels!` names in `files`, which are relative to the package.
///
/// For the GPU each file is a `no_std` module at the crate's root, named after the file. It may use
/// `core`, `warpfold::math`, the other listed files, and the package's dependencies that build without `std`.
///
/// A failure is reported to Cargo, which fails the build with its message. Where `ptxas` is on the path, a kernel
/// that spills registers gets a warning.
pub fn compile(files: impl IntoIterator<Item = impl AsRef<Path>>) {
    let files: Vec<PathBuf> = files.into_iter().map(|file| file.as_ref().to_owned()).collect();
    if let Err(error) = write_index(&files) {
        for line in format!("{error:#}").lines() {
            println!("cargo::error={line}");
        }
    }
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn cargo_path(variable: &str) -> Result<PathBuf> {
    let value = env::var_os(variable)
        .with_context(|| format!("{variable} is not set; call this from build.rs"))?;
    Ok(value.into())
}

/// Writes the expression that `warpfold::kernels!` includes.
fn write_index(files: &[PathBuf]) -> Result<()> {
    // Cargo resolves `..` in the inputs that it lists, and generated ones are told apart by this prefix.
    let (root, out) = (cargo_path("CARGO_MANIFEST_DIR")?, cargo_path("OUT_DIR")?.canonicalize()?);
    println!("cargo::rerun-if-env-changed={}", toolchain::RUST_SRC);
    if let Some(missing) = files.iter().find(|file| !root.join(file).is_file()) {
        bail!("the kernel file {} does not exist in {}", missing.display(), root.display());
    }
    let gpu =
        env::var("DEP_WARPFOLD_GPU").context("add `warpfold` to this package's [dependencies]")?;
    // docs.rs has no source of `core`, and documentation needs no PTX.
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    let has_gpu = gpu == "true" && env::var_os("DOCS_RS").is_none();
    let index = match has_gpu.then(|| Package::read(&root, &out)).transpose()? {
        Some(package) if package.is_emulated_only => {
            watch(&package.workspace.join("Cargo.toml"));
            "None".to_owned()
        }
        Some(package) => build(&package, files, &root, &out)?,
        None => "None".to_owned(),
    };
    fs::write(out.join("warpfold_kernels.rs"), index)?;
    println!("cargo::rustc-env=WARPFOLD_KERNELS={}", out.join("warpfold_kernels.rs").display());
    Ok(())
}

fn build(package: &Package, files: &[PathBuf], root: &Path, out: &Path) -> Result<String> {
    let modules: Vec<PathBuf> = files.iter().map(|file| root.join(file)).collect();
    let mut named = BTreeSet::from(["warpfold".to_owned()]);
    for module in &modules {
        watch(module);
        named.extend(source::crates_named(module)?);
    }
    let application = Application::find(out, &package.workspace);
    package.inputs(out).into_iter().chain(application.inputs()).for_each(|input| watch(&input));

    // One folder for `check`, `build` and every package, so that `core` is compiled only once.
    let target = out.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists()).unwrap_or(out);
    let device = DeviceCrate {
        folder: out.join("device"),
        target: target.join("warpfold-device"),
        manifest: package.device_manifest(&named, application.patches()?),
        config_folder: application.folder,
        lock_file: application.lock_file,
        kernels_path: format!("{}::__private", package.name_of("warpfold")?),
        modules,
        rust_src: env::var_os(toolchain::RUST_SRC).map(PathBuf::from),
    };
    let built = device.build()?;
    for input in &built.inputs {
        watch(input);
        source::check_layouts(input)?;
    }

    let mut index = String::from("Some(&[\n");
    for ptx::Module { name, file, fingerprint, text } in &built.modules {
        let file = Path::new(file).strip_prefix(root).unwrap_or(Path::new(file));
        let file: PathBuf = file.iter().skip_while(|part| *part == ".." || *part == ".").collect();
        warn_of_spills(name, &file, text, out)?;
        writeln!(
            index,
            "Built {{ name: {name:?}, file: {file:?}, fingerprint: {fingerprint}, ptx: {text:?} }},"
        )?;
    }
    Ok(index + "])")
}

/// Where `ptxas` is on the path, has Cargo warn of a kernel that does not fit in its registers.
fn warn_of_spills(name: &str, file: &Path, ptx: &str, out: &Path) -> Result<()> {
    let module = out.join("module.ptx");
    fs::write(&module, ptx)?;
    let bytes = ptxas::stack_bytes(Path::new("ptxas"), &module, "sm_80").unwrap_or(0);
    if bytes > ptxas::HARMLESS_BYTES {
        println!(
            "cargo::warning={}: {} spills {bytes} bytes a thread to local memory, which is slow; smaller items, \
             and arrays with only constant indices, stay in registers",
            file.display(),
            name.replace('\n', " ")
        );
    }
    Ok(())
}
