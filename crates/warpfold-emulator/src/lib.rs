//! Runs a GPU kernel's threads on the CPU, each as a coroutine.
//!
//! Several blocks are resident at once. A seed decides how their warps interleave and in which order lanes win an
//! atomic, so a run can be replayed. Shared memory starts as garbage, and every access is checked against the
//! launch's buffers and against the accesses before it. A race, a deadlock or a divergent barrier ends the launch
//! with a [`Fault`].
//!
//! This crate is an internal part of `warpfold` and makes no promise of stability.

// Each module imports only from the groups above its own.
mod fault;
mod launch;

mod order;
mod shadow;
mod stacks;

mod state;

pub mod thread;

mod block;
pub mod memory;

mod scheduler;

pub use fault::{Access, AccessKind, Fault, Space};
pub use launch::{Computed, Launch, Region};

/// Threads in a warp.
const LANES: usize = 32;
