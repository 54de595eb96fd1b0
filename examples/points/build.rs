//! Compiles this package's predicate and operator for the GPU.

fn main() {
    warpfold_build::compile(["src/kernels.rs"]);
}
