//! Launching the kernel of a segmented reduce, for every plan that is built on it.

use super::Segments;
use super::path::Path;
use crate::call::{Call, Named};
use crate::device::{Code, Function};
use crate::plan::Plan;
use crate::{Backend, Error, Index, Input, Output, Queue, Result, Temp};
use bytemuck::Pod;
use warpfold_kernels::memory::{SpanMut, Temp as Storage};
use warpfold_kernels::reduce::{Fold, Results};
use warpfold_kernels::table::segmented::Folding;

/// The kernels that fold each segment with `F`.
pub(crate) type Folder<F> = (Function<Folding<F>>, Path);

/// The results, and what takes their place if they are indices of 32 bits.
type Outputs<F> = (Results<F>, SpanMut<u32>);

impl<B: Backend, F: Fold> Plan<B, Folder<F>> {
    pub(super) fn segmented(
        queue: &Queue<B>,
        (max_items, max_segments): (usize, usize),
        code: Code<Folding<F>>,
    ) -> Result<Self> {
        Path::check_limit(max_segments)?;
        let size = |limits: &_, max_items| {
            Storage::bytes(|temp| {
                Path::reserve(limits, temp, max_segments);
                Folding::<F>::reserve(limits, temp, max_items, max_segments as u64);
            })
        };
        Self::new::<F::Item>(queue, max_items, size, |device| {
            Ok((device.function(code)?, Path::load(queue, device, max_segments)?))
        })
    }

    /// Enqueues a reduce into the `outputs`, which it takes given the number of segments.
    ///
    /// # Safety
    ///
    /// It must take them from the call that it is given.
    unsafe fn run_fold<'a>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        (input, segments): (&'a impl Input<B, F::Item>, Segments<'a, B, impl Index>),
        fold: F,
        outputs: impl FnOnce(&mut Call<'a, B>, u64) -> Result<Outputs<F>>,
    ) -> Result<()> {
        let (mut call, (function, path)) = (self.begin(temp)?, self.kernels);
        let input = self.input(&mut call, "input", input)?;
        let mut segments = path.admit(&mut call, &input, segments)?;
        let outputs = outputs(&mut call, segments.most())?;
        // SAFETY: the input and the segments are from this call, and the caller vouches for the outputs.
        unsafe {
            path.lay_out(&mut call, &input, &mut segments)?;
            let (limits, temp) = call.resources();
            let mut launches = Folding::launches(limits, temp, (input, segments), fold, outputs);
            launches.try_for_each(|launch| call.launch(function, &launch))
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
            self.run_fold(temp, input, fold, move |call, len| {
                Ok(((call.output_of(len, "output", output)?, SpanMut::EMPTY), SpanMut::EMPTY))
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
            self.run_fold(temp, input, fold, move |call, len| {
                Ok((
                    (
                        call.output_of(len, first.0, first.1)?,
                        call.output_of(len, second.0, second.1)?,
                    ),
                    SpanMut::EMPTY,
                ))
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
        let longest = segments.longest(input.capacity());
        if longest as u64 > I::__MAX {
            let needed = format!("of 64 bits, for segments of up to {longest} items");
            return Err(Error::invalid(
                argument,
                format_args!("of type {}", std::any::type_name::<I>()),
                needed,
            ));
        }
        // SAFETY: the outputs are from that call.
        unsafe {
            self.run_fold(temp, (input, segments), fold, move |call, len| {
                let indices = call.output_of(len, argument, indices)?;
                let values = values
                    .map_or(Ok(SpanMut::EMPTY), |values| call.output_of(len, "values", values))?;
                Ok(((indices.if_sized(), values), indices.if_sized()))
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
        let max_items = self.capacity(input)?;
        let (most, len) = (segments.capacity(max_items)?, segments.len(self, self.len(input)?)?);
        self.reporting(|queue| run(queue, (max_items, most), (most, len)))
    }
}
