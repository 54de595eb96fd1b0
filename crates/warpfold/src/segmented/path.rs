//! What every plan over segments needs: their limit, the record of their faults, and the kernels that measure ranges.

use super::Segments;
use crate::call::{Call, Named};
use crate::device::{Entered, Function, code};
use crate::fusion::{Kernels, Splice};
use crate::index::check_holds;
use crate::plan::Plan;
use crate::scan::Starts;
use crate::{Backend, Error, Index, Input, Queue, Result};
use bytemuck::Pod;
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::Temp;
use warpfold_kernels::segments::{self as kernel, Faults, Measure};
use warpfold_kernels::table::segmented as table;
use warpfold_kernels::tile::Length;

/// It keeps every size and grid far from overflow.
const MOST_SEGMENTS: usize = 1 << 36;

/// Lays segments out for the kernels that share their work evenly.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    max_segments: usize,
    record: u64,
    measure: Function<Measure>,
    starts: Starts,
}

/// Refuses a plan for too many segments.
pub(crate) fn check_segments((argument, segments): Named<usize>) -> Result<()> {
    if segments > MOST_SEGMENTS {
        return Err(Error::invalid(argument, segments, format!("at most {MOST_SEGMENTS}")));
    }
    Ok(())
}

impl<B: Backend, F> Plan<B, (F, Path)> {
    /// A plan for items of type `T` in segments. Its own kernels `reserve` their temp storage, given the limit on the items.
    pub(crate) fn over_segments<T>(
        queue: &Queue<B>,
        (max_items, max_segments): (usize, usize),
        reserve: impl FnOnce(&Limits, &mut Temp, u64),
        load: impl FnOnce(&Entered<'_>) -> Result<F>,
    ) -> Result<Self> {
        check_segments(("max_segments", max_segments))?;
        let size = |limits: &_, max_items| {
            Temp::bytes(|temp| {
                Measure::take(temp, max_segments as u64);
                Starts::reserve(limits, temp, Measure::starts(max_segments as u64));
                reserve(limits, temp, max_items);
            })
        };
        Self::new::<T>(queue, max_items, size, |device| {
            let (record, measure) =
                (queue.faults.address(&**device)?, device.function(code!(B, table::MEASURE))?);
            Ok((
                load(device)?,
                Path { max_segments, record, measure, starts: Starts::load::<B>(device)? },
            ))
        })
    }
}

impl Path {
    /// Lets the kernels of a `call` of this plan report bad data.
    pub(crate) fn faults<B: Backend>(&self, call: &mut Call<'_, B>) -> Faults {
        // SAFETY: the record is that of the plan's queue, on which the call is made.
        unsafe { call.faults(self.record) }
    }

    /// Checks the `segments` of an input of so many `items` as arguments of `call`.
    pub(crate) fn admit<'a, B: Backend>(
        &self,
        call: &mut Call<'a, B>,
        items: Named<Length>,
        segments: Segments<'a, B, impl Index>,
    ) -> Result<kernel::Segments> {
        let faults = self.faults(call);
        let segments = segments.lend(call, items, faults)?;
        if segments.most() > self.max_segments as u64 {
            return Err(Error::TooManyItems {
                argument: "segments",
                len: segments.most() as usize,
                max_items: self.max_segments,
            });
        }
        Ok(segments)
    }

    /// The same for those of another buffer, which have a name of their own and must be as many as the `first`.
    pub(crate) fn admit_paired<'a, B: Backend>(
        &self,
        call: &mut Call<'a, B>,
        items: Named<Length>,
        (argument, segments): Named<Segments<'a, B, impl Index>>,
        first: &kernel::Segments,
    ) -> Result<kernel::Segments> {
        let faults = self.faults(call);
        let segments = segments.lend(call, items, faults)?;
        Error::check_parallel((argument, segments.most()), ("segments", first.most()))
            .map(|()| segments)
    }

    /// Enqueues whatever it takes to find the `segments` on their path.
    ///
    /// # Safety
    ///
    /// They must come from `call`.
    pub(crate) unsafe fn lay_out<B: Backend>(
        &self,
        call: &mut Call<'_, B>,
        segments: &mut kernel::Segments,
    ) -> Result<()> {
        let (limits, temp) = call.resources();
        let Some((starts, measure)) = Measure::launch(limits, temp, segments) else {
            return Ok(());
        };
        // SAFETY: the caller's promise, and the scratch is the call's too.
        unsafe { call.launch(self.measure, &measure).and_then(|()| self.starts.scan(call, starts)) }
    }
}

/// Refuses `segments` that may be too long for an `I` to count their items.
pub(crate) fn check_places<I: Index>(segments: &kernel::Segments) -> Result<()> {
    check_holds::<I>(
        ("segments", format_args!("up to {} items each", segments.longest())),
        segments.longest(),
    )
}

impl<B: Backend> Queue<B> {
    /// The one-call form of a plan over the `segments` of an `input`. `run` gets the queue to plan on, the plan's limits, and how
    /// many items count.
    pub(crate) fn over_segments<T: Pod, R>(
        &self,
        (argument, input): Named<&impl Input<B, T>>,
        segments: Segments<'_, B, impl Index>,
        run: impl FnOnce(&Self, (usize, usize), u64) -> Result<R>,
    ) -> Result<R> {
        let (len, limits) = (
            self.len((argument, input))?,
            (input.capacity(), segments.capacity((argument, input.capacity()))?),
        );
        self.reporting(|queue| run(queue, limits, len))
    }
}

/// Its kernels read only bounds.
impl Kernels for Path {
    fn each(&mut self, _: &mut Splice<'_>) -> Result<()> {
        Ok(())
    }
}
