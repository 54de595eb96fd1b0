//! Memory as kernels see it. Addresses stay below this layer's checked types: a [`Span`] is read, a
//! [`SpanMut`] is written, and carvers cut arrays from shared memory and from [`Temp`] storage.

mod column;
mod divider;
mod indices;
mod joined;
mod pointer;
mod racing;
mod shared;
mod span;
mod temp;

pub use column::{Buffers, Payload, Pieces};
pub(crate) use column::{Stage, by_width};
pub use divider::Divider;
pub use indices::{IndexSpan, IndexSpanMut};
pub(crate) use joined::Joined;
pub(crate) use pointer::{Global, SharedPointer, widest_access};
pub use shared::{Shared, SharedCarver};
pub use span::{Span, SpanMut};
pub use temp::Temp;

/// The bytes of a cache line.
pub(crate) const LINE: u32 = 128;

/// `(start..end).step_by(step)` without the division that it begins with.
pub(crate) fn strided<N>(start: N, end: N, step: N) -> impl Iterator<Item = N>
where
    N: Copy + PartialOrd + core::ops::Add<Output = N>,
{
    let mut next = start;
    core::iter::from_fn(move || {
        let current = next;
        (current < end).then(|| {
            next = current + step;
            current
        })
    })
}
