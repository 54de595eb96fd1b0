//! The least and the greatest item of each segment, and where they are.

use super::fold::{Folder, codes};
use super::{DeviceSegmentedReduce, Segments};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::reduce::{ends, greatest, least};
use crate::{Backend, Buffer, Index, Input, Number, Output, Queue, Result, Temp};
use warpfold_kernels::ops::Order;
use warpfold_kernels::reduce::{First, FirstAndLast, FirstIndex};
use warpfold_kernels::table::segmented as table;

/// The plans and one-call forms for one end of the order.
macro_rules! extreme {
    ($fold:ident, $Value:ident, $value:ident, $value_call:ident, $values:literal, $Arg:ident, $arg:ident, $arg_call:ident, $indices:literal) => {
        plan! {
            #[doc = concat!("The plan of [`DeviceSegmentedReduce::", stringify!($value), "`].")]
            $Value<T> where [T: Number] has Folder<First<T>>
        }

        plan! {
            #[doc = concat!("The plan of [`DeviceSegmentedReduce::", stringify!($arg), "`].")]
            $Arg<T, I = u32> where [T: Number, I: Index] has Folder<FirstIndex<T>>
        }

        impl<B: Backend> DeviceSegmentedReduce<B> {
            #[doc = concat!("Plans the [`", stringify!($value), "`](crate::DeviceReduce::", stringify!($value), ") of each segment.")]
            ///
            /// ```
            /// # use warpfold::*;
            /// # let queue = Queue::new(Emulator::new())?;
            /// let rows = queue.upload(&[3.0, f32::NAN, 1.0, 4.0, 5.0, 9.0])?;
            #[doc = concat!("assert_eq!(queue.download(&queue.", stringify!($value_call), "(&rows, Segments::rows(3))?)?, ", $values, ");")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $value<T: Number>(queue: &Queue<B>, max_items: usize, max_segments: usize) -> Result<$Value<B, T>> {
                Plan::segmented(queue, (max_items, max_segments), codes!(table::first::<T>())).map($Value::new)
            }

            #[doc = concat!("Plans the [`", stringify!($arg), "`](crate::DeviceReduce::", stringify!($arg), ") of each segment.")]
            /// One that is empty or all NaN gets an index of all ones.
            ///
            /// ```
            /// # use warpfold::*;
            /// # let queue = Queue::new(Emulator::new())?;
            /// let (items, offsets) = (queue.upload(&[3, 4, 5])?, queue.upload(&[0, 0, 2, 3])?);
            #[doc = concat!("let (indices, _values) = queue.", stringify!($arg_call), "::<_, i32>(&items, Segments::offsets(&offsets))?;")]
            #[doc = concat!("assert_eq!(queue.download(&indices)?, ", $indices, ");")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $arg<T: Number, I: Index>(queue: &Queue<B>, max_items: usize, max_segments: usize) -> Result<$Arg<B, T, I>> {
                Plan::segmented(queue, (max_items, max_segments), codes!(table::first_index::<T>())).map($Arg::new)
            }
        }

        impl<B: Backend, T: Number> $Value<B, T> {
            for_input!(input: T);

            /// Enqueues the reduction.
            pub fn run(
                &self,
                temp: &mut impl Temp<B>,
                input: &impl Input<B, T>,
                segments: Segments<'_, B, impl Index>,
                output: &mut impl Output<B, T>,
            ) -> Result<()> {
                self.plan().run_to_one(temp, (input, segments), output, $fold(Order::rising()))
            }
        }

        impl<B: Backend, T: Number, I: Index> $Arg<B, T, I> {
            for_input!(input: T);

            /// Enqueues the reduction. An `I` must hold the width of rows, or else the length of the input.
            pub fn run(
                &self,
                temp: &mut impl Temp<B>,
                input: &impl Input<B, T>,
                segments: Segments<'_, B, impl Index>,
                indices: &mut impl Output<B, I>,
                values: &mut impl Output<B, T>,
            ) -> Result<()> {
                let fold = FirstIndex($fold(Order::rising()));
                self.plan().run_to_indices(temp, (input, segments), (("indices", indices), Some(values)), fold)
            }
        }

        impl<B: Backend> Queue<B> {
            #[doc = concat!("[`DeviceSegmentedReduce::", stringify!($value), "`] in one call.")]
            pub fn $value_call<T: Number>(&self, input: &impl Input<B, T>, segments: Segments<'_, B, impl Index>) -> Result<Buffer<B, T>> {
                self.of_segments((input, segments), |queue, (max_items, max_segments), lengths| {
                    let plan = DeviceSegmentedReduce::$value(queue, max_items, max_segments)?.for_input(input)?;
                    queue.result_of(lengths, plan.temp_storage_bytes(), |temp, output| plan.run(temp, input, segments, output))
                })
            }

            #[doc = concat!("[`DeviceSegmentedReduce::", stringify!($arg), "`] in one call: the indices and the values.")]
            pub fn $arg_call<T: Number, I: Index>(
                &self,
                input: &impl Input<B, T>,
                segments: Segments<'_, B, impl Index>,
            ) -> Result<(Buffer<B, I>, Buffer<B, T>)> {
                self.of_segments((input, segments), |queue, (max_items, max_segments), lengths| {
                    let plan = DeviceSegmentedReduce::$arg(queue, max_items, max_segments)?.for_input(input)?;
                    queue.results_of(lengths, plan.temp_storage_bytes(), |temp, indices, values| {
                        plan.run(temp, input, segments, indices, values)
                    })
                })
            }
        }
    };
}

extreme!(
    least,
    SegmentedMin,
    min,
    segmented_min,
    "[1.0, 4.0]",
    SegmentedArgMin,
    arg_min,
    segmented_arg_min,
    "[-1, 0, 0]"
);
extreme!(
    greatest,
    SegmentedMax,
    max,
    segmented_max,
    "[3.0, 9.0]",
    SegmentedArgMax,
    arg_max,
    segmented_arg_max,
    "[-1, 1, 0]"
);

plan! {
    /// The plan of [`DeviceSegmentedReduce::min_max`].
    SegmentedMinMax<T> where [T: Number] has Folder<FirstAndLast<T>>
}

impl<B: Backend> DeviceSegmentedReduce<B> {
    /// Plans the [`min_max`](crate::DeviceReduce::min_max) of each segment.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (min, max) = queue.segmented_min_max(&queue.upload(&[3, 1, 4, 9])?, Segments::rows(2))?;
    /// assert_eq!((queue.download(&min)?, queue.download(&max)?), (vec![1, 4], vec![3, 9]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn min_max<T: Number>(
        queue: &Queue<B>,
        max_items: usize,
        max_segments: usize,
    ) -> Result<SegmentedMinMax<B, T>> {
        Plan::segmented(queue, (max_items, max_segments), codes!(table::first_and_last::<T>()))
            .map(SegmentedMinMax::new)
    }
}

impl<B: Backend, T: Number> SegmentedMinMax<B, T> {
    for_input!(input: T);

    /// Enqueues the reduction.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        min: &mut impl Output<B, T>,
        max: &mut impl Output<B, T>,
    ) -> Result<()> {
        self.plan().run_to_two(
            temp,
            (input, segments),
            (("min", min), ("max", max)),
            ends(Order::rising()),
        )
    }

    /// Enqueues a reduction that skips infinities as it does NaN.
    pub fn run_finite(
        &self,
        temp: &mut impl Temp<B>,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
        min: &mut impl Output<B, T>,
        max: &mut impl Output<B, T>,
    ) -> Result<()> {
        self.plan().run_to_two(
            temp,
            (input, segments),
            (("min", min), ("max", max)),
            ends(Order::rising().finite()),
        )
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceSegmentedReduce::min_max`] in one call.
    pub fn segmented_min_max<T: Number>(
        &self,
        input: &impl Input<B, T>,
        segments: Segments<'_, B, impl Index>,
    ) -> Result<(Buffer<B, T>, Buffer<B, T>)> {
        self.of_segments((input, segments), |queue, (max_items, max_segments), lengths| {
            let plan =
                DeviceSegmentedReduce::min_max(queue, max_items, max_segments)?.for_input(input)?;
            queue.results_of(lengths, plan.temp_storage_bytes(), |temp, min, max| {
                plan.run(temp, input, segments, min, max)
            })
        })
    }
}
