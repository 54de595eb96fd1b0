//! The scan with which other primitives turn counts into starts.

use crate::call::Call;
use crate::device::{Entered, Function, code};
use crate::{Backend, Result};
use bytemuck::Zeroable;
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::{SpanMut, Temp};
use warpfold_kernels::scan::{Form, OneRun};
use warpfold_kernels::table::scan as table;
use warpfold_kernels::tile::Counted;

type Sums = table::Sum<u64, u64>;

/// An exclusive sum in place.
#[derive(Clone, Copy)]
pub(crate) struct Starts(Function<Sums>);

impl Starts {
    pub(crate) fn load<B: Backend>(device: &Entered<'_>) -> Result<Self> {
        device.function(code!(B, table::sum::<u64, u64>())).map(Self)
    }

    /// Takes from `temp` what a scan of up to `len` counts would.
    pub(crate) fn reserve(limits: &Limits, temp: &mut Temp, len: u64) {
        temp.briefly(|temp| temp.scratch::<u8>(Sums::temp_bytes(limits, len) as u64));
    }

    /// Enqueues the scan. Its temp storage is free again for whatever follows.
    ///
    /// # Safety
    ///
    /// The `counts` must come from `call`.
    pub(crate) unsafe fn scan<B: Backend>(
        self,
        call: &mut Call<'_, B>,
        counts: SpanMut<u64>,
    ) -> Result<()> {
        let ((limits, temp), input) =
            (call.resources(), (Counted::whole(counts.span()).hole(), OneRun));
        let functions = (Zeroable::zeroed(), Zeroable::zeroed());
        let launch = temp.briefly(|temp| {
            Sums::launch(limits, temp, input, functions, (counts, Form::exclusive(0)))
        });
        // SAFETY: the caller's promise, and the scratch is the call's too.
        unsafe { call.launch(self.0, &launch) }
    }
}
