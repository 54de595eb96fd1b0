//! Bins between given edges.

use super::edges::Given;
use super::launch::{Kernels, accumulating, of_channel, try_map};
use super::{BinEdges, Counter, DeviceHistogram, Layout, Level, Sample};
use crate::fusion::for_input;
use crate::plan::{Plan, plan};
use crate::{Backend, Input, Output, Queue, Result, Temp};

plan! {
    /// The plan of [`DeviceHistogram::histogram_range`].
    HistogramRange<T, C = u32> where [T: Sample] has Kernels<Given<T>, 1, 1>
}

plan! {
    /// The plan of [`DeviceHistogram::multi_histogram_range`].
    MultiHistogramRange<T, C> const <CHANNELS, ACTIVE>
    where [T: Sample] has Kernels<Given<T>, CHANNELS, ACTIVE>
}

impl<B: Backend> DeviceHistogram<B> {
    /// Plans to count samples into `bins` bins between the edges that each run is given.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let queue = Queue::new(Emulator::new())?;
    /// let edges = queue.bin_edges(&[0.0, 2.0, 4.0, 6.0, 8.0])?;
    /// let histogram = DeviceHistogram::histogram_range::<f32, u32>(&queue, 8, edges.bins())?;
    /// let (mut temp, mut counts) = (queue.temp_storage(histogram.temp_storage_bytes())?, queue.alloc(4)?);
    /// let samples = queue.upload(&[2.2, 6.1, 7.5, 2.9, 3.5, 0.3, 2.9, 2.1])?;
    ///
    /// histogram.run(&mut temp, &samples, &mut counts, &edges)?;
    /// assert_eq!(queue.download(&counts)?, [1, 5, 0, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn histogram_range<T: Sample, C: Counter>(
        queue: &Queue<B>,
        max_items: usize,
        bins: usize,
    ) -> Result<HistogramRange<B, T, C>> {
        Plan::histogram::<T, C>(queue, max_items, [bins]).map(HistogramRange::new)
    }

    /// Plans a histogram with given edges for each of the first `ACTIVE` of a pixel's `CHANNELS` samples, 4
    /// at most. `max_items` counts samples.
    ///
    /// ```
    /// # use warpfold::{histogram::Layout, *};
    /// # let queue = Queue::new(Emulator::new())?;
    /// let pairs = queue.upload(&[1_u16, 50, 7, 60, 8, 900])?;
    /// let [x, y] = queue.multi_histogram_range::<_, 2, 2>(&pairs, Layout::Packed, [&[0, 5, 10], &[0, 100]])?;
    /// assert_eq!((x, y), (vec![1, 2], vec![2]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn multi_histogram_range<
        T: Sample,
        C: Counter,
        const CHANNELS: usize,
        const ACTIVE: usize,
    >(
        queue: &Queue<B>,
        max_items: usize,
        bins: [usize; ACTIVE],
    ) -> Result<MultiHistogramRange<B, T, C, CHANNELS, ACTIVE>> {
        Plan::histogram::<T, C>(queue, max_items, bins).map(MultiHistogramRange::new)
    }
}

impl<B: Backend, T: Sample, C: Counter> HistogramRange<B, T, C> {
    accumulating!();
    for_input!(samples: T);

    /// Enqueues the histogram. `histogram` has one counter for each bin.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        samples: &impl Input<B, T>,
        histogram: &mut impl Output<B, C>,
        edges: &BinEdges<B, T>,
    ) -> Result<()> {
        let (input, [bins]) = ((samples, Layout::Packed), self.plan().kernels.bins);
        // SAFETY: `lend` takes the edges from that call.
        unsafe {
            self.plan()
                .run_histogram(temp, input, [histogram], |call, _| edges.lend(call, "edges", bins))
        }
    }
}

impl<B: Backend, T: Sample, C: Counter, const CHANNELS: usize, const ACTIVE: usize>
    MultiHistogramRange<B, T, C, CHANNELS, ACTIVE>
{
    accumulating!();
    for_input!(samples: T);

    /// Enqueues the histograms, each with its own edges.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        samples: &impl Input<B, T>,
        layout: Layout,
        histograms: [&mut impl Output<B, C>; ACTIVE],
        edges: [&BinEdges<B, T>; ACTIVE],
    ) -> Result<()> {
        // SAFETY: `lend` takes the edges from that call.
        unsafe {
            self.plan().run_histogram(temp, (samples, layout), histograms, |call, channel| {
                edges[channel].lend(
                    call,
                    of_channel!("edges", "edges", channel),
                    self.plan().kernels.bins[channel],
                )
            })
        }
    }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceHistogram::histogram_range`] in one call.
    pub fn histogram_range<T: Sample>(
        &self,
        samples: &impl Input<B, T>,
        edges: &[impl Level<T>],
    ) -> Result<Vec<u64>> {
        self.multi_histogram_range::<T, 1, 1>(samples, Layout::Packed, [edges])
            .map(|[counts]| counts)
    }

    /// [`DeviceHistogram::multi_histogram_range`] in one call.
    pub fn multi_histogram_range<T: Sample, const CHANNELS: usize, const ACTIVE: usize>(
        &self,
        samples: &impl Input<B, T>,
        layout: Layout,
        edges: [&[impl Level<T>]; ACTIVE],
    ) -> Result<[Vec<u64>; ACTIVE]> {
        self.reporting(|queue| {
            let edges = try_map(edges, |edges| queue.bin_edges(edges))?;
            let bins = edges.each_ref().map(BinEdges::bins);
            let plan = DeviceHistogram::multi_histogram_range::<T, u64, CHANNELS, ACTIVE>(
                queue,
                queue.capacity(samples)?,
                bins,
            )?
            .for_input(samples)?;
            queue.counts_of(bins, |temp, histograms| {
                plan.run(temp, samples, layout, histograms, edges.each_ref())
            })
        })
    }
}
