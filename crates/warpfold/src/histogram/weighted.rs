//! Sums of weights in bins of equal width.

use super::launch::{accumulating, check_bins};
use super::sample::{Tiers, Weighing, even_bins};
use super::{BinRange, DeviceHistogram, Sample};
use crate::call::Call;
use crate::device::{Function, code};
use crate::expr::{Expr, Value};
use crate::fusion::{Kernels, Others, Route, Splice};
use crate::plan::{Plan, plan};
use crate::{Backend, Error, Input, Number, Output, Queue, Result, Temp};
use warpfold_kernels::histogram::{MOST_WEIGHTS, Weighted, Weights};
use warpfold_kernels::memory::Span;
use warpfold_kernels::number::Bits;
use warpfold_kernels::table::expression::{self as table, Weighs};
use warpfold_kernels::tile::{Counted, Hole, Length};

const NAMES: [&str; MOST_WEIGHTS] = [
    "weights[0]",
    "weights[1]",
    "weights[2]",
    "weights[3]",
    "weights[4]",
    "weights[5]",
    "weights[6]",
    "weights[7]",
];

/// What weights of type `W` are summed in: `i64`, `u64` or `f64`.
pub type Total<W> = <<<W as Value>::Item as Number>::Wide as Number>::Wide;

#[derive(Clone)]
pub(crate) struct Weighers<H: Weighing> {
    bins: usize,
    weights: usize,
    accumulate: bool,
    fast: Option<Function<Weighted<H::Fast>>>,
    general: Function<Weighted<H::General>>,
}

impl<H: Weighing> Kernels for Weighers<H> {
    fn each(&mut self, splice: &mut Splice<'_>) -> Result<()> {
        self.fast.each(splice).and_then(|()| self.general.each(splice))
    }
}

plan! {
    /// The plan of [`DeviceHistogram::weighted_histogram`].
    WeightedHistogram<T, W> where [T: Sample] has Weighers<T::__Even>
}

impl<B: Backend> DeviceHistogram<B> {
    /// Plans to add up one to eight weights in the bin of each sample, in one pass. That is `GROUP BY` over small keys.
    ///
    /// The bins are those of [`histogram_even`](Self::histogram_even). The weights are [expressions](crate::expr), and the plan is for
    /// `samples` and `weights` that are like these. A filter of the samples drops the row, and that of a weight only the weight.
    /// Integers add in 64 bits and wrap. Floats add in `f64`, in an order that varies, so their last bits may differ from run to run.
    ///
    /// ```
    /// # use warpfold::{*, expr::{col, constant}};
    /// # let queue = Queue::new(Emulator::new())?;
    /// let (shop, price) = (queue.upload(&[1_u8, 0, 1])?, queue.upload(&[250_i32, 100, 50])?);
    /// let sums = queue.weighted_histogram(&shop, &[col(&price), constant(1)], 2, 0..2)?;
    /// assert_eq!(sums, [[100, 300], [1, 2]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn weighted_histogram<T: Sample, W: Value>(
        queue: &Queue<B>,
        max_items: usize,
        bins: usize,
        samples: &impl Input<B, T>,
        weights: &[Expr<'_, B, W>],
    ) -> Result<WeightedHistogram<B, T, W>> {
        check_bins(bins)?;
        if !(1..=MOST_WEIGHTS).contains(&weights.len()) {
            return Err(Error::invalid(
                "weights",
                format_args!("{} expressions", weights.len()),
                format!("from 1 to {MOST_WEIGHTS}"),
            ));
        }
        let fast = <T::__Even as Tiers>::HAS_FAST
            .then(|| Function::template(code!(B, table::weighted::<<T::__Even as Tiers>::Fast>())));
        let general =
            Function::template(code!(B, table::weighted::<<T::__Even as Tiers>::General>()));
        let kernels = Weighers { bins, weights: weights.len(), accumulate: false, fast, general };
        let weights = NAMES.into_iter().zip(weights.iter().map(Input::__computed));
        let operands =
            Vec::from_iter([("samples", samples.__computed())].into_iter().chain(weights));
        let plan = Plan::new::<T>(queue, max_items, |_, _| 0, |_| Ok(kernels))?
            .taking(&operands, |kernels| Route::Spliced(kernels, Others::Widened))?;
        Ok(WeightedHistogram::new(plan.expect("the weights are expressions")))
    }
}

impl<B: Backend, T: Sample, W: Value> WeightedHistogram<B, T, W> {
    accumulating!();

    /// Enqueues the histogram. `sums` has all the bins of the first weight, then those of the second, and so on.
    pub fn run(
        &self,
        temp: &mut impl Temp<B>,
        samples: &impl Input<B, T>,
        weights: &[Expr<'_, B, W>],
        sums: &mut impl Output<B, Total<W>>,
        range: impl BinRange<T>,
    ) -> Result<()> {
        let (kernels, mut call) = (&self.plan().kernels, self.plan().begin(temp)?);
        Error::check_len("weights", weights.len() as u64, kernels.weights as u64)?;
        let (bins, samples) = (
            even_bins("range", &range, kernels.bins)?,
            self.plan().input(&mut call, "samples", samples)?,
        );
        let (mut addresses, mut count) = ([0; MOST_WEIGHTS], Span::EMPTY);
        for (index, weight) in weights.iter().enumerate() {
            let rows =
                call.rows(1 + index, NAMES[index], weight)?.expect("the plan has this expression");
            Error::check_parallel((NAMES[index], rows.len), ("samples", samples.source.len()))?;
            count = crate::expr::one_count("weights", count, rows.count)?;
            addresses[index] = rows.address.try_into().expect("a lead is less than a vector");
        }
        let sums = call.output_of((kernels.weights * kernels.bins) as u64, "sums", sums)?;
        let len = Length::of(&samples).and(&Counted { count, ..samples });
        // SAFETY: all are from this call, a total has 64 bits, and even bins hold no span.
        unsafe {
            let sums = warpfold_kernels::memory::SpanMut::new(sums.address(), sums.len());
            let weights = Weights {
                addresses,
                count: kernels.weights as u32,
                is_float: Total::<W>::FLOAT,
                sums,
                bins: kernels.bins as u32,
            };
            if !kernels.accumulate {
                call.zero(sums)?;
            }
            let (Some(bins), samples) = (bins, (samples.source, len)) else { return Ok(()) };
            match kernels.fast.zip(bins.fast()) {
                Some((function, binner)) => {
                    weigh(&mut call, function, samples, (binner, bins.first_bin()), weights)
                }
                None => weigh(
                    &mut call,
                    kernels.general,
                    samples,
                    (bins.general(), bins.first_bin()),
                    weights,
                ),
            }
        }
    }
}

/// # Safety
///
/// All must come from `call`.
unsafe fn weigh<B: Backend, T: Sample, H: Weighs>(
    call: &mut Call<'_, B>,
    function: Function<Weighted<H>>,
    (samples, len): (Span<T>, Length),
    binner: (H, u32),
    weights: Weights,
) -> Result<()> {
    const { assert!(size_of::<T>() == size_of::<H::Sample>()) };
    let launch = Weighted::launch(call.resources().0, (Hole(samples.cast()), len), binner, weights);
    // SAFETY: the caller's promise.
    unsafe { call.launch(function, &launch) }
}

impl<B: Backend> Queue<B> {
    /// [`DeviceHistogram::weighted_histogram`] in one call: for each weight, its sum in each bin.
    pub fn weighted_histogram<T: Sample, W: Value>(
        &self,
        samples: &impl Input<B, T>,
        weights: &[Expr<'_, B, W>],
        bins: usize,
        range: impl BinRange<T>,
    ) -> Result<Vec<Vec<Total<W>>>> {
        self.reporting(|queue| {
            let plan = DeviceHistogram::weighted_histogram(
                queue,
                queue.capacity(samples)?,
                bins,
                samples,
                weights,
            )?;
            queue.with_arena(size_of::<u64>() * bins * weights.len(), |arena| {
                let mut sums = arena.view_mut().take(bins * weights.len())?;
                queue.with_temp(0, |temp| plan.run(temp, samples, weights, &mut sums, range))?;
                Ok(queue.read(&sums)?.chunks(bins).map(Vec::from).collect())
            })
        })
    }
}
