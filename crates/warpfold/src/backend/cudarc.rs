//! cudarc's streams, slices and views. Their events are waited for and recorded as in cudarc's own launches.

use super::cuda::{Driver, Gpu};
use super::{Backend, Stream};
use crate::device::{Adapter, Opened};
use crate::memory::{Join, Loan};
use crate::{Buffer, Error, Input, Output, Queue, Result, View, ViewMut};
use bytemuck::Pod;
use cudarc::driver::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
use cudarc::driver::{
    CudaEvent, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
    DriverError, SyncOnDrop,
};
use std::any::Any;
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

impl Queue<Cudarc> {
    /// The stream that it was made from.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.backend.0
    }

    /// Makes a `buffer` a slice on this queue's stream, with no copy. It waits only for any other queue that has used the buffer.
    ///
    /// It is refused during a capture and for a buffer of another context, and the buffer is then dropped.
    pub fn into_cudarc<T: Pod>(&self, buffer: Buffer<Cudarc, T>) -> Result<CudaSlice<T>> {
        let (_call, len, stream) = (self.waiting_call()?, buffer.len(), self.stream());
        // A per-thread stream then follows the queue's work on other threads.
        self.device.record(false)?;
        // cudarc would panic on an error that it has kept for later.
        stream.context().check_err().map_err(convert)?;
        // SAFETY: the memory has these items and no other owner, and cudarc frees it as the pool would.
        let mut slice = unsafe { stream.upgrade_device_ptr(buffer.leak(self)?, len) };
        // This records the slice's event, so that cudarc's other streams wait for the work that is still queued on it.
        drop(slice.device_ptr_mut(stream));
        Ok(slice)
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

/// A slice of any item type.
trait Slice: Sync {
    /// Waits for its writer, and returns what records a reader.
    fn read<'a>(&'a self, on: &'a CudaStream) -> SyncOnDrop<'a>;

    fn stream(&self) -> &Arc<CudaStream>;
}

impl<T> Slice for CudaSlice<T> {
    fn read<'a>(&'a self, on: &'a CudaStream) -> SyncOnDrop<'a> {
        self.device_ptr(on).1
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.stream()
    }
}

/// The slice behind a view. The parts of a writable view share it, so they cannot ask it for the event of its writer.
#[derive(Clone, Copy)]
pub(crate) struct Tracked<'a> {
    slice: &'a dyn Slice,
    written: Option<&'a CudaEvent>,
}

/// The event that a `guard` would have recorded, and now does not.
fn disarm(mut guard: SyncOnDrop<'_>) -> Option<&CudaEvent> {
    let SyncOnDrop::Record(target) = &mut guard else { return None };
    target.take().map(|(event, _)| event)
}

impl<'a> Tracked<'a> {
    /// Orders the work on a `loan` of a part of the slice, as cudarc would for all of it.
    pub(crate) fn order(
        self,
        loan: Loan<'a>,
        backend: &'a dyn Any,
        argument: &'static str,
        writes: bool,
    ) -> Result<Loan<'a>> {
        let backend: &Cudarc = backend.downcast_ref().expect("only views of cudarc have a slice");
        let join = backend.admit(self.slice.stream(), argument)?;
        let mut guard = self.slice.read(&backend.0);
        if writes {
            let has_events = self.slice.stream().context().is_managing_stream_synchronization();
            if let Some(read) = disarm(guard).filter(|_| has_events) {
                backend.0.wait(read).map_err(convert)?;
            }
            guard = SyncOnDrop::Record(self.written.map(|written| (written, &*backend.0)));
        }
        backend.loan(loan.len, (loan.address, guard), join)
    }
}

/// With event tracking on, cudarc gives out an address only after a wait on the slice's stream, which spoils a capture there.
impl<'a, T: Pod> From<&'a CudaSlice<T>> for View<'a, Cudarc, T> {
    fn from(slice: &'a CudaSlice<T>) -> Self {
        let (address, guard) = slice.device_ptr(slice.stream());
        disarm(guard);
        // SAFETY: they are the slice's.
        unsafe { Self::tracked(address, slice.len(), Tracked { slice, written: None }) }
    }
}

impl<'a, T: Pod> From<&'a mut CudaSlice<T>> for ViewMut<'a, Cudarc, T> {
    fn from(slice: &'a mut CudaSlice<T>) -> Self {
        let stream = Arc::clone(CudaSlice::stream(slice));
        let (address, guard) = slice.device_ptr_mut(&stream);
        let written = disarm(guard).map(std::ptr::from_ref);
        // SAFETY: the event is a field of the slice, which is borrowed exclusively for as long as the view and only read meanwhile.
        unsafe {
            let written = written.map(|event| &*event);
            View::tracked(address, CudaSlice::len(slice), Tracked { slice, written }).writable()
        }
    }
}
