//! Launching the kernel of a segmented reduce, for every plan that is built on it.

use super::Segments;
use super::path::{Path, check_places};
use crate::call::{Call, Named};
use crate::device::{Code, Function};
use crate::plan::Plan;
use crate::{Backend, Index, Input, Output, Queue, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::memory::{self, IndexSpanMut, SpanMut};
use warpfold_kernels::reduce::{Fold, Outputs};
use warpfold_kernels::segments as kernel;
use warpfold_kernels::table::segmented::{Folding, RowFolding};
use warpfold_kernels::tile::Length;

/// The kernels that fold each segment with `F`.
pub(crate) type Folder<F> = ((Function<Folding<F>>, Function<RowFolding<F>>), Path);

/// The code of those, given their images.
macro_rules! codes {
    ($images:expr) => {
        ($crate::device::code!(B, $images.0), $crate::device::code!(B, $images.1))
    };
}
pub(super) use codes;

impl<B: Backend, F: Fold> Plan<B, Folder<F>> {
    pub(super) fn segmented(
        queue: &Queue<B>,
        (max_items, max_segments): (usize, usize),
        codes: (Code<Folding<F>>, Code<RowFolding<F>>),
    ) -> Result<Self> {
        let reserve = |limits: &_, temp: &mut memory::Temp, items| {
            temp.briefly(|temp| RowFolding::<F>::reserve(limits, temp, items));
            Folding::<F>::reserve(limits, temp, items, max_segments as u64)
        };
        Self::over_segments::<F::Item>(queue, (max_items, max_segments), reserve, |device| {
            Ok((device.function(codes.0)?, device.function(codes.1)?))
        })
    }

    /// Enqueues a reduce into the `outputs`, which it takes given the segments.
    ///
    /// # Safety
    ///
    /// It must take them from the call that it is given.
    unsafe fn run_fold<'a>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        (input, segments): (&'a impl Input<B, F::Item>, Segments<'a, B, impl Index>),
        fold: F,
        outputs: impl FnOnce(&mut Call<'a, B>, &kernel::Segments) -> Result<Outputs<F>>,
    ) -> Result<()> {
        let (mut call, ((function, of_rows), path)) = (self.begin(temp)?, self.kernels);
        let input = self.input(&mut call, "input", input)?;
        let mut segments = path.admit(&mut call, ("input", Length::of(&input)), segments)?;
        let (input, outputs) = (input.hole(), outputs(&mut call, &segments)?);
        // SAFETY: the input and the segments are from this call, and the caller vouches for the outputs.
        unsafe {
            let (limits, temp) = call.resources();
            if let Some(launch) =
                RowFolding::launch(limits, temp, (input.source, segments), fold, outputs)
            {
                return call.launch(of_rows, &launch);
            }
            path.lay_out(&mut call, &mut segments)?;
            let (limits, temp) = call.resources();
            let launches = Folding::launches(limits, temp, (input, segments), fold, outputs);
            call.launch_all(function, launches)
        }
    }

    /// Enqueues a reduce with one result for each segment.
    pub(super) fn run_to_one<'a>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        input: (&'a impl Input<B, F::Item>, Segments<'a, B, impl Index>),
        output: &'a mut impl Output<B, F::Result>,
        fold: F,
    ) -> Result<()> {
        // SAFETY: the output is from that call.
        unsafe {
            self.run_fold(temp, input, fold, move |call, segments| {
                let len = segments.most();
                Ok(Outputs {
                    results: call.output_of(len, "output", output)?,
                    indices: IndexSpanMut::EMPTY,
                    seconds: SpanMut::EMPTY,
                })
            })
        }
    }

    /// The same with two.
    pub(super) fn run_to_two<'a>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        input: (&'a impl Input<B, F::Item>, Segments<'a, B, impl Index>),
        (first, second): (
            Named<&'a mut impl Output<B, F::Result>>,
            Named<&'a mut impl Output<B, F::Second>>,
        ),
        fold: F,
    ) -> Result<()> {
        // SAFETY: the outputs are from that call.
        unsafe {
            self.run_fold(temp, input, fold, move |call, segments| {
                let len = segments.most();
                let results = call.output_of(len, first.0, first.1)?;
                Ok(Outputs {
                    results,
                    indices: IndexSpanMut::EMPTY,
                    seconds: call.output_of(len, second.0, second.1)?,
                })
            })
        }
    }
}

impl<B: Backend, F: Fold<Result = u64>> Plan<B, Folder<F>> {
    /// The same where the first result is an index or a count, as an `I`.
    pub(super) fn run_to_indices<'a, I: Index>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        (input, segments): (&'a impl Input<B, F::Item>, Segments<'a, B, impl Index>),
        ((argument, indices), values): (
            Named<&'a mut impl Output<B, I>>,
            Option<&'a mut dyn Output<B, F::Second>>,
        ),
        fold: F,
    ) -> Result<()> {
        // SAFETY: the outputs are from that call.
        unsafe {
            self.run_fold(temp, (input, segments), fold, move |call, segments| {
                let len = segments.most();
                check_places::<I>(segments)?;
                let indices = call.output_of(len, argument, indices)?;
                let values = values
                    .map_or(Ok(SpanMut::EMPTY), |values| call.output_of(len, "values", values))?;
                Ok(Outputs {
                    results: SpanMut::EMPTY,
                    indices: IndexSpanMut::new(indices),
                    seconds: values,
                })
            })
        }
    }
}

impl<B: Backend> Queue<B> {
    /// The one-call form of a plan with a result for each segment. `run` gets the queue to plan on, the plan's limits, and the
    /// lengths for [`Self::result_of`].
    pub(super) fn of_segments<T: Pod, R>(
        &self,
        (input, segments): (&impl Input<B, T>, Segments<'_, B, impl Index>),
        run: impl FnOnce(&Self, (usize, usize), (usize, u64)) -> Result<R>,
    ) -> Result<R> {
        self.over_segments(("input", input), segments, |queue, limits, items| {
            run(queue, limits, (limits.1, segments.len(queue, items)?))
        })
    }
}
