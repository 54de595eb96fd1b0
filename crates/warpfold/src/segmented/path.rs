//! What every plan over segments needs: their limit, the record of their faults, and the kernels that measure ranges.

use super::Segments;
use crate::call::{Call, InputSpan};
use crate::device::{Entered, Function, code};
use crate::{Backend, Error, Index, Queue, Result};
use bytemuck::{Pod, Zeroable};
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::Temp;
use warpfold_kernels::scan::{Form, OneRun, Scan};
use warpfold_kernels::segments::{self as kernel, Measure};
use warpfold_kernels::table::{scan, segmented};
use warpfold_kernels::tile::{Counted, Unread};

/// It keeps every size and grid far from overflow.
const MOST_SEGMENTS: usize = 1 << 36;

type Sums = scan::Sum<u64, u64>;

/// Lays segments out for the kernels that share their work evenly.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    max_segments: usize,
    record: u64,
    measure: Function<Measure>,
    scan: Function<Sums>,
}

impl Path {
    pub(super) fn check_limit(max_segments: usize) -> Result<()> {
        if max_segments > MOST_SEGMENTS {
            return Err(Error::invalid(
                "max_segments",
                max_segments,
                format!("at most {MOST_SEGMENTS}"),
            ));
        }
        Ok(())
    }

    pub(super) fn load<B: Backend>(
        queue: &Queue<B>,
        device: &Entered<'_>,
        max_segments: usize,
    ) -> Result<Self> {
        Ok(Self {
            max_segments,
            record: queue.faults.address(&**device)?,
            measure: device.function(code!(B, segmented::MEASURE))?,
            scan: device.function(code!(B, scan::sum::<u64, u64>()))?,
        })
    }

    /// Takes from `temp` what it would for any segments up to that limit.
    pub(super) fn reserve(limits: &Limits, temp: &mut Temp, max_segments: usize) {
        Measure::take(temp, max_segments as u64);
        let bytes = Sums::temp_bytes(limits, Measure::starts(max_segments as u64));
        temp.briefly(|temp| temp.scratch::<u8>(bytes as u64));
    }

    /// Checks the `segments` of an `input` as arguments of `call`.
    pub(super) fn admit<'a, B: Backend, T: Pod>(
        &self,
        call: &mut Call<'a, B>,
        input: &InputSpan<T>,
        segments: Segments<'a, B, impl Index>,
    ) -> Result<kernel::Segments> {
        // SAFETY: the record is that of the plan's queue, on which the call is made.
        let faults = unsafe { call.faults(self.record) };
        let segments = segments.lend(call, input.source.len() as usize, faults)?;
        if segments.most() > self.max_segments as u64 {
            return Err(Error::TooManyItems {
                argument: "segments",
                len: segments.most() as usize,
                max_items: self.max_segments,
            });
        }
        Ok(segments)
    }

    /// Enqueues whatever it takes to find the `segments` on their path.
    ///
    /// # Safety
    ///
    /// They and the `input` must come from `call`.
    pub(super) unsafe fn lay_out<B: Backend, T: Pod>(
        &self,
        call: &mut Call<'_, B>,
        input: &InputSpan<T>,
        segments: &mut kernel::Segments,
    ) -> Result<()> {
        let (limits, temp) = call.resources();
        let Some((starts, measure)) = Measure::launch(
            limits,
            temp,
            segments,
            Counted { source: Unread::new(input.source), count: input.count },
        ) else {
            return Ok(());
        };
        // SAFETY: the caller's promise, and the scratch is the call's too.
        unsafe { call.launch(self.measure, &measure)? };

        let ((limits, temp), functions) =
            (call.resources(), (Zeroable::zeroed(), Zeroable::zeroed()));
        let input = (Counted::whole(starts.span()), OneRun);
        let scan = temp.briefly(|temp| {
            Scan::launch(limits, temp, input, functions, (starts, Form::exclusive(0)))
        });
        // SAFETY: as above.
        unsafe { call.launch(self.scan, &scan) }
    }
}
