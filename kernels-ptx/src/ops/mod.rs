//! The functions that primitives apply to items: the traits users implement, and the built-in ones.

mod is;
mod key;
mod order;
mod recoded;
mod reducers;
mod sort_key;
mod sort_order;
mod transforms;

pub use is::Is;
pub(crate) use key::Equality;
pub use key::Key;
pub use order::Order;
pub(crate) use recoded::Recoded;
pub use reducers::{Addition, Extreme, Plus, PlusOf};
pub use sort_key::{KeyOf, RadixKey};
pub use sort_order::{Direction, KeyOrder, SortOrder};
pub use transforms::{Unchanged, Widened};

use bytemuck::Pod;

/// The most state that a predicate, reducer or transform may carry. It travels as a kernel parameter.
pub const MAX_STATE_BYTES: usize = 1024;

/// The largest item, key or accumulator. A warp stages at least 32 of them in shared memory.
pub const MAX_ITEM_BYTES: usize = 512;

/// Decides which items to keep.
///
/// The value is the predicate's run-time state, at most 1 KiB. `test` sees only real items of the
/// input, in any order, and may see one more than once.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a predicate on `{T}`",
    note = "use an `Is` of the same type as the items, or implement `Predicate` on a struct; a closure cannot be \
            compiled for the GPU",
    note = "an expression such as `col(&x).gt(3)` is not a predicate but flags: give it to `select_flagged`, or `sum` it"
)]
pub trait Predicate<T>: Pod {
    /// Whether it may be given what stands in for a row that a filter drops.
    #[doc(hidden)]
    const __TAKES_ANY_BITS: bool = false;

    /// Whether to keep `item`.
    fn test(&self, item: T) -> bool;
}

/// Combines two values into one. The operation must be associative.
///
/// The value is the operator's run-time state, at most 1 KiB.
pub trait Reducer<T>: Pod {
    /// Declares that `combine(a, b)` equals `combine(b, a)`, which allows a faster order of work.
    const COMMUTATIVE: bool = false;

    #[doc(hidden)]
    const __ADDITION: Option<reducers::Addition<T>> = None;

    #[doc(hidden)]
    const __RECODING: Option<recoded::Recoding<Self, T>> = None;

    /// Combines `left` with `right`. Unless the operator is commutative, `left` stands for the items
    /// just before those of `right`.
    fn combine(&self, left: T, right: T) -> T;
}

/// Orders items for a merge sort, a merge or a search.
///
/// The value is the comparator's run-time state, at most 1 KiB. `less` sees only real items. It should be a strict weak
/// order, as `<` is. If it is not, the order of a result is unspecified, but a sort still returns all its items.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a comparator of `{T}`",
    note = "implement `Comparator` on a struct; a closure cannot be compiled for the GPU"
)]
pub trait Comparator<T>: Pod {
    /// Whether `left` must come before `right`.
    fn less(&self, left: T, right: T) -> bool;
}

/// Maps each item to the value that is reduced in its place.
///
/// The value is the transform's run-time state, at most 1 KiB.
pub trait Transform<T>: Pod {
    /// The accumulator.
    type Output: Pod;

    /// Maps one item.
    fn apply(&self, item: T) -> Self::Output;
}
