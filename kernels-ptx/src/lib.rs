//! The kernels of warpfold: generic Rust that compiles to PTX, and that runs unchanged on the emulator.
//!
//! Each layer imports only from those before it: `arch`, [`memory`], [`tile`], `warp`, `block`, `grid`, [`segments`],
//! and then the primitives, none of which imports another. [`kinds`] declares what users can instantiate, and the [`table`]
//! names the instances whose PTX is shipped.
//!
//! This crate is an internal part of `warpfold`. What users need is re-exported there; nothing else here is stable.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics, linkage, stdarch_nvptx),
    allow(internal_features, unused_features)
)]
#![cfg_attr(all(target_arch = "nvptx64", not(llvm_intrinsic_abi)), feature(abi_unadjusted))]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!(
    "warpfold shares memory layouts with the GPU, so it needs a 64-bit little-endian host"
);

mod arch;
mod block;
pub mod copy;
pub mod declare;
pub mod expr;
pub mod find;
mod grid;
pub mod histogram;
pub mod image;
pub mod kinds;
pub mod launch;
pub mod math;
pub mod memory;
pub mod merge;
pub mod number;
pub mod ops;
#[cfg(target_arch = "nvptx64")]
pub mod probe;
pub mod reduce;
mod runtime;
pub mod scan;
pub mod segments;
pub mod select;
pub mod sort;
pub mod table;
pub mod tile;
pub mod top_k;
pub mod transform;
mod warp;
