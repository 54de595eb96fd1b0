//! cudarc's streams, slices and views. Their events are waited for and recorded as in cudarc's own launches.

use super::cuda::{Driver, Gpu};
use super::{Backend, Stream};
use crate::device::{Adapter, Opened};
use crate::memory::{Join, Loan};
use crate::{Error, Input, Output, Result};
use bytemuck::Pod;
use cudarc::driver::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
    DriverError, SyncOnDrop,
};
use std::sync::Arc;

/// The back end of cudarc 0.19.
///
/// To capture its slices in a graph, turn the context's event tracking off.
#[derive(Clone, Debug)]
pub struct Cudarc(Arc<CudaStream>);

impl Adapter for Cudarc {}
impl Backend for Cudarc {}

impl Stream for Arc<CudaStream> {
    type Backend = Cudarc;

    fn __open(self) -> Result<Opened<Cudarc>> {
        let (stream, context) =
            (self.cu_stream().expose_provenance(), self.context().cu_ctx().expose_provenance());
        // SAFETY: the `Arc` keeps the stream and its context alive.
        let device = unsafe { Gpu::open(stream, Some(context), Arc::clone(&self))? };
        Ok(Opened(Cudarc(self), device))
    }
}

fn convert(error: DriverError) -> Error {
    Driver::load().map_or_else(
        |missing| missing,
        |driver| driver.error("cudarc's event tracking", error.0 as u32),
    )
}

fn is_capturing(stream: &CudaStream) -> Result<bool> {
    Ok(stream.capture_status().map_err(convert)? != CU_STREAM_CAPTURE_STATUS_NONE)
}

impl Cudarc {
    /// Checks that this stream can be ordered after memory that was made on `theirs`. Where cudarc's events would not
    /// do that, it joins the streams, and returns what joins them back.
    fn admit<'a>(
        &'a self,
        theirs: &Arc<CudaStream>,
        argument: &'static str,
    ) -> Result<Option<Join<'a>>> {
        let (ours, context) = (&*self.0, theirs.context());
        if context.cu_ctx() != ours.context().cu_ctx() {
            return Err(Error::other_context(argument));
        }
        let has_events = context.is_managing_stream_synchronization();
        if has_events && is_capturing(ours)? {
            return Err(Error::unsupported(format!(
                "`{argument}` has cudarc's event tracking on, which graph capture forbids; call \
                 `CudaContext::disable_event_tracking` first"
            )));
        }

        // Two `CudaContext` values can stand for one context, and each knows only of its own streams.
        let is_ordered = Arc::ptr_eq(context, ours.context())
            || theirs.cu_stream() == ours.cu_stream()
            || has_events && ours.context().is_managing_stream_synchronization();
        if is_ordered || is_capturing(ours)? {
            return Ok(None);
        }
        if is_capturing(theirs) != Ok(false) {
            return Err(Error::unsupported(format!(
                "`{argument}` comes from another `CudaContext` value, and a graph capture forbids waiting for its \
                 stream; make the queue from that `CudaContext`"
            )));
        }
        ours.join(theirs).map_err(convert)?;
        Ok(Some(Join { waiting: Arc::clone(theirs), working: ours }))
    }

    fn loan<'a>(
        &self,
        len: usize,
        (address, record): (u64, SyncOnDrop<'a>),
        join: Option<Join<'a>>,
    ) -> Result<Loan<'a>> {
        // cudarc keeps the result of its wait for later.
        self.0.context().check_err().map_err(convert)?;
        Ok(Loan::new(address, len).recording(record, join))
    }
}

macro_rules! inputs {
    ($($memory:ty),*) => {$(
        impl<T: Pod> Input<Cudarc, T> for $memory {
            fn capacity(&self) -> usize {
                self.len()
            }

            fn __lend<'a>(&'a self, backend: &'a Cudarc, argument: &'static str) -> Result<Loan<'a>> {
                let join = backend.admit(DeviceSlice::stream(self), argument)?;
                backend.loan(self.len(), self.device_ptr(&backend.0), join)
            }
        }
    )*};
}

macro_rules! outputs {
    ($($memory:ty),*) => {$(
        impl<T: Pod> Output<Cudarc, T> for $memory {
            fn __lend_mut<'a>(&'a mut self, backend: &'a Cudarc, argument: &'static str) -> Result<Loan<'a>> {
                let join = backend.admit(DeviceSlice::stream(self), argument)?;
                backend.loan(Self::len(self), self.device_ptr_mut(&backend.0), join)
            }
        }
    )*};
}

inputs!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
outputs!(CudaSlice<T>, CudaViewMut<'_, T>);
crate::memory::borrowed_temp! {
    impl Temp<Cudarc> for CudaSlice<u8>;
    impl Temp<Cudarc> for CudaViewMut<'_, u8>;
}
