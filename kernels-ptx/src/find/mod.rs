//! Searches: for many needles in sorted keys, and for the first item that passes a test.

mod bound;
mod first;

pub use bound::Bound;
pub use first::First;
