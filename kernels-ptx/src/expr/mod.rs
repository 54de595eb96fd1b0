//! The device's part of an expression: its [operations](OPERATIONS), each a small function, and a kernel that does nothing
//! but visit its rows.
//!
//! The host pastes the PTX of the operations into the [holes](crate::tile::Hole) of a kernel. The emulator calls the same functions.

mod evaluate;
mod functions;
mod operations;
mod value;

pub use evaluate::Evaluate;
pub use operations::{OPERATIONS, Op, Operation};
pub use value::{Size, Type, Value};
