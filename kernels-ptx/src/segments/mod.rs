//! An input that is many lists, and how work on it is shared out evenly whatever their lengths.
//!
//! The segments are laid end to end on a *path*. Each takes a few steps for itself and then one for each item, so a stretch of
//! the path stands for about the same work whether it has one segment or thousands. A warp takes such a stretch, its *window*,
//! and goes through the segments there in *batches* of one for each lane. What a segment has within a window is its *portion*.
//!
//! A window is found by a search over where the batches begin. That follows from the width of rows, and stands in offsets. For
//! ranges and lengths, [`Measure`] and a scan work it out first.
//!
//! # Bad data
//!
//! A bound that is past the input is clamped, a segment that ends before it begins is empty, and either is reported. Offsets that
//! fall put the path out of order. The search still gives later windows later batches, so every batch is seen by some warp, and
//! a segment still ends in one window only, so no two warps write its result.

mod layout;
mod marks;
mod measure;
mod resolved;
mod short_sort;
mod teams;
mod tuning;
mod window;

pub use crate::grid::{Argument, Fault, Faults};
pub use layout::{Bounds, Segments};
pub use marks::{Mark, Marks};
pub use measure::Measure;
pub use short_sort::{Chunk, Chunks, ShortSort, Target};
pub use tuning::Windows;
pub(crate) use window::Portion;
pub use window::Window;

use layout::Form;
use resolved::Resolved;
