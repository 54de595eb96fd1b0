//! Generates a crate for the GPU and compiles it with rustc's NVPTX back end.

use crate::ptx::{self, Module};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Names the `library` folder of Rust's source where rustup cannot install it.
pub const RUST_SRC: &str = "WARPFOLD_RUST_SRC";

/// The GPU target.
pub const TARGET: &str = "nvptx64-nvidia-cuda";

const RUSTFLAGS: &[&str] = &[
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx74",
    // Without both of these, a barrier between two branches is copied into each arm.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-force-attribute=convergent",
    // A warp tile stays in registers only if every call on it is inlined and every loop over it unrolled.
    "-Cllvm-args=-inline-threshold=100000",
    "-Cllvm-args=-unroll-threshold=10000",
    // ptxas unrolls the other loops as it sees fit, and packing bytes into vectors only adds moves.
    "-Cllvm-args=-unroll-runtime=false",
    "-Cno-vectorize-slp",
    // A loop over warp tiles would get a second copy of its whole body, to save one test on the first.
    "-Cllvm-args=-unroll-peel-max-count=0",
    // Both trade 32-bit index arithmetic for 64-bit registers, which is the wrong way round on a GPU.
    "-Cllvm-args=-disable-lsr",
    "-Cllvm-args=-indvars-widen-indvars=false",
    // A panic is one `trap`, with no message and no path of this machine in the PTX.
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
];

/// Given on the command line, so that no profile setting of the user's applies.
const PROFILE: &[&str] = &[
    "inherits='release'",
    "opt-level=3",
    "lto='fat'",
    "codegen-units=1",
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "incremental=false",
];

const ADVICE: &str = "A kernel file is compiled on its own and without `std`. It can use `core`, the other files \
    given to `compile`, and dependencies that build without `std` (set `default-features = false`). Put \
    host-only items under `#[cfg(not(target_arch = \"nvptx64\"))]`.";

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

/// Where rustup puts the `library` folder of the toolchain's source.
pub fn toolchain_source() -> Result<PathBuf> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let output =
        Command::new(rustc).args(["--print", "sysroot"]).output().context("cannot run rustc")?;
    Ok(Path::new(String::from_utf8(output.stdout)?.trim()).join("lib/rustlib/src/rust/library"))
}

/// The Cargo that is running this build.
pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// A Cargo `subcommand` for the GPU target.
pub fn device_cargo(subcommand: &str, target: &Path, rust_src: Option<&Path>) -> Result<Command> {
    let library = rust_src.map_or_else(toolchain_source, |folder| Ok(folder.to_owned()))?;
    ensure!(
        library.join("core").is_dir(),
        "compiling kernels needs the source of Rust's `core`, which is not in {}\n\
         Run `rustup component add rust-src`, or set {RUST_SRC} to the `library` folder of that source.",
        library.display()
    );
    let mut command = cargo();
    command.args([subcommand, "--target", TARGET, "-Zbuild-std=core"]);
    command.env("CARGO_TARGET_DIR", target).env("CARGO_BUILD_BUILD_DIR", target);
    command.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
    // Cargo exports this variable to build scripts, and it wins over RUSTFLAGS.
    command.env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"));
    command.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_FEATURE_") || name.starts_with("CARGO_CFG_")
        }) {
            command.env_remove(name);
        }
    }
    Ok(command)
}

impl DeviceCrate {
    /// Generates the crate, compiles it, and checks that the flags took effect.
    pub fn build(&self) -> Result<Built> {
        // Cargo tells the crates that share a target folder apart by name.
        let name = format!(
            "device_{:x}",
            BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.folder)
        );
        let mut command = device_cargo("rustc", &self.target, self.rust_src.as_deref())?;
        self.generate(&name)
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;

        let assembly = self.folder.join("kernels.ptx");
        command
            .current_dir(&self.config_folder)
            .arg("--manifest-path")
            .arg(self.folder.join("Cargo.toml"));
        command.args(PROFILE.iter().map(|setting| format!("--config=profile.device.{setting}")));
        command.args(["--quiet", "--color=never", "--profile=device", "--"]);
        let output = command
            .arg(format!("--emit=asm={}", assembly.display()))
            .output()
            .context("cannot run cargo")?;
        if !output.status.success() {
            bail!(
                "the kernels do not compile for the GPU\n{}\n{ADVICE}",
                String::from_utf8_lossy(&output.stderr)
            );
        }

        let modules = ptx::without_probes(ptx::split(&fs::read_to_string(assembly)?)?)?;
        let dependencies = self.target.join(TARGET).join(format!("device/lib{name}.d"));
        let inputs = dependency_list(&fs::read_to_string(dependencies)?);
        let is_generated =
            |path: &PathBuf| path.starts_with(&self.folder) || path.starts_with(&self.target);
        Ok(Built {
            modules,
            inputs: inputs.filter(|path| path.is_absolute() && !is_generated(path)).collect(),
        })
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
        if let Some(lock_file) = &self.lock_file {
            fs::write(self.folder.join("Cargo.lock"), fs::read(lock_file)?)?;
        }
        Ok(fs::write(self.folder.join("lib.rs"), self.root_source()?)?)
    }

    fn root_source(&self) -> Result<String> {
        let kernels = &self.kernels_path;
        let mut source = String::from("#![no_std]\n#![feature(abi_ptx, asm_experimental_arch)]\n");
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
