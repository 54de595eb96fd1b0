//! Tells `warpfold-build`, in a user's build script, whether their kernels are needed as PTX, and which
//! warpfold they must be compiled from.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=gpu={}", env::var_os("CARGO_FEATURE_RAW").is_some());
    println!("cargo::metadata=version={}", env!("CARGO_PKG_VERSION"));
    println!("cargo::metadata=source={}", env::var("CARGO_MANIFEST_DIR").unwrap_or_default());

    // What `warpfold-build` writes for the emulator, so that this crate's doc tests can use `kernels!`.
    let index = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("no_kernels.rs");
    println!("cargo::rustc-env=WARPFOLD_KERNELS={}", index.display());
    fs::write(index, "None")
}
