//! Work that all the threads of a block do together, and the ways in which blocks talk to each other.

mod carry;
mod gate;
mod look_back;
mod mailbox;
mod reduce;
mod scan;
mod states;

pub(crate) use carry::Carry;
pub use gate::Gate;
pub use look_back::LookBack;
pub use mailbox::Mailbox;
pub(crate) use reduce::{MOST_WARPS, reduce, reduce_bytes};
pub use scan::Before;
pub(crate) use scan::Scan;
pub use states::{Sector, States};
