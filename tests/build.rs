//! Compiles the suite's own types and functions.

fn main() {
    warpfold_build::compile([
        "src/kernels.rs",
        "src/maps.rs",
        "src/operations.rs",
        "src/orders.rs",
    ]);
}
