//! How the blocks of a grid talk to each other, through temp storage.
//!
//! # Forward progress
//!
//! In all of these a block waits only for blocks with lower indices, and the first block waits for none. So every
//! wait ends, provided that those blocks have started and that resident blocks all make progress. NVIDIA's GPUs
//! start the blocks of a grid in index order and never evict one for a later one. That is observed rather than
//! documented; CUB's scans rely on it too.

mod any_order;
mod by_digit;
mod copy;
mod faults;
mod fixed_order;
mod gate;
mod last_block;
mod phases;
mod states;
mod stride;
mod tickets;
mod tiling;

pub use by_digit::DigitStates;
pub(crate) use copy::{Workers, copy, each_part, write_indices};
pub use faults::{Argument, Fault, Faults};
pub use gate::Gate;
pub use last_block::Partials;
pub(crate) use phases::Phase;
pub use phases::{Phases, Ticket};
pub(crate) use states::LookBack;
pub use states::TileStates;
pub use stride::Stride;
pub use tiling::{Share, Tile};
pub(crate) use tiling::{TileSize, Tiling};
