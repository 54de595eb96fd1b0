//! Bins of equal width.

use super::launch::{Kernels, accumulating, of_channel};
use super::sample::even_bins;
use super::{BinRange, Counter, DeviceHistogram, Layout, Sample};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Input, Output, Queue, Result, Temp};

plan! {
    /// The plan of [`DeviceHistogram::histogram_even`].
    HistogramEven<T, C = u32> where [T: Sample] has Kernels<T::__Even, 1, 1>
}

plan! {
    /// The plan of [`DeviceHistogram::multi_histogram_even`].
    MultiHistogramEven<T, C> const <CHANNELS, ACTIVE>
    where [T: Sample] has Kernels<T::__Even, CHANNELS, ACTIVE>
}

impl<B: Backend> DeviceHistogram<B> {
    /// Plans to count samples into `bins` bins of equal width. Sample `x` goes to bin
    /// `floor((x - lo) * bins / (hi - lo))`, in exact arithmetic.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let histogram = DeviceHistogram::histogram_even::<i32, u32>(&queue, 10, 7)?;
    /// let (mut temp, mut counts) = (queue.temp_storage(histogram.temp_storage_bytes())?, queue.alloc(7)?);
    /// let samples = queue.upload(&[2, 6, 7, 2, 3, 0, 2, 2, 6, 999])?;
    ///
    /// histogram.run(&mut temp, &samples, &mut counts, 0..12)?;
    /// assert_eq!(queue.download(&counts)?, [1, 5, 0, 2, 1, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn histogram_even<T: Sample, C: Counter>(
        queue: &Queue<B>,
        max_items: usize,
        bins: usize,
    ) -> Result<HistogramEven<B, T, C>> {
        Plan::histogram::<T, C>(queue, max_items, [bins]).map(HistogramEven::new)
    }

    /// Plans an even histogram for each of the first `ACTIVE` of a pixel's `CHANNELS` samples, 4 at most.
    /// `max_items` counts samples. One channel serves a plain image with a row stride.
    ///
    /// ```
    /// # use warpfold::{histogram::Layout, *};
    /// # let queue = Queue::new(Emulator::new())?;
    /// // Two rows of one RGBA pixel, six bytes apart.
    /// let image = queue.upload(&[0_u8, 200, 0, 255, 9, 9, 200, 200, 0, 255])?;
    /// let layout = Layout::Rows { width: 1, height: 2, stride: 6 };
    /// let [r, g, b] = queue.multi_histogram_even::<_, 4, 3>(&image, layout, [2; 3], [0..256, 0..256, 0..256])?;
    /// assert_eq!([r, g, b], [[1, 1], [0, 2], [2, 0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn multi_histogram_even<
        T: Sample,
        C: Counter,
        const CHANNELS: usize,
        const ACTIVE: usize,
    >(
        queue: &Queue<B>,
        max_items: usize,
        bins: [usize; ACTIVE],
    ) -> Result<MultiHistogramEven<B, T, C, CHANNELS, ACTIVE>> {
        Plan::histogram::<T, C>(queue, max_items, bins).map(MultiHistogramEven::new)
    }
}

impl<B: Backend, T: Sample, C: Counter> HistogramEven<B, T, C> {
    accumulating!();
    for_input!(samples: T);

    /// Enqueues the histogram. `histogram` has one counter for each bin.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        samples: &impl Input<B, T>,
        histogram: &mut impl Output<B, C>,
        range: impl BinRange<T>,
    ) -> Result<()> {
        let bins = even_bins("range", &range, self.plan().kernels.bins[0])?;
        // SAFETY: even bins hold no span.
        unsafe {
            self.plan().run_histogram(temp, (samples, Layout::Packed), [histogram], |_, _| Ok(bins))
        }
    }
}

impl<B: Backend, T: Sample, C: Counter, const CHANNELS: usize, const ACTIVE: usize>
    MultiHistogramEven<B, T, C, CHANNELS, ACTIVE>
{
    accumulating!();
    for_input!(samples: T);

    /// Enqueues the histograms, each over its own range.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        samples: &impl Input<B, T>,
        layout: Layout,
        histograms: [&mut impl Output<B, C>; ACTIVE],
        ranges: [impl BinRange<T>; ACTIVE],
    ) -> Result<()> {
        let bins = |channel: usize| {
            even_bins(
                of_channel!("range", "ranges", channel),
                &ranges[channel],
                self.plan().kernels.bins[channel],
            )
        };
        // SAFETY: even bins hold no span.
        unsafe {
            self.plan()
                .run_histogram(temp, (samples, layout), histograms, |_, channel| bins(channel))
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceHistogram::histogram_even`] in one call.
    pub fn histogram_even<T: Sample>(
        &self,
        samples: &impl Input<B, T>,
        bins: usize,
        range: impl BinRange<T>,
    ) -> Result<Vec<u64>> {
        self.multi_histogram_even::<T, 1, 1>(samples, Layout::Packed, [bins], [range])
            .map(|[counts]| counts)
    }

    /// [`DeviceHistogram::multi_histogram_even`] in one call.
    pub fn multi_histogram_even<T: Sample, const CHANNELS: usize, const ACTIVE: usize>(
        &self,
        samples: &impl Input<B, T>,
        layout: Layout,
        bins: [usize; ACTIVE],
        ranges: [impl BinRange<T>; ACTIVE],
    ) -> Result<[Vec<u64>; ACTIVE]> {
        self.reporting(|queue| {
            let plan = DeviceHistogram::multi_histogram_even::<T, u64, CHANNELS, ACTIVE>(
                queue,
                queue.capacity(samples)?,
                bins,
            )?
            .for_input(samples)?;
            queue.counts_of(bins, |temp, histograms| {
                plan.run(temp, samples, layout, histograms, ranges)
            })
        })
    }
}
