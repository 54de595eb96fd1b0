//! Compiles the program's own kernels.

fn main() {
    warpfold_build::compile(["src/kernels.rs"]);
}
