//! How items get from a [`Source`] to a thread's registers.
//!
//! A block works on a *tile* of its input, and each warp on a *warp tile* of that. A *vector* is a few
//! consecutive items that one lane loads at once. Vectors are *warp-striped*: vector 0 of lanes 0 to 31 is
//! followed by vector 1 of lanes 0 to 31, so that every load of a warp is contiguous.

mod aligned;
mod flags;
mod hole;
mod items;
mod length;
mod rows;
mod search;
mod shape;
mod source;
mod values;
mod warp_tile;

pub(crate) use aligned::Aligned;
pub use flags::Flags;
pub use hole::{Hole, Kept};
pub use items::Items;
pub(crate) use items::Vector;
pub use length::Length;
pub(crate) use rows::{BATCH_ROWS, Row, Rows};
pub(crate) use search::partition_point;
pub(crate) use shape::MOST_VECTORS;
pub use shape::{Shape, ShapeOf};
pub use source::{Absent, Counted, Grouped, Source, Unread};
pub(crate) use values::PiecesOrIndices;
pub use warp_tile::WarpTile;
