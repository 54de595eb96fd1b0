//! rustc and Cargo, set up for the GPU and shielded from the settings of the build that calls them.

use anyhow::{Context, Result, ensure};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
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
    // LLVM would call a library to convert 128-bit integers to floats, and knows of none for this target.
    "-Cllvm-args=-expand-fp-convert-bits=64",
    // A panic is one `trap`, with no message and no path of this machine in the PTX.
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // These come last on rustc's command line, so they win over any profile setting of the user's.
    "-Copt-level=3",
    "-Ccodegen-units=1",
    "-Cdebuginfo=0",
    "-Cdebug-assertions=off",
    "-Coverflow-checks=off",
];

/// The variables of Cargo's that say where packages come from, and how many jobs may run. No other is passed on.
const PASSED_ON: [&str; 6] =
    ["CARGO_HOME", "CARGO_HTTP", "CARGO_MAKEFLAGS", "CARGO_NET", "CARGO_REGISTR", "CARGO_SOURCE"];

/// All that the target needs of this crate: LLVM expands its arithmetic in line, and `warpfold-kernels` has the rest.
const COMPILER_BUILTINS: &str = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]";

/// The Cargo that is running this build.
pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
}

/// What a command prints, or else its complaint.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// A name for a folder or a crate that is the same whenever `key` is.
pub(crate) fn name_for(prefix: &str, key: impl Hash) -> String {
    format!("{prefix}_{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(key))
}

/// Where rustup puts the `library` folder of the toolchain's source.
pub fn own_source() -> Result<PathBuf> {
    Ok(Path::new(output(rustc().arg("--print=sysroot"))?.trim())
        .join("lib/rustlib/src/rust/library"))
}

/// Compiles `core` for the GPU into a folder of `target`, unless that was done before, and returns the folder.
///
/// Cargo's `-Zbuild-std` would resolve the dependencies of the whole standard library, which a vendor folder lacks.
fn sysroot(target: &Path, library: &Path) -> Result<PathBuf> {
    let root = target.join(name_for("sysroot", (output(rustc().arg("-vV"))?, library, RUSTFLAGS)));
    let (libraries, done) = (root.join(format!("lib/rustlib/{TARGET}/lib")), root.join("complete"));
    fs::create_dir_all(&libraries)?;
    // The build scripts of several packages may get here at once.
    let lock = fs::File::create(root.join("lock"))?;
    lock.lock()?;
    if done.exists() {
        return Ok(root);
    }

    let manifest: toml::Table = fs::read_to_string(library.join("core/Cargo.toml"))?.parse()?;
    let edition = manifest.get("package").and_then(|package| package.get("edition")?.as_str());
    let edition =
        format!("--edition={}", edition.context("the manifest of `core` has no edition")?);
    fs::write(root.join("builtins.rs"), COMPILER_BUILTINS)?;
    for (name, source) in
        [("core", library.join("core/src/lib.rs")), ("compiler_builtins", root.join("builtins.rs"))]
    {
        let mut command = rustc();
        command.env("RUSTC_BOOTSTRAP", "1").arg(source).args(RUSTFLAGS);
        command.args(["--crate-type=rlib", "--crate-name", name, &edition, "--target", TARGET]);
        command.args(["--cap-lints=allow", "-Zforce-unstable-if-unmarked", "-Clinker-plugin-lto"]);
        output(command.arg("--sysroot").arg(&root).arg("--out-dir").arg(&libraries))
            .with_context(|| format!("cannot compile `{name}` from {}", library.display()))?;
    }
    fs::write(done, "")?;
    Ok(root)
}

/// A Cargo `subcommand` for the GPU, which builds in `target`.
pub fn device_cargo(subcommand: &str, target: &Path, rust_src: Option<&Path>) -> Result<Command> {
    let library = rust_src.map_or_else(own_source, |folder| Ok(folder.to_owned()))?;
    ensure!(
        library.join("core").is_dir(),
        "compiling kernels needs the source of Rust's `core`, which is not in {}\n\
         Run `rustup component add rust-src`, or set {RUST_SRC} to the `library` folder of that source.",
        library.display()
    );
    let sysroot = format!("--sysroot={}", sysroot(target, &library)?.display());
    // rustc has renamed the ABI of LLVM's intrinsics.
    let is_renamed = output(rustc().arg("--print=calling-conventions"))?.contains("llvm-intrinsic");
    let flags =
        [RUSTFLAGS, &[&sysroot], if is_renamed { &["--cfg=llvm_intrinsic_abi"] } else { &[] }];

    let mut command = cargo();
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let is_linker = name.starts_with("CARGO_TARGET_") && name.ends_with("_LINKER");
        if name.starts_with("CARGO_")
            && !is_linker
            && !PASSED_ON.iter().any(|start| name.starts_with(start))
        {
            command.env_remove(name);
        }
    }
    // Only rustc is let off the stable channel, or an `[unstable]` table in the user's configuration would wake up.
    command
        .args([subcommand, "--target", TARGET, "--config=env.RUSTC_BOOTSTRAP='1'"])
        .env_remove("RUSTC_BOOTSTRAP");
    // Variables win over configuration files.
    command.env("CARGO_ENCODED_RUSTFLAGS", flags.concat().join("\x1f"));
    command.env("CARGO_TARGET_DIR", target).env("CARGO_BUILD_BUILD_DIR", target);
    command.env("CARGO_BUILD_WARNINGS", "warn").env("CARGO_INCREMENTAL", "0");
    command.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
    Ok(command)
}
