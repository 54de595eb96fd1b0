//! Loading and launching the histogram kernels, for every plan that is built on them.

use super::sample::Tiers;
use super::{Counter, Layout, Sample};
use crate::backend::device::{Code, Function};
use crate::call::Call;
use crate::plan::Plan;
use crate::{Backend, Error, Input, Output, Queue, Result, Temp};
use warpfold_kernels::histogram::{Cached, Counters, Gate, Histogram, MAX_BINS, Private, Rows};
use warpfold_kernels::launch::Limits;
use warpfold_kernels::memory::{Source, Span};
use warpfold_kernels::table::Histograms;

/// What errors call one channel's argument, where `ACTIVE` channels are counted.
macro_rules! of_channel {
    ($single:literal, $array:literal, $channel:expr) => {
        match ACTIVE {
            1 => $single,
            _ => [
                concat!($array, "[0]"),
                concat!($array, "[1]"),
                concat!($array, "[2]"),
                concat!($array, "[3]"),
            ][$channel],
        }
    };
}
pub(super) use of_channel;

/// The kernels of one binner.
#[derive(Clone, Copy, Debug)]
struct Variants {
    private: Function,
    /// Loaded only if the bins may not fit in shared memory.
    cached: Option<Function>,
}

impl Variants {
    fn load<B: Backend, H: Histograms, const CHANNELS: usize>(
        load: &dyn Fn(Code) -> Result<Function>,
        fits: bool,
    ) -> Result<Self> {
        let private =
            const { Code::of::<B, Histogram<H, Private, CHANNELS>>(H::PRIVATE[CHANNELS - 1]) };
        let cached = const {
            match H::CACHED {
                Some(images) => {
                    Some(Code::of::<B, Histogram<H, Cached, CHANNELS>>(images[CHANNELS - 1]))
                }
                None => None,
            }
        };
        Ok(Self {
            private: load(private)?,
            cached: cached.filter(|_| !fits).map(load).transpose()?,
        })
    }
}

/// Everything that a histogram plan fixes. Which kernel runs depends on the range too, so all that could
/// are loaded.
#[derive(Clone, Debug)]
pub(crate) struct Kernels<const ACTIVE: usize> {
    pub(super) bins: [usize; ACTIVE],
    pub(super) accumulate: bool,
    fast: Option<Variants>,
    general: Variants,
}

impl<B: Backend, const ACTIVE: usize> Plan<B, Kernels<ACTIVE>> {
    pub(super) fn histogram<T: Sample, C: Counter, H: Tiers, const CHANNELS: usize>(
        queue: &Queue<B>,
        max_items: usize,
        bins: [usize; ACTIVE],
    ) -> Result<Self> {
        const {
            assert!(
                0 < ACTIVE && ACTIVE <= CHANNELS && CHANNELS <= 4,
                "a pixel has 1 to 4 channels, of which 1 to all are counted"
            )
        };
        if let Some(bad) = bins.iter().find(|bins| !(1..=MAX_BINS).contains(bins)) {
            return Err(Error::invalid("bins", bad, format!("from 1 to {MAX_BINS}")));
        }
        if size_of::<C>() == 4 && max_items / CHANNELS > u32::MAX as usize {
            return Err(Error::invalid(
                "max_items",
                max_items,
                "too few to overflow a u32 counter; count into u64",
            ));
        }
        let fits = Private::fits(queue.device.limits(), bins.iter().sum::<usize>() as u32);
        Self::new::<T>(
            queue,
            max_items,
            |_, _| 0,
            |load| {
                let fast = H::HAS_FAST
                    .then(|| Variants::load::<B, H::Fast, CHANNELS>(load, fits))
                    .transpose()?;
                Ok(Kernels {
                    bins,
                    accumulate: false,
                    fast,
                    general: Variants::load::<B, H::General, CHANNELS>(load, fits)?,
                })
            },
        )
    }

    /// Enqueues a histogram with the bins that `binning` gives for each counted channel.
    ///
    /// # Safety
    ///
    /// The plan must have been made for these types, and each channel's bins be as many as it was told.
    pub(super) unsafe fn run_histogram<
        'a,
        T: Sample,
        C: Counter,
        H: Tiers,
        const CHANNELS: usize,
    >(
        &'a self,
        temp: &'a mut impl Temp<B>,
        (samples, layout): (&'a impl Input<B, T>, Layout),
        histograms: [&'a mut impl Output<B, C>; ACTIVE],
        mut binning: impl FnMut(&mut Call<'a, B>, usize) -> Result<Option<H>>,
    ) -> Result<()> {
        let (mut call, storage) = self.begin(temp)?;
        let input = self.input(&mut call, "samples", samples)?;
        let rows = layout.rows(input.span.len, CHANNELS)?;
        let mut outputs = [Span::EMPTY; ACTIVE];
        let mut channels = [None; CHANNELS];
        for (index, histogram) in histograms.into_iter().enumerate() {
            let argument = of_channel!("histogram", "histograms", index);
            let output = call.output(argument, histogram)?;
            Error::check_len(argument, output.len, self.kernels.bins[index] as u64)?;
            let first_counter = |bins: H| {
                output.start.address + u64::from(bins.first_bin()) * size_of::<C>() as u64
            };
            channels[index] = binning(&mut call, index)?.map(|bins| (bins, first_counter(bins)));
            outputs[index] = output.cast();
        }

        let launch = Launch {
            call,
            limits: self.limits(),
            input,
            rows,
            to_zero: if self.kernels.accumulate { &[] } else { &outputs },
            gate: storage.header.map(|header| Gate(header.gate)),
            wide: size_of::<C>() == 8,
        };
        let fast =
            channels.map(|channel| channel.and_then(|(bins, counts)| Some((bins.fast()?, counts))));
        let all_fast = fast.iter().flatten().count() == channels.iter().flatten().count();
        // SAFETY: these are the plan's kernels for each binner, and a binner reaches only its channel's bins.
        unsafe {
            match self.kernels.fast.filter(|_| all_fast) {
                Some(variants) => launch.binned(variants, fast),
                None => launch.binned(
                    self.kernels.general,
                    channels.map(|channel| channel.map(|(bins, counts)| (bins.general(), counts))),
                ),
            }
        }
    }
}

/// A run whose arguments are checked.
struct Launch<'a, B, T> {
    call: Call<'a, B>,
    limits: &'a Limits,
    input: Source<T>,
    rows: Rows,
    to_zero: &'a [Span<u32>],
    gate: Option<Gate>,
    wide: bool,
}

impl<B: Backend, T: Sample> Launch<'_, B, T> {
    /// # Safety
    ///
    /// `variants` must be the kernels of `H`, and each address that of its binner's counters in this call.
    unsafe fn binned<H: Histograms, const CHANNELS: usize>(
        &self,
        variants: Variants,
        channels: [Option<(H, u64)>; CHANNELS],
    ) -> Result<()> {
        let slots = channels.iter().flatten().map(|(binner, _)| binner.slots()).sum();
        // SAFETY: the caller's promise. The cached kernel is missing only where the slots always fit.
        unsafe {
            match variants.cached.filter(|_| !Private::fits(self.limits, slots)) {
                Some(cached) => self.counted::<H, Cached, CHANNELS>(cached, channels),
                None => self.counted::<H, Private, CHANNELS>(variants.private, channels),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::binned`], with `function` the kernel that has these counters.
    unsafe fn counted<H: Histograms, C: Counters, const CHANNELS: usize>(
        &self,
        function: Function,
        channels: [Option<(H, u64)>; CHANNELS],
    ) -> Result<()> {
        const { assert!(size_of::<T>() == size_of::<H::Sample>()) };
        let input = Source { span: self.input.span.cast(), limit: self.input.limit };
        let mut launch =
            Histogram::<H, C, CHANNELS>::new(self.limits, input, self.rows, channels, self.wide);
        let zeroes = launch.as_mut().zip(self.gate).is_some_and(|((kernel, geometry), gate)| {
            kernel.try_zeroing(geometry, gate, self.to_zero)
        });
        // SAFETY: the outputs and the gate are this call's; the rest is the caller's promise.
        unsafe {
            if !zeroes {
                self.to_zero.iter().try_for_each(|&output| self.call.zero(output))?;
            }
            launch
                .map_or(Ok(()), |(kernel, geometry)| self.call.launch(function, geometry, &kernel))
        }
    }
}

/// Gives a histogram plan its `accumulating` method.
macro_rules! accumulating {
    () => {
        /// The same plan, but adding to the counts that are in the output, for data that comes in batches.
        /// Counters wrap, so use `u64` unless the batches together stay below 2^32 samples.
        #[must_use]
        pub fn accumulating(mut self) -> Self {
            self.plan.kernels.accumulate = true;
            self
        }
    };
}
pub(super) use accumulating;

impl<B: Backend> Queue<B> {
    /// Has `run` count into new histograms with these numbers of bins, and returns them.
    pub(super) fn counts_of<const ACTIVE: usize>(
        &self,
        bins: [usize; ACTIVE],
        run: impl FnOnce(&mut crate::Buffer<B, u8>, [&mut crate::Buffer<B, u64>; ACTIVE]) -> Result<()>,
    ) -> Result<[Vec<u64>; ACTIVE]> {
        let mut buffers = try_map(bins, |bins| self.alloc(bins))?;
        run(&mut self.alloc(0)?, buffers.each_mut())?;
        try_map(buffers, |buffer| self.download(&buffer))
    }
}

pub(super) fn try_map<T, U, const N: usize>(
    items: [T; N],
    f: impl FnMut(T) -> Result<U>,
) -> Result<[U; N]> {
    let mapped: arrayvec::ArrayVec<U, N> = items.into_iter().map(f).collect::<Result<_>>()?;
    Ok(mapped.into_inner().unwrap_or_else(|_| unreachable!("every item was mapped")))
}
