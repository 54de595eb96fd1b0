//! Device-wide select, reduce, scan, sort and histogram for NVIDIA GPUs, in the manner of CUB, with kernels
//! written in Rust.
//!
//! A [`Queue`] wraps a stream of one [`backend`]. Each primitive has two forms:
//!
//! ```
//! use warpfold::{DeviceSelect, Emulator, Is, Queue};
//!
//! let queue = Queue::new(Emulator::new())?; // or a stream of cust or cudarc
//! let input = queue.upload(&[9, 2, 8, 4])?;
//!
//! // In one call, which allocates, waits and returns the answer.
//! let total: i64 = queue.sum(&input)?;
//! assert_eq!(total, 23);
//!
//! // In two phases. The plan loads the kernel; a run neither allocates nor waits.
//! let select = DeviceSelect::r#if::<i32, _>(&queue, 1_000_000)?;
//! let mut temp = queue.temp_storage(select.temp_storage_bytes())?;
//! let (mut output, mut count) = (queue.alloc(4)?, queue.alloc(1)?);
//! select.run(&mut temp, &input, &mut output, &mut count, Is::less_than(7))?;
//! assert_eq!(queue.download(&count)?, [2]);
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! The plans come from [`DeviceSelect`], [`DevicePartition`], [`DeviceReduce`], [`DeviceScan`],
//! [`DeviceRadixSort`], [`DeviceMergeSort`], [`DeviceMerge`], [`DeviceFind`], [`DeviceHistogram`], [`DeviceTopK`],
//! [`DeviceRunLength`] and [`DeviceTransform`], and over [`Segments`] from [`DeviceSegmentedReduce`], [`DeviceSegmentedScan`],
//! [`DeviceSegmentedSort`] and [`DeviceCopy`]. [`kernels!`] compiles them for your own types and functions, and an
//! [expression](expr) over several columns can take the place of an input with no build step. The crate `warpfold-nccl` runs the
//! primitives across GPUs, and `warpfold-candle` on candle's tensors.
//!
//! # Errors
//!
//! Every call checks its arguments before it enqueues anything. A refused call changes nothing, and its
//! [`Error`] names the argument. Offsets and indices on the device cannot be checked then: see [`Error::BadData`].
//!
//! # What safe code must still do
//!
//! - A captured CUDA graph must not outlive its plans, temp storage and buffers, nor run while that
//!   storage is in other use.
//! - Memory must not be freed or reused on another stream while work on it is queued.
//!
//! # Features
//!
//! | feature | adds |
//! |---|---|
//! | `cust` | streams and buffers of cust 0.3 |
//! | `cudarc-019` | streams, slices and views of cudarc 0.19 |
//! | `raw` | raw streams of any other library |
//! | `half` | `f16` and `bf16` of the `half` crate |
//! | `nvtx` | a range in Nsight around each run of a plan, named after the plan. It needs a C compiler. |

// A user's kernel file names this crate in the GPU build too, where only the function traits exist.
#![cfg_attr(target_arch = "nvptx64", no_std)]
#![warn(missing_debug_implementations)]

mod declare;

pub use warpfold_kernels::image::Compiled;
pub use warpfold_kernels::kinds::kind;
pub use warpfold_kernels::math;
pub use warpfold_kernels::number::{Number, SumOf};
pub use warpfold_kernels::ops::{
    Comparator, Direction, Extreme, Is, Key, KeyOf, KeyOrder, Plus, Predicate, RadixKey, Reducer,
    SortOrder, Transform,
};

#[cfg(not(target_arch = "nvptx64"))]
pub mod backend;
#[cfg(not(target_arch = "nvptx64"))]
mod call;
#[cfg(not(target_arch = "nvptx64"))]
pub mod copy;
#[cfg(not(target_arch = "nvptx64"))]
mod device;
#[cfg(not(target_arch = "nvptx64"))]
mod download;
#[cfg(not(target_arch = "nvptx64"))]
mod error;
#[cfg(not(target_arch = "nvptx64"))]
mod event;
#[cfg(not(target_arch = "nvptx64"))]
pub mod expr;
#[cfg(not(target_arch = "nvptx64"))]
mod faults;
#[cfg(not(target_arch = "nvptx64"))]
pub mod find;
#[cfg(not(target_arch = "nvptx64"))]
mod fusion;
#[cfg(not(target_arch = "nvptx64"))]
pub mod histogram;
#[cfg(not(target_arch = "nvptx64"))]
mod index;
#[cfg(not(target_arch = "nvptx64"))]
mod memory;
#[cfg(not(target_arch = "nvptx64"))]
pub mod merge;
#[cfg(not(target_arch = "nvptx64"))]
mod one_call;
#[cfg(not(target_arch = "nvptx64"))]
mod pairs;
#[cfg(not(target_arch = "nvptx64"))]
mod plan;
#[cfg(not(target_arch = "nvptx64"))]
mod profile;
#[cfg(not(target_arch = "nvptx64"))]
mod queue;
#[cfg(not(target_arch = "nvptx64"))]
pub mod reduce;
#[cfg(not(target_arch = "nvptx64"))]
pub mod run_length;
#[cfg(not(target_arch = "nvptx64"))]
pub mod scan;
#[cfg(not(target_arch = "nvptx64"))]
pub mod segmented;
#[cfg(not(target_arch = "nvptx64"))]
pub mod select;
#[cfg(not(target_arch = "nvptx64"))]
pub mod sort;
#[cfg(not(target_arch = "nvptx64"))]
pub mod top_k;
#[cfg(not(target_arch = "nvptx64"))]
pub mod transform;

#[cfg(not(target_arch = "nvptx64"))]
pub use {
    backend::{Backend, Emulator},
    copy::DeviceCopy,
    download::Download,
    error::{Error, Result},
    expr::Expr,
    find::DeviceFind,
    histogram::DeviceHistogram,
    index::Index,
    memory::{Buffer, Counted, CountedMut, Input, Output, Temp, TempStorage, View, ViewMut},
    merge::{DeviceMerge, DeviceMergeSort},
    queue::Queue,
    reduce::DeviceReduce,
    run_length::DeviceRunLength,
    scan::DeviceScan,
    segmented::{DeviceSegmentedReduce, DeviceSegmentedScan, DeviceSegmentedSort, Segments},
    select::{DevicePartition, DeviceSelect},
    sort::DeviceRadixSort,
    top_k::DeviceTopK,
    transform::DeviceTransform,
};

/// What [`kernels!`] expands to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    #[cfg(all(feature = "cudarc-019", not(target_arch = "nvptx64")))]
    pub use cudarc;
    #[cfg(all(feature = "cust", not(target_arch = "nvptx64")))]
    pub use cust;
    #[cfg(target_arch = "nvptx64")]
    pub use warpfold_kernels::probe;
    pub use warpfold_kernels::{declare, entry, image, kernels_line, kinds};
}
