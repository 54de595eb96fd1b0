//! Device memory as the primitives take it.

mod allocation;
mod buffer;
mod counted;
mod temp;
mod view;

pub(crate) use allocation::Allocation;
pub use buffer::Buffer;
pub(crate) use counted::check_count;
pub use counted::{Counted, CountedMut};
#[cfg(any(feature = "cust", feature = "cudarc-019"))]
pub(crate) use temp::borrowed_temp;
pub use temp::{Temp, TempStorage};
pub use view::{View, ViewMut};

use crate::device::Backend;
use crate::fusion::Computed;
use crate::{Error, Result};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;

/// Device memory that a call reads: a [`Buffer`], a [`View`] or [`ViewMut`], a [`Counted`], or a buffer
/// of the back end's own library. Many calls also take an [`Expr`](crate::Expr). This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory of `{B}` that holds `{T}`",
    note = "check the item type and the back end; host data goes to the device through `Queue::upload`",
    note = "of a `warpfold_nccl::Shard`, pass the `items`"
)]
pub trait Input<B: Backend, T> {
    /// The items in the buffer, which a plan's `max_items` must allow for. A [`Counted`] may use fewer.
    fn capacity(&self) -> usize;

    #[doc(hidden)]
    fn __lend<'a>(&'a self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>>;

    #[doc(hidden)]
    fn __computed(&self) -> Option<Computed<'_, B>> {
        None
    }
}

/// Device memory that a call writes: a [`Buffer`], a [`ViewMut`], or a buffer of the back end's own
/// library. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not writable device memory of `{B}` that holds `{T}`",
    note = "results stay on the device: get memory from `Queue::alloc`, and read it with `Queue::download`"
)]
pub trait Output<B: Backend, T>: Input<B, T> {
    #[doc(hidden)]
    fn __lend_mut<'a>(&'a mut self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>>;
}

/// Room on the host for `len` items.
pub(crate) fn host_items<T: Pod>(len: usize) -> Result<Vec<T>> {
    let out_of_memory = |()| Error::OutOfMemory { bytes: len as u128 * size_of::<T>() as u128 };
    bytemuck::allocation::try_zeroed_vec(len).map_err(out_of_memory)
}

/// The `Debug` form of `len` items, as in `Buffer<f32> { len: 3 }`.
pub(crate) fn describe<T>(f: &mut fmt::Formatter<'_>, name: &str, len: usize) -> fmt::Result {
    f.debug_struct(&format!("{name}<{}>", std::any::type_name::<T>())).field("len", &len).finish()
}

/// What a library needs done once a call's work on its memory is enqueued.
#[derive(Debug, Default)]
pub(crate) struct Guard<'a> {
    #[cfg(feature = "cudarc-019")]
    _record: Option<cudarc::driver::SyncOnDrop<'a>>,
    #[cfg(feature = "cudarc-019")]
    _join: Option<Join<'a>>,
    borrow: PhantomData<&'a ()>,
}

/// Has one stream wait for another when it is dropped.
#[cfg(feature = "cudarc-019")]
#[derive(Debug)]
pub(crate) struct Join<'a> {
    pub(crate) waiting: std::sync::Arc<cudarc::driver::CudaStream>,
    pub(crate) working: &'a cudarc::driver::CudaStream,
}

#[cfg(feature = "cudarc-019")]
impl Drop for Join<'_> {
    fn drop(&mut self) {
        self.working.context().record_err(self.waiting.join(self.working));
    }
}

/// Memory lent to one call. Users cannot name this type, which seals the traits that return it.
#[derive(Debug)]
pub struct Loan<'a> {
    pub(crate) address: u64,
    pub(crate) len: usize,
    /// The address and the allocation of a count that cuts the length short.
    pub(crate) limit: Option<(u64, Option<&'a Allocation>)>,
    /// The allocation, if warpfold made it.
    pub(crate) owner: Option<&'a Allocation>,
    /// For owned temp storage, the size of the private state that it begins with; else 0.
    pub(crate) private_bytes: u64,
    /// For the memory and for its limit.
    pub(crate) guards: [Guard<'a>; 2],
}

impl<'a> Loan<'a> {
    pub(crate) fn new(address: u64, len: usize) -> Self {
        Self {
            address,
            len,
            limit: None,
            owner: None,
            private_bytes: 0,
            guards: Default::default(),
        }
    }

    #[cfg(feature = "cudarc-019")]
    pub(crate) fn recording(
        mut self,
        record: cudarc::driver::SyncOnDrop<'a>,
        join: Option<Join<'a>>,
    ) -> Self {
        self.guards[0] = Guard { _record: Some(record), _join: join, borrow: PhantomData };
        self
    }
}
