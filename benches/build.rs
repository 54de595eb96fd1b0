//! Compiles the benchmark's own predicates.

fn main() {
    warpfold_build::compile(["src/kernels.rs"]);
}
