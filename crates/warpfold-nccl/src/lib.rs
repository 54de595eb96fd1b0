//! warpfold's primitives over data that is sharded across GPUs and machines, on NCCL.
//!
//! Each *rank* has a [`Queue`](warpfold::Queue), a [`Group`] and its shard of the data, and all ranks make the same call. The answer is
//! that of one GPU over the shards joined in rank order, up to float rounding. Shards may be uneven or empty.
//!
//! ```
//! use std::time::Duration;
//! use warpfold::{Direction, Emulator, Queue};
//! use warpfold_nccl::Group;
//!
//! let shops: [&[u8]; 2] = [&[9, 7, 3, 7], &[7, 3]];
//! let prices: [&[i32]; 2] = [&[1, 2, 3, 4], &[100, 200]];
//!
//! // Two emulators on threads. With GPUs, each process calls `Group::join` instead.
//! let queues = [Queue::new(Emulator::new())?, Queue::new(Emulator::new())?];
//! let totals = Group::on_threads(&queues, Duration::from_secs(60), |mut group| {
//!     let (queue, rank) = (&queues[group.rank()], group.rank());
//!     let (shops, prices) = (queue.upload(shops[rank])?, queue.upload(prices[rank])?);
//!
//!     // SELECT shop, sum(price) GROUP BY shop
//!     let (shops, prices) = group.sort_pairs(&shops, &prices, Direction::Ascending)?.items;
//!     let (_shops, totals) = group.sum_by_key::<_, _, i64>(&shops, &prices)?.items;
//!     anyhow::Ok(queue.download(&totals)?)
//! })?;
//! assert_eq!(totals.into_iter().collect::<Result<Vec<_>, _>>()?, [vec![203], vec![106, 1]]);
//! # anyhow::Ok(())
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

pub use error::{Error, Result};
pub use group::{Group, Shard, Traffic};
pub use join::UniqueId;
