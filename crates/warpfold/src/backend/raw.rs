//! Streams that another library owns.

use super::cuda::Gpu;
use super::{Backend, Stream};
use crate::device::{Adapter, Opened};
use crate::{Queue, Result};
use std::ffi::c_void;

/// The back end of a [`RawStream`]. Memory comes in through [`View::from_raw`](crate::View::from_raw) and
/// [`ViewMut::from_raw`](crate::ViewMut::from_raw).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Raw {
    stream: usize,
}

impl Adapter for Raw {}
impl Backend for Raw {}

/// A `CUstream` or `cudaStream_t` of any library.
///
/// ```no_run
/// use warpfold::backend::RawStream;
/// use warpfold::{Queue, View};
///
/// # let (stream, address, len) = (std::ptr::null_mut(), 0, 0);
/// // SAFETY: the stream and the `len` floats at `address` outlive their use here.
/// let (stream, tensor) = unsafe { (RawStream::new(stream), View::<_, f32>::from_raw(address, len)) };
/// let total: f64 = Queue::new(stream)?.sum(&tensor)?;
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Debug)]
pub struct RawStream(usize);

impl RawStream {
    /// Wraps a stream. Null is the default stream of the context that is current when the queue is made.
    ///
    /// # Safety
    ///
    /// `stream` must stay a live stream until the queue, and every plan, buffer, event and download made from it, is
    /// dropped.
    pub unsafe fn new(stream: *mut c_void) -> Self {
        Self(stream.expose_provenance())
    }
}

impl Stream for RawStream {
    type Backend = Raw;

    fn __open(self) -> Result<Opened<Raw>> {
        // SAFETY: the promise made to `new`.
        Ok(Opened(Raw { stream: self.0 }, unsafe { Gpu::open(self.0, None, ())? }))
    }
}

impl Queue<Raw> {
    /// The stream that it was made from.
    pub fn stream(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.backend.stream)
    }
}
