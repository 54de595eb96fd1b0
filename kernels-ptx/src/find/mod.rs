//! Searches: for many needles in sorted keys, and for the first item that passes a test.

mod bound;
mod first;
mod groups;
mod segmented;

pub use bound::Bound;
pub use first::First;
pub use groups::Groups;
pub use segmented::SegmentedBound;
