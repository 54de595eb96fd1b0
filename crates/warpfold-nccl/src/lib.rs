//! warpfold's primitives over data that is sharded across GPUs and machines, on NCCL.
//!
//! Each *rank* has a [`Queue`](warpfold::Queue), a [`Group`] and its shard of the data, and all ranks make the same call. The answer is
//! that of one GPU over the shards joined in rank order, up to float rounding. Shards may be uneven or empty.
//!
//! ```
#![doc = include_str!("../examples/group_by.rs")]
//! ```
//!
//! It has run only as several ranks on one GPU, never across a real network.
//!
//! # Features
//!
//! The back ends are those that you enable on `warpfold`. The feature `cudarc-019` of this crate adds `Group::from_cudarc`, for which your
//! own dependency on cudarc must have one of its `nccl` features.

#![warn(missing_debug_implementations)]

mod call;
mod error;
mod fold;
mod gather;
mod group;
mod histogram;
mod join;
mod keys;
mod message;
mod reduce;
mod runs;
mod scan;
mod search;
mod select;
mod sort;
mod top_k;
mod transport;
mod wait;

pub use error::{Error, Result};
pub use group::{Group, Shard, Traffic};
pub use join::UniqueId;
