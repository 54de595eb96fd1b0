//! The primitives over shards: on ranks that are threads, and on NCCL.

mod answers;
mod calls;
mod failures;
#[cfg(feature = "cudarc")]
mod nccl;
mod rank;
mod traffic;
