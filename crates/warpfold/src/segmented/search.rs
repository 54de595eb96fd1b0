//! Searches among the sorted keys of each segment.

use super::{Path, Segments, check_places};
use crate::device::{Function, code};
use crate::plan::{Plan, plan};
use crate::{
    Backend, Buffer, Comparator, Compiled, DeviceFind, Index, Input, KeyOrder, Number, Output,
    Queue, Result, SortOrder, Temp, kind,
};
use bytemuck::Pod;
use warpfold_kernels::kinds::SegmentedSearch;
use warpfold_kernels::memory::IndexSpanMut;
use warpfold_kernels::segments::Argument;
use warpfold_kernels::tile::Length;

/// The kernel, and whether it finds upper bounds.
type Searcher<K, C> = ((Function<SegmentedSearch<K, C>>, bool), Path);

impl<B: Backend, K: Pod, C: Comparator<K>> Plan<B, Searcher<K, C>> {
    fn search<I: Index>(
        &self,
        temp: &mut impl Temp<B>,
        (sorted, segments): (&impl Input<B, K>, Segments<'_, B, impl Index>),
        (needles, needle_segments): (&impl Input<B, K>, Segments<'_, B, impl Index>),
        indices: &mut impl Output<B, I>,
        order: C,
    ) -> Result<()> {
        let (((function, is_upper), path), mut call) = (self.kernels, self.begin(temp)?);
        let (sorted, needles) =
            (self.input(&mut call, "sorted", sorted)?, call.input("needles", needles)?);
        let segments = path.admit(&mut call, ("sorted", Length::of(&sorted)), segments)?;
        let needle_segments = path.admit_paired(
            &mut call,
            ("needles", Length::of(&needles)),
            ("needle_segments", needle_segments),
            &segments,
        )?;
        let mut needle_segments = needle_segments.called(Argument::NeedleSegments);
        let indices =
            IndexSpanMut::new(call.output_of(needles.source.len(), "indices", indices)?);
        check_places::<I>(&segments)?;
        // SAFETY: all are from this call.
        unsafe {
            path.lay_out(&mut call, &mut needle_segments)?;
            let inputs = [(sorted.source, segments), (needles.source, needle_segments)];
            let launch =
                SegmentedSearch::launch(call.resources().0, inputs, indices, (is_upper, order));
            call.launch(function, &launch)
        }
    }
}

/// Declares the plans and calls of one bound.
macro_rules! bound {
    ($Plan:ident, $flat:ident, $name:ident, $by:ident, $is_upper:literal, $results:literal) => {
        plan! {
            #[doc = concat!("The plan of [`DeviceFind::", stringify!($name), "`] and [`DeviceFind::", stringify!($by), "`].")]
            $Plan<K, I = u32, C = KeyOrder<K>> where [K: Pod, I: Index, C: Comparator<K>] has Searcher<K, C>
        }

        impl<B: Backend, K: Pod, I: Index, C: Comparator<K>> $Plan<B, K, I, C> {
            /// Enqueues the searches. There are as many `needle_segments` as `segments`, and `indices` is as long as `needles`. `order` is a
            /// direction or your comparator. An `I` must hold the width of rows, or else the length of `sorted`.
            #[expect(clippy::too_many_arguments)]
            pub fn run(
                &self,
                temp: &mut impl Temp<B>,
                sorted: &impl Input<B, K>,
                segments: Segments<'_, B, impl Index>,
                needles: &impl Input<B, K>,
                needle_segments: Segments<'_, B, impl Index>,
                indices: &mut impl Output<B, I>,
                order: impl Into<C>,
            ) -> Result<()> {
                self.plan().search(temp, (sorted, segments), (needles, needle_segments), indices, order.into())
            }
        }

        impl<B: Backend> DeviceFind<B> {
            #[doc = concat!("Plans the [`", stringify!($flat), "`](Self::", stringify!($flat), ") of each needle among the keys of one segment.")]
            /// The needles have segments too, and those of the nth are looked for in the nth. The one-call form gives the needles
            /// outside all of them an index of all ones.
            ///
            /// ```
            /// # use warpfold::*;
            /// # let queue = Queue::new(Emulator::new())?;
            /// let (cumulative, draws) = (queue.upload(&[0.2, 0.5, 1.0, 0.7, 0.8, 1.0])?, queue.upload(&[0.5, 0.1])?);
            /// let (rows, one_each) = (Segments::rows(3), Segments::rows(1));
            #[doc = concat!("let picked = queue.", stringify!($name), "::<_, u32>(&cumulative, rows, &draws, one_each, Direction::Ascending)?;")]
            #[doc = concat!("assert_eq!(queue.download(&picked)?, ", $results, ");")]
            /// # Ok::<(), Error>(())
            /// ```
            pub fn $name<K: Number, I: Index>(queue: &Queue<B>, max_items: usize, max_segments: usize) -> Result<$Plan<B, K, I>> {
                Self::$by(queue, max_items, max_segments)
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") among items that are sorted by a comparator of your own.")]
            pub fn $by<K: Pod, I: Index, C>(queue: &Queue<B>, max_items: usize, max_segments: usize) -> Result<$Plan<B, K, I, C>>
            where
                C: Comparator<K> + Compiled<kind::SegmentedSearch, K>,
            {
                let code = code!(B, kind::SegmentedSearch::__images::<K, C>().0);
                Plan::over_segments::<K>(queue, (max_items, max_segments), |_, _, _| (), |device| Ok((device.function(code)?, $is_upper)))
                    .map($Plan::new)
            }
        }

        impl<B: Backend> Queue<B> {
            #[doc = concat!("[`DeviceFind::", stringify!($name), "`] in one call.")]
            pub fn $name<K: Number, I: Index>(
                &self,
                sorted: &impl Input<B, K>,
                segments: Segments<'_, B, impl Index>,
                needles: &impl Input<B, K>,
                needle_segments: Segments<'_, B, impl Index>,
                order: impl Into<SortOrder>,
            ) -> Result<Buffer<B, I>> {
                self.$by(sorted, segments, needles, needle_segments, KeyOrder::from(order.into()))
            }

            #[doc = concat!("[`DeviceFind::", stringify!($by), "`] in one call.")]
            pub fn $by<K: Pod, I: Index, C>(
                &self,
                sorted: &impl Input<B, K>,
                segments: Segments<'_, B, impl Index>,
                needles: &impl Input<B, K>,
                needle_segments: Segments<'_, B, impl Index>,
                comparator: C,
            ) -> Result<Buffer<B, I>>
            where
                C: Comparator<K> + Compiled<kind::SegmentedSearch, K>,
            {
                self.over_segments(("sorted", sorted), segments, |queue, (max_items, max_segments), _| {
                    let plan = DeviceFind::$by::<K, I, C>(queue, max_items, max_segments)?;
                    queue.result_of((needles.capacity(), queue.len(("needles", needles))?), plan.temp_storage_bytes(), |temp, indices| {
                        queue.prefill(indices, u8::MAX)?;
                        plan.run(temp, sorted, segments, needles, needle_segments, indices, comparator)
                    })
                })
            }
        }
    };
}

bound!(
    SegmentedLowerBound,
    lower_bound,
    segmented_lower_bound,
    segmented_lower_bound_by,
    false,
    "[1, 0]"
);
bound!(
    SegmentedUpperBound,
    upper_bound,
    segmented_upper_bound,
    segmented_upper_bound_by,
    true,
    "[2, 0]"
);
