//! Copies of many segments at once: the plan, and its one-call form on [`Queue`].

use crate::call::Call;
use crate::device::{Function, code};
use crate::index::check_holds;
use crate::pairs::pieces_of;
use crate::plan::{Plan, plan};
use crate::segmented::Path;
use crate::{Backend, Buffer, Index, Input, Output, Queue, Result, Segments, Temp};
use bytemuck::Pod;
use std::marker::PhantomData;
use warpfold_kernels::copy::{Placing, SegmentedCopy};
use warpfold_kernels::memory::{IndexSpanMut, Span, SpanMut};
use warpfold_kernels::segments::{self as kernel, Argument};
use warpfold_kernels::table::runs as table;
use warpfold_kernels::tile::Length;

/// Makes the plan that copies segments.
#[derive(Debug)]
pub struct DeviceCopy<B>(PhantomData<B>);

/// The kernels that move the items of segments.
pub(crate) type Copier = (Function<SegmentedCopy>, Path);

impl<B: Backend> Plan<B, Copier> {
    pub(crate) fn copying<T>(queue: &Queue<B>, limits: (usize, usize)) -> Result<Self> {
        pieces_of::<T>()?;
        Self::over_segments::<T>(
            queue,
            limits,
            |_, _, _| (),
            |device| device.function(code!(B, table::COPY)),
        )
    }

    /// Lays out the `segments` of `input` and enqueues their copy. If it `repeats`, they are runs of one item of the input each.
    ///
    /// # Safety
    ///
    /// All must come from `call`.
    pub(crate) unsafe fn copy<T: Pod>(
        &self,
        call: &mut Call<'_, B>,
        (input, mut segments): (Span<T>, kernel::Segments),
        repeats: bool,
        output: SpanMut<T>,
        placing: Placing<'_>,
    ) -> Result<()> {
        let (function, path) = self.kernels;
        // SAFETY: the caller's promise.
        unsafe {
            path.lay_out(call, &mut segments)?;
            let launch = SegmentedCopy::launch(
                call.resources().0,
                (input, segments),
                repeats,
                output,
                placing,
            );
            call.launch(function, &launch)
        }
    }
}

plan! {
    /// The plan of [`DeviceCopy::segments`].
    CopySegments<T> where [T: Pod] has Copier
}

impl<B: Backend> DeviceCopy<B> {
    /// Plans to copy segments of any `Pod` type of up to 512 bytes: end to end, or each to a place of its own.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (text, begins, ends) = (queue.upload(b"warpfold")?, queue.upload(&[4, 1])?, queue.upload(&[8, 3])?);
    /// let (words, offsets) = queue.copy_segments::<_, u32>(&text, Segments::ranges(&begins, &ends))?;
    /// assert_eq!((queue.download(&words)?, queue.download(&offsets)?), (b"foldar".to_vec(), vec![0, 4, 6]));
    ///
    /// // The same words as rows of three, cut short or padded.
    /// let plan = DeviceCopy::segments(&queue, 6, 2)?;
    /// let (mut temp, mut rows) = (queue.temp_storage(plan.temp_storage_bytes())?, queue.upload(b"......")?);
    /// plan.run_into(&mut temp, &words, Segments::offsets(&offsets), &mut rows, Segments::rows(3))?;
    /// assert_eq!(queue.download(&rows)?, b"folar.");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn segments<T: Pod>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<CopySegments<B, T>> {
        Plan::copying::<T>(queue, (max_items, max_segments)).map(CopySegments::new)
    }
}

impl<B: Backend, T: Pod> CopySegments<B, T> {
    /// Enqueues a copy that lays the segments end to end. `output_offsets` has one item more than there are segments, and says where
    /// they are in `output`. If that is too short it is filled, and `num_items`, which is one item, is still the full number.
    pub fn run<I: Index>(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        output: &mut impl Output<B, T>,
        output_offsets: &mut impl Output<B, I>,
        num_items: &mut impl Output<B, u64>,
    ) -> Result<()> {
        let ((_, path), mut call) = (self.plan().kernels, self.plan().begin(temp)?);
        let (input, output) =
            (self.plan().input(&mut call, "input", input)?, call.output("output", output)?);
        let segments = path.admit(&mut call, ("input", Length::of(&input)), segments)?;
        check_holds::<I>(("output", format_args!("{} items", output.len())), output.len())?;
        let offsets = IndexSpanMut::new(call.output_of(
            segments.most() + 1,
            "output_offsets",
            output_offsets,
        )?);
        let placing = Placing::Packed(offsets, call.scalar("num_items", num_items)?);
        // SAFETY: all are from this call.
        unsafe { self.plan().copy(&mut call, (input.source, segments), false, output, placing) }
    }

    /// Enqueues a copy of each segment to the start of one of the `destinations`, which are as many segments of `output`. What does
    /// not fit there is left out, and the rest of the output is left alone.
    pub fn run_into(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        output: &mut impl Output<B, T>,
        destinations: Segments<'_, B, impl Index>,
    ) -> Result<()> {
        let ((_, path), mut call) = (self.plan().kernels, self.plan().begin(temp)?);
        let (input, output) =
            (self.plan().input(&mut call, "input", input)?, call.output("output", output)?);
        let segments = path.admit(&mut call, ("input", Length::of(&input)), segments)?;
        let destinations = path.admit_paired(
            &mut call,
            ("output", Length::exactly(output.len())),
            ("destinations", destinations),
            &segments,
        )?;
        let placing = Placing::Into(&destinations.called(Argument::Destinations));
        // SAFETY: all are from this call.
        unsafe { self.plan().copy(&mut call, (input.source, segments), false, output, placing) }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceCopy::segments`] in one call: the segments end to end, and their offsets there.
    pub fn copy_segments<T: Pod, I: Index>(
        &self,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
    ) -> Result<(Buffer<B, T>, Buffer<B, I>)> {
        self.over_segments(("input", input), segments, |queue, (max_items, max_segments), len| {
            let (plan, mut offsets) = (
                DeviceCopy::segments(queue, max_items, max_segments)?,
                queue.unwritten(max_segments + 1)?,
            );
            let output = queue.expansion(plan.temp_storage_bytes(), |temp, output, count| {
                plan.run(temp, input, segments, output, &mut offsets, count)
            })?;
            Ok((output, queue.fitted(offsets, segments.len(queue, len)? + 1)?))
        })
    }
}
