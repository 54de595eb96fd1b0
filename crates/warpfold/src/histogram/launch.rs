//! Loading and launching the histogram kernels, for every plan that is built on them.

use super::sample::{Tiers, even_bins};
use super::{Counter, Layout, Sample};
use crate::call::{Call, InputSpan};
use crate::device::{Code, Entered, Function};
use crate::fusion::{self, Splice};
use crate::plan::Plan;
use crate::{Backend, Error, Input, Number, Output, Queue, Result, Temp, TempStorage, ViewMut};
use warpfold_kernels::histogram::{
    ByValue, Cached, Counters, Counting, Histogram, MAX_BINS, Narrow, Outputs, Private, Rows,
    Sliced, Wide, Work,
};
use warpfold_kernels::memory::{Span, SpanMut};
use warpfold_kernels::number::Bits;
use warpfold_kernels::table::histogram::{self as table, Binning, Histograms};
use warpfold_kernels::tile::{Counted, Hole};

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

/// The kernels of one binner. Only those that the plan's bins can need are loaded.
#[derive(Clone, Copy)]
struct Variants<H: Histograms, const CHANNELS: usize> {
    private: Option<Function<Binning<H, Private, CHANNELS>>>,
    sliced: Option<Function<Binning<H, Sliced, CHANNELS>>>,
    cached: Option<Function<Binning<H, Cached, CHANNELS>>>,
}

impl<H: Histograms, const CHANNELS: usize> Variants<H, CHANNELS> {
    fn load<B: Backend>(device: &Entered<'_>, bins: u32) -> Result<Self> {
        let (private, sliced, cached) = const {
            let images = table::images::<H, CHANNELS>();
            (Code::of_any::<B>(images.0), Code::of_any::<B>(images.1), Code::of_any::<B>(images.2))
        };
        let needs = |counting: Counting| counting.may_serve::<H>(device.limits(), bins, CHANNELS);
        Ok(Self {
            private: device.any_function(private)?,
            sliced: device.any_function(sliced.filter(|_| needs(Counting::Sliced)))?,
            cached: device.any_function(cached.filter(|_| needs(Counting::Cached)))?,
        })
    }
}

/// Everything that a histogram plan fixes. Which kernel runs depends on the range too, so all that could
/// are loaded.
#[derive(Clone)]
pub(crate) struct Kernels<H: Tiers, const CHANNELS: usize, const ACTIVE: usize> {
    pub(super) bins: [usize; ACTIVE],
    pub(super) accumulate: bool,
    fast: Option<Variants<H::Fast, CHANNELS>>,
    general: Variants<H::General, CHANNELS>,
}

impl<H: Histograms, const CHANNELS: usize> fusion::Kernels for Variants<H, CHANNELS> {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        self.private.each(splice)?;
        self.sliced.each(splice).and_then(|()| self.cached.each(splice))
    }
}

impl<H: Tiers, const CHANNELS: usize, const ACTIVE: usize> fusion::Kernels
    for Kernels<H, CHANNELS, ACTIVE>
{
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        self.fast.each(splice).and_then(|()| self.general.each(splice))
    }
}

pub(super) fn check_bins(bins: usize) -> Result<()> {
    if (1..=MAX_BINS).contains(&bins) {
        Ok(())
    } else {
        Err(Error::invalid("bins", bins, format!("from 1 to {MAX_BINS}")))
    }
}

impl<B: Backend, H: Tiers, const CHANNELS: usize, const ACTIVE: usize>
    Plan<B, Kernels<H, CHANNELS, ACTIVE>>
{
    pub(super) fn histogram<T: Sample, C: Counter>(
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
        bins.into_iter().try_for_each(check_bins)?;
        if size_of::<C>() == 4 && max_items / CHANNELS > u32::MAX as usize {
            return Err(Error::invalid(
                "max_items",
                max_items,
                "too few to overflow a u32 counter; count into u64",
            ));
        }
        let all_bins = bins.iter().sum::<usize>() as u32;
        let load = |device: &Entered<'_>| {
            let fast = H::HAS_FAST.then(|| Variants::load::<B>(device, all_bins)).transpose()?;
            Ok(Kernels {
                bins,
                accumulate: false,
                fast,
                general: Variants::load::<B>(device, all_bins)?,
            })
        };
        Self::new::<T>(queue, max_items, |_, _| 0, load)
    }

    /// Enqueues a histogram with the bins that `binning` gives for each counted channel.
    ///
    /// # Safety
    ///
    /// Any span in those must come from the call that it is given.
    pub(super) unsafe fn run_histogram<'a, T: Sample, C: Counter>(
        &'a self,
        temp: &'a mut impl Temp<B>,
        (samples, layout): (&'a impl Input<B, T>, Layout),
        histograms: [&'a mut impl Output<B, C>; ACTIVE],
        mut binning: impl FnMut(&mut Call<'a, B>, usize) -> Result<Option<H>>,
    ) -> Result<()> {
        let mut call = self.begin(temp)?;
        let input = self.input(&mut call, "samples", samples)?;
        let rows = layout.rows(input.source.len(), CHANNELS)?;
        let (mut outputs, mut channels) =
            ([Outputs::Narrow(SpanMut::EMPTY); CHANNELS], [None; CHANNELS]);
        for (index, histogram) in histograms.into_iter().enumerate() {
            let argument = of_channel!("histogram", "histograms", index);
            outputs[index] = C::__outputs(call.output_of(
                self.kernels.bins[index] as u64,
                argument,
                histogram,
            )?);
            channels[index] = binning(&mut call, index)?;
        }

        let mut run =
            Run { call: &mut call, input, rows, outputs, to_zero: !self.kernels.accumulate };
        let fast =
            channels.map(|channel| channel.and_then(|bins| Some((bins.fast()?, bins.first_bin()))));
        let all_fast = fast.iter().flatten().count() == channels.iter().flatten().count();
        let general =
            || channels.map(|channel| channel.map(|bins| (bins.general(), bins.first_bin())));
        // SAFETY: the caller's promise.
        unsafe {
            match self.kernels.fast.filter(|_| all_fast) {
                Some(variants) => run.binned(variants, fast),
                None => run.binned(self.kernels.general, general()),
            }
        }
    }
}

/// A run whose arguments are checked.
struct Run<'a, 'b, B, T, const CHANNELS: usize> {
    call: &'b mut Call<'a, B>,
    input: InputSpan<T>,
    rows: Rows,
    outputs: [Outputs; CHANNELS],
    to_zero: bool,
}

impl<B: Backend, T: Sample, const CHANNELS: usize> Run<'_, '_, B, T, CHANNELS> {
    /// # Safety
    ///
    /// Any span in a binner must come from this call.
    unsafe fn binned<H: Histograms>(
        &mut self,
        variants: Variants<H, CHANNELS>,
        binners: [Option<(H, u32)>; CHANNELS],
    ) -> Result<()> {
        const { assert!(size_of::<T>() == size_of::<H::Sample>()) };
        let input = Counted { source: self.input.source.cast(), count: self.input.count }.hole();
        let limits = self.call.resources().0;
        let work = Work::new(limits, (input, self.rows), binners);
        // SAFETY: the caller's promise.
        unsafe {
            match work.counting(limits) {
                Counting::Private => self.counted(variants.private, work),
                Counting::Sliced => self.counted(variants.sliced, work),
                Counting::Cached => self.counted(variants.cached, work),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::binned`].
    unsafe fn counted<H: Histograms, C: Counters>(
        &mut self,
        function: Option<Function<Binning<H, C, CHANNELS>>>,
        work: Work<Hole<H::Sample>, H, CHANNELS>,
    ) -> Result<()> {
        let function = function.expect("the plan loaded all that its bins can need");
        let (limits, temp) = self.call.resources();
        let launch = Histogram::launch(limits, temp, work, (self.outputs, &mut self.to_zero));
        // SAFETY: the input and the outputs are from this call, and the caller vouches for the binners.
        unsafe {
            if self.to_zero {
                self.outputs.iter().try_for_each(|output| self.call.zero(output.words()))?;
            }
            launch.map_or(Ok(()), |launch| self.call.launch(function, &launch))
        }
    }
}

/// Gives a histogram plan its `accumulating` method.
macro_rules! accumulating {
    () => {
        /// The same plan, but adding to the counts that are in the output, for data that comes in batches.
        /// Counters wrap, so use `u64` unless the batches together stay below 2^32 samples.
        #[must_use]
        pub fn accumulating(self) -> Self {
            let mut plan = self.plan().clone();
            plan.kernels.accumulate = true;
            Self::new(plan)
        }
    };
}
pub(super) use accumulating;

impl<B: Backend> Queue<B> {
    /// Has `run` count into new histograms with these numbers of bins, and returns them.
    pub(super) fn counts_of<const ACTIVE: usize>(
        &self,
        bins: [usize; ACTIVE],
        run: impl FnOnce(&mut TempStorage<B>, [&mut ViewMut<'_, B, u64>; ACTIVE]) -> Result<()>,
    ) -> Result<[Vec<u64>; ACTIVE]> {
        self.with_arena(size_of::<u64>() * bins.iter().sum::<usize>(), |arena| {
            let mut arena = arena.view_mut();
            let mut histograms = try_map(bins, |bins| arena.take(bins))?;
            self.with_temp(0, |temp| run(temp, histograms.each_mut()))?;
            try_map(histograms, |histogram| self.read(&histogram))
        })
    }
}

pub(super) fn try_map<T, U, const N: usize>(
    items: [T; N],
    f: impl FnMut(T) -> Result<U>,
) -> Result<[U; N]> {
    let mapped: arrayvec::ArrayVec<U, N> = items.into_iter().map(f).collect::<Result<_>>()?;
    Ok(mapped.into_inner().unwrap_or_else(|_| unreachable!("every item was mapped")))
}

/// The kernels that count each value of an integer of one or two bytes, for a sort.
#[derive(Clone, Copy)]
pub(crate) struct ValueCounts(Widths);

#[derive(Clone, Copy)]
enum Widths {
    One(Variants<ByValue<Wide<u8>>, 1>),
    Two(Variants<Narrow<u16>, 1>),
}

impl ValueCounts {
    pub(crate) fn load<B: Backend, K: Number>(device: &Entered<'_>) -> Result<Self> {
        Ok(Self(match size_of::<K>() {
            1 => Widths::One(Variants::load::<B>(device, 1 << 8)?),
            _ => Widths::Two(Variants::load::<B>(device, 1 << 16)?),
        }))
    }

    /// Enqueues the counts, from the least value up.
    ///
    /// # Safety
    ///
    /// The spans must come from `call`, and the kernels must have been loaded for `K`.
    pub(crate) unsafe fn count<B: Backend, K: Number>(
        self,
        call: &mut Call<'_, B>,
        keys: InputSpan<K>,
        counts: SpanMut<u64>,
    ) -> Result<()> {
        /// The run over the same bytes as `T`.
        fn run<'a, 'b, B, K: Number, T: Number>(
            call: &'b mut Call<'a, B>,
            keys: InputSpan<K>,
            counts: SpanMut<u64>,
        ) -> Result<Run<'a, 'b, B, T, 1>> {
            assert_eq!(size_of::<K>(), size_of::<T>());
            // SAFETY: integers of one size are aligned alike.
            let source = unsafe { Span::new(keys.source.address(), keys.source.len()) };
            let (input, rows) =
                (Counted { source, count: keys.count }, Layout::Packed.rows(source.len(), 1)?);
            Ok(Run { call, input, rows, outputs: [Outputs::Wide(counts)], to_zero: true })
        }
        let (values, is_signed) = (counts.len() as i64, K::LOWEST != K::zeroed());
        let range = if is_signed { -values / 2..values / 2 } else { 0..values };
        // SAFETY: the caller's promise, and the binners hold no span.
        unsafe {
            match self.0 {
                Widths::One(variants) => {
                    let bins = if is_signed { even_bins::<i8> } else { even_bins::<u8> };
                    let binner =
                        bins("range", &range, values as usize)?.map(|bins| (bins.general(), 0));
                    run::<B, K, u8>(call, keys, counts)?.binned(variants, [binner])
                }
                Widths::Two(variants) => {
                    let bins = if is_signed { even_bins::<i16> } else { even_bins::<u16> };
                    let binner =
                        bins("range", &range, values as usize)?.and_then(|bins| bins.narrow());
                    let binner = binner.expect("the type has these values, and they are few");
                    run::<B, K, u16>(call, keys, counts)?.binned(variants, [Some((binner, 0))])
                }
            }
        }
    }
}
