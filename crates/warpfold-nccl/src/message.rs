//! What the ranks tell each other: the name of their call, and small values.

use bytemuck::{Pod, Zeroable, bytes_of};
use std::any::type_name;
use std::hash::{DefaultHasher, Hasher};
use warpfold::{Backend, Buffer, Queue};

/// Two values, as plain data.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Pair<T, U>(pub(crate) T, pub(crate) U);

/// An `Option`, as plain data.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Maybe<T>(T, u8);

impl<T: Pod> Maybe<T> {
    pub(crate) fn new(value: Option<T>) -> Self {
        value.map_or(Self::zeroed(), |value| Self(value, 1))
    }

    pub(crate) fn get(self) -> Option<T> {
        (self.1 != 0).then_some(self.0)
    }
}

pub(crate) fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// Stands in a call's name for a value that cannot be printed, such as a predicate with its state.
pub(crate) fn opaque<T: Pod>(value: &T) -> String {
    format!("{} #{:016x}", type_name::<T>(), digest(bytes_of(value)))
}

/// The name of a call, with its type arguments and all the arguments that the ranks must agree on.
macro_rules! name {
    ($call:literal <$($type:ty),*> $($arguments:literal $(, $value:expr)*)?) => {{
        let types = [$(std::any::type_name::<$type>()),*].join(", ");
        format!("{}::<{types}>({})", $call, [$(format!($arguments $(, $value)*),)? String::new()].concat())
    }};
}
pub(crate) use name;

/// The item at an `index`, or zeros if there is none.
pub(crate) fn item<B: Backend, T: Pod>(
    queue: &Queue<B>,
    items: &Buffer<B, T>,
    index: usize,
) -> warpfold::Result<T> {
    items.view().slice(index..=index).map_or(Ok(T::zeroed()), |item| Ok(queue.download(&item)?[0]))
}
