//! Scans that start afresh with each segment.

use super::{Path, Segments};
use crate::call::{Call, InputSpan, Named};
use crate::device::{Code, Function, code};
use crate::fusion::{for_input, spliced};
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Compiled, Index, Input, Number, Output, Queue, Reducer, Result, SumOf, Temp,
    Transform, kind,
};
use bytemuck::{Pod, Zeroable};
use std::marker::PhantomData;
use warpfold_kernels::memory::SpanMut;
use warpfold_kernels::ops::{PlusOf, Unchanged, Widened};
use warpfold_kernels::scan::{Form, Scan};
use warpfold_kernels::segments::{Mark, Marks};
use warpfold_kernels::table::segmented_scan as table;
use warpfold_kernels::tile::{Counted, Hole, Length};

/// Makes the plans that scan each segment, as [`DeviceScan`](crate::DeviceScan) does a whole input.
///
/// The temp storage has two bits for each item. The one-call forms give zeros for the items outside all segments.
#[derive(Debug)]
pub struct DeviceSegmentedScan<B>(PhantomData<B>);

type Kernel<T, X, R> = Scan<Hole<T>, Marks, X, R>;
type Scanner<T, X, R> = ((Function<Kernel<T, X, R>>, Function<Mark>), Path);

impl<B: Backend, T: Pod, X: Transform<T>, R: Reducer<X::Output>> Plan<B, Scanner<T, X, R>> {
    fn segmented_scan(
        queue: &Queue<B>,
        limits: (usize, usize),
        code: Code<Kernel<T, X, R>>,
    ) -> Result<Self> {
        Self::over_segments::<X::Output>(
            queue,
            limits,
            |limits, temp, items| {
                Marks::take(temp, items);
                temp.scratch::<u8>(Kernel::<T, X, R>::temp_bytes(limits, items) as u64);
            },
            |device| Ok((device.function(code)?, device.function(code!(B, table::MARK))?)),
        )
    }

    fn run_scan(
        &self,
        temp: &mut impl Temp<B>,
        (input, segments): (&impl Input<B, T>, Segments<'_, B, impl Index>),
        output: &mut impl Output<B, X::Output>,
        scan: (R, Form<X::Output>),
    ) -> Result<()> {
        let mut call = self.begin(temp)?;
        let input = self.input(&mut call, "input", input)?;
        let output = call.output_of(input.source.len(), "output", output)?;
        // SAFETY: both are from this call.
        unsafe { self.enqueue(call, (("input", input), segments), output, scan) }
    }

    /// # Safety
    ///
    /// The spans must come from `call`.
    unsafe fn enqueue<'a>(
        &self,
        mut call: Call<'a, B>,
        ((argument, input), segments): (Named<InputSpan<T>>, Segments<'a, B, impl Index>),
        output: SpanMut<X::Output>,
        (op, form): (R, Form<X::Output>),
    ) -> Result<()> {
        let ((scan, mark), path) = self.kernels;
        let mut segments = path.admit(&mut call, (argument, Length::of(&input)), segments)?;
        // SAFETY: the caller's promise, and the segments and the scratch are the call's too.
        unsafe {
            path.lay_out(&mut call, &mut segments)?;
            let (limits, temp) = call.resources();
            let (marks, marking) = Marks::new(limits, temp, &segments);
            call.launch_all(mark, marking)?;
            let (limits, temp) = call.resources();
            let launch = Scan::launch(
                limits,
                temp,
                (input.hole(), marks),
                (X::zeroed(), op),
                (output, form),
            );
            call.launch(scan, &launch)
        }
    }
}

impl<B: Backend, T: Pod, X: Transform<T, Output = T>, R: Reducer<T>> Plan<B, Scanner<T, X, R>> {
    fn run_scan_in_place(
        &self,
        temp: &mut impl Temp<B>,
        (items, segments): (&mut impl Output<B, T>, Segments<'_, B, impl Index>),
        scan: (R, Form<T>),
    ) -> Result<()> {
        let mut call = self.begin(temp)?;
        let items = self.in_place(&mut call, "items", items)?;
        // SAFETY: they are from this call.
        unsafe {
            self.enqueue(call, (("items", Counted::whole(items.span())), segments), items, scan)
        }
    }
}

impl<B: Backend> Queue<B> {
    /// The one-call form of a scan.
    fn scanned<T: Pod, X: Transform<T>, R: Reducer<X::Output>>(
        &self,
        (input, segments): (&impl Input<B, T>, Segments<'_, B, impl Index>),
        code: Code<Kernel<T, X, R>>,
        scan: (R, Form<X::Output>),
    ) -> Result<Buffer<B, X::Output>> {
        self.over_segments(("input", input), segments, |queue, limits, len| {
            let plan = Plan::segmented_scan(queue, limits, code)?;
            let plan = plan.taking(&[("input", input.__computed())], spliced)?.unwrap_or(plan);
            queue.result_of((limits.0, len), plan.temp_bytes, |temp, output| {
                if segments.may_leave_gaps(len) {
                    queue.prefill(output, 0)?;
                }
                plan.run_scan(temp, (input, segments), output, scan)
            })
        })
    }
}

/// Declares the plan and the one-call form of a sum.
macro_rules! sum {
    ($Plan:ident, $name:ident, $call:ident, $form:expr, $results:literal) => {
        plan! {
            #[doc = concat!("The plan of [`DeviceSegmentedScan::", stringify!($name), "`].")]
            $Plan<T, S = T> where [T: Number, S: SumOf<T>] has Scanner<T, Widened<S>, PlusOf<T>>
        }

        impl<B: Backend> DeviceSegmentedScan<B> {
            #[doc = concat!("Plans the [`", stringify!($name), "`](crate::DeviceScan::", stringify!($name), ") of each segment.")]
            ///
            /// ```
            /// # use warpfold::*;
            /// # let queue = Queue::new(Emulator::new())?;
            /// let rows = queue.upload(&[3, 1, 4, 1, 5, 9])?;
            #[doc = concat!("let sums = queue.", stringify!($call), "::<i32, i64>(&rows, Segments::rows(3))?;")]
            #[doc = concat!("assert_eq!(queue.download(&sums)?, ", $results, ");")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $name<T: Number, S: SumOf<T>>(queue: &Queue<B>, max_items: usize, max_segments: usize) -> Result<$Plan<B, T, S>> {
                Plan::segmented_scan(queue, (max_items, max_segments), code!(B, table::sum::<T, S>())).map($Plan::new)
            }
        }

        impl<B: Backend, T: Number, S: SumOf<T>> $Plan<B, T, S> {
            for_input!(input: T);

            /// Enqueues the scan.
            pub fn run(
                &self,
                temp: &mut impl Temp<B>,
                input: &impl Input<B, T>,
                segments: Segments<'_, B, impl Index>,
                output: &mut impl Output<B, S>,
            ) -> Result<()> {
                self.plan().run_scan(temp, (input, segments), output, (Zeroable::zeroed(), $form))
            }
        }

        impl<B: Backend, T: SumOf<T>> $Plan<B, T, T> {
            /// Enqueues a scan that replaces `items` with the results.
            pub fn run_in_place(&self, temp: &mut impl Temp<B>, items: &mut impl Output<B, T>, segments: Segments<'_, B, impl Index>) -> Result<()> {
                self.plan().run_scan_in_place(temp, (items, segments), (Zeroable::zeroed(), $form))
            }
        }

        impl<B: Backend> Queue<B> {
            #[doc = concat!("[`DeviceSegmentedScan::", stringify!($name), "`] in one call.")]
            pub fn $call<T: Number, S: SumOf<T>>(&self, input: &impl Input<B, T>, segments: Segments<'_, B, impl Index>) -> Result<Buffer<B, S>> {
                self.scanned((input, segments), code!(B, table::sum::<T, S>()), (Zeroable::zeroed(), $form))
            }
        }
    };
}

sum!(
    SegmentedInclusiveSum,
    inclusive_sum,
    segmented_inclusive_sum,
    Form::inclusive(None),
    "[3, 4, 8, 1, 6, 15]"
);
sum!(
    SegmentedExclusiveSum,
    exclusive_sum,
    segmented_exclusive_sum,
    Form::exclusive(Zeroable::zeroed()),
    "[0, 3, 4, 0, 1, 6]"
);

/// The same for a scan with any operator, which may take an `initial` value.
macro_rules! scan {
    ($Plan:ident, $name:ident, $call:ident, [$($initial:ident)?] $form:expr, $example:literal, $results:literal) => {
        plan! {
            #[doc = concat!("The plan of [`DeviceSegmentedScan::", stringify!($name), "`].")]
            $Plan<T, R> where [T: Pod, R: Reducer<T>] has Scanner<T, Unchanged, R>
        }

        impl<B: Backend> DeviceSegmentedScan<B> {
            #[doc = concat!("Plans the [`", stringify!($name), "`](crate::DeviceScan::", stringify!($name), ") of each segment.")]
            ///
            /// ```
            /// # use warpfold::*;
            /// # let queue = Queue::new(Emulator::new())?;
            /// let (items, offsets) = (queue.upload(&[3, 1, 4, 1, 5])?, queue.upload(&[0, 3, 3, 5])?);
            #[doc = concat!("let highest = queue.", stringify!($call), "(&items, Segments::offsets(&offsets), ", $example, ")?;")]
            #[doc = concat!("assert_eq!(queue.download(&highest)?, ", $results, ");")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $name<T: Pod, R>(queue: &Queue<B>, max_items: usize, max_segments: usize) -> Result<$Plan<B, T, R>>
            where
                R: Reducer<T> + Compiled<kind::SegmentedScan, T>,
            {
                Plan::segmented_scan(queue, (max_items, max_segments), code!(B, kind::SegmentedScan::__images::<T, R>().0)).map($Plan::new)
            }
        }

        impl<B: Backend, T: Pod, R: Reducer<T>> $Plan<B, T, R> {
            for_input!(input: T);

            /// Enqueues the scan.
            pub fn run(
                &self,
                temp: &mut impl Temp<B>,
                input: &impl Input<B, T>,
                segments: Segments<'_, B, impl Index>,
                output: &mut impl Output<B, T>,
                reducer: R,
                $($initial: T)?
            ) -> Result<()> {
                self.plan().run_scan(temp, (input, segments), output, (reducer, $form))
            }

            /// Enqueues a scan that replaces `items` with the results.
            pub fn run_in_place(
                &self,
                temp: &mut impl Temp<B>,
                items: &mut impl Output<B, T>,
                segments: Segments<'_, B, impl Index>,
                reducer: R,
                $($initial: T)?
            ) -> Result<()> {
                self.plan().run_scan_in_place(temp, (items, segments), (reducer, $form))
            }
        }

        impl<B: Backend> Queue<B> {
            #[doc = concat!("[`DeviceSegmentedScan::", stringify!($name), "`] in one call.")]
            pub fn $call<T: Pod, R>(&self, input: &impl Input<B, T>, segments: Segments<'_, B, impl Index>, reducer: R, $($initial: T)?) -> Result<Buffer<B, T>>
            where
                R: Reducer<T> + Compiled<kind::SegmentedScan, T>,
            {
                self.scanned((input, segments), code!(B, kind::SegmentedScan::__images::<T, R>().0), (reducer, $form))
            }
        }
    };
}

scan!(SegmentedInclusiveScan, inclusive_scan, segmented_inclusive_scan, [] Form::inclusive(None), "Extreme::max()", "[3, 3, 4, 1, 5]");
scan!(SegmentedExclusiveScan, exclusive_scan, segmented_exclusive_scan, [initial] Form::exclusive(initial), "Extreme::max(), 2", "[2, 3, 3, 2, 2]");
