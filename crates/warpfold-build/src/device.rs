//! Generates a crate for the GPU and compiles it with rustc's NVPTX back end.

use crate::application::LOCK_FILE;
use crate::ptx::{self, Module};
use crate::toolchain::{TARGET, device_cargo, name_for, output};
use anyhow::{Context, Result, anyhow};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

const ADVICE: &str = "A kernel file is compiled on its own and without `std`. It can use `core`, `warpfold::math` for \
    `sqrt` and its kin, the other files given to `compile`, and dependencies that build without `std` (set \
    `default-features = false`). Put host-only items under `#[cfg(not(target_arch = \"nvptx64\"))]`.";

const WIDE_CAST: &str = "The likely cause is a float that is cast to `i128` or `u128`, which LLVM cannot do for a GPU. Cast \
    it to `i64` or `u64` first.";

/// A crate that exists only to be compiled to PTX.
#[derive(Debug)]
pub struct DeviceCrate {
    /// Where it is generated.
    pub folder: PathBuf,
    /// Cargo's target folder for it. It must not be one that a running Cargo has locked.
    pub target: PathBuf,
    /// The folder whose Cargo configuration applies.
    pub config_folder: PathBuf,
    /// Its manifest, less `lib` and the package's name.
    pub manifest: toml::Table,
    /// The lock file that it starts from.
    pub lock_file: Option<PathBuf>,
    /// The Rust path under which it finds `warpfold-kernels`.
    pub kernels_path: String,
    /// Its modules.
    pub modules: Vec<PathBuf>,
    /// Rust's `library` folder, if not the toolchain's own.
    pub rust_src: Option<PathBuf>,
}

/// The result of a device build.
#[derive(Debug)]
pub struct Built {
    /// One for each kernel.
    pub modules: Vec<Module>,
    /// The local source files that went into them.
    pub inputs: Vec<PathBuf>,
}

impl DeviceCrate {
    /// Generates the crate, compiles it, and checks that the flags took effect.
    pub fn build(&self) -> Result<Built> {
        // Cargo tells the crates that share a target folder apart by name.
        let name = name_for("device", &self.folder);
        self.generate(&name)
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;

        // Cargo does not tell a build script that it is offline. What the host's build has fetched is nearly always enough.
        let compiled = match self.compile(&["--offline"])? {
            Err(error) if error.to_string().contains("offline") => self.compile(&[])?,
            compiled => compiled,
        };
        compiled.map_err(|error| {
            let error = error.to_string();
            // What follows is the whole command line.
            let cause = error.split("\nCaused by:\n  process didn't").next().unwrap_or_default();
            let advice =
                if cause.contains("unsupported library call") { WIDE_CAST } else { ADVICE };
            anyhow!("the kernels do not compile for the GPU\n{cause}\n{advice}")
        })?;

        let assembly =
            ptx::with_exact_remainders(&fs::read_to_string(self.folder.join("kernels.ptx"))?)?;
        let modules = ptx::without_probes(ptx::split(&assembly)?)?;
        let dependencies = self.target.join(TARGET).join(format!("device/lib{name}.d"));
        let inputs = dependency_list(&fs::read_to_string(dependencies)?);
        let is_generated =
            |path: &PathBuf| path.starts_with(&self.folder) || path.starts_with(&self.target);
        Ok(Built {
            modules,
            inputs: inputs.filter(|path| path.is_absolute() && !is_generated(path)).collect(),
        })
    }

    /// Runs Cargo. The inner result is its verdict.
    fn compile(&self, options: &[&str]) -> Result<Result<String>> {
        let mut command = device_cargo("rustc", &self.target, self.rust_src.as_deref())?;
        command
            .current_dir(&self.config_folder)
            .arg("--manifest-path")
            .arg(self.folder.join("Cargo.toml"));
        command
            .env(LOCK_FILE, self.folder.join("Cargo.lock"))
            .env("CARGO_BUILD_DEP_INFO_BASEDIR", &self.target);
        command.args([
            "--config=profile.device.inherits='release'",
            "--config=profile.device.lto='fat'",
        ]);
        command.args(options).args(["--quiet", "--color=never", "--profile=device"]);
        // rustc runs in the crate's folder. It would split a whole path at any comma.
        Ok(output(command.args(["--", "--emit=asm=kernels.ptx"])))
    }

    fn generate(&self, name: &str) -> Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut manifest = self.manifest.clone();
        let package = manifest.entry("package").or_insert(toml::Table::new().into());
        package
            .as_table_mut()
            .context("`package` is not a table")?
            .insert("name".into(), name.into());
        let fixed =
            "[lib]\npath = 'lib.rs'\ncrate-type = ['staticlib']\n\n[workspace]\nresolver = '2'\n";
        fs::write(self.folder.join("Cargo.toml"), format!("{manifest}\n{fixed}"))?;
        let lock = self.lock_file.as_ref().map_or(Ok("version = 4\n".into()), fs::read)?;
        fs::write(self.folder.join("Cargo.lock"), lock)?;
        Ok(fs::write(self.folder.join("lib.rs"), self.root_source()?)?)
    }

    fn root_source(&self) -> Result<String> {
        let kernels = &self.kernels_path;
        let mut source = String::from(
            "#![no_std]\n#![feature(abi_ptx, asm_experimental_arch)]\n#![allow(warnings)]\n",
        );
        source += "#[panic_handler]\nfn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n";
        for (probe, through_helper) in ptx::PROBES.iter().zip([false, true]) {
            writeln!(
                source,
                "{kernels}::entry!({probe:?}, {kernels}::probe::Probe<{through_helper}>, 0);"
            )?;
        }
        let mut names = BTreeSet::new();
        for path in &self.modules {
            let named_after =
                if path.ends_with("mod.rs") { path.parent().unwrap_or(path) } else { path };
            let stem = named_after.file_stem().unwrap_or_default().to_string_lossy();
            let mut name = stem.replace(|c: char| !c.is_alphanumeric(), "_");
            while !names.insert(name.clone()) {
                name += "_";
            }
            writeln!(source, "#[path = {path:?}]\nmod r#{name};")?;
        }
        Ok(source)
    }
}

/// The prerequisites of the one Makefile rule that Cargo writes beside an artifact.
fn dependency_list(rule: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let rule = rule.replace("\\ ", "\0");
    let paths: Vec<_> =
        rule.split_whitespace().skip(1).map(|path| path.replace('\0', " ").into()).collect();
    paths.into_iter()
}
