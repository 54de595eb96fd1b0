//! The work on the device. It is made of plans, so that all of it can be captured in one graph.
//!
//! Weights are integers. Their running sums are then exact and never fall, so a draw lands on exactly one token, and never on one of
//! weight 0. A running sum of floats promises neither.

use warpfold::Direction::Descending;
use warpfold::expr::{Evaluate, col, constant, index, lookup, random, scalar, segment_number};
use warpfold::segmented::SegmentedInclusiveSum;
use warpfold::top_k::SegmentedTopK;
use warpfold::{
    Backend, Buffer, DeviceSegmentedScan, DeviceTopK, DeviceTransform, Expr, Queue, Result,
    Segments, TempStorage,
};

/// The weight of each row's likeliest token. One that is less than 2^-32 as likely has weight 0.
const FULL_WEIGHT: f32 = (1_u64 << 32) as f32;

/// With more, the two searches would pass the limit on the nodes of an expression.
pub const MOST_CANDIDATES: usize = 1 << 18;

/// What a row draws if all its logits are -inf or NaN.
pub const NO_TOKEN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub temperature: f32,
    /// From 1 to the width of a row, and at most [`MOST_CANDIDATES`].
    pub top_k: usize,
    pub top_p: f64,
}

/// The best `top_k` tokens of each row, and their logits.
pub struct Candidates<B> {
    settings: Settings,
    logits: Buffer<B, f32>,
    pub tokens: Buffer<B, u32>,
}

impl<B: Backend> Candidates<B> {
    fn rows<'a>(&self) -> Segments<'a, B> {
        Segments::rows(self.settings.top_k)
    }

    fn weight(&self) -> Expr<'_, B, u64> {
        let first = segment_number(self.rows()) * self.settings.top_k as u64;
        let (logit, best) = (col(&self.logits), lookup(&self.logits, first));
        // A best logit of +inf would otherwise give NaN, which casts to 0.
        let gap = (logit.eq(&best) & best.gt(f32::NEG_INFINITY)).if_else(0.0, logit - best);
        ((gap / self.settings.temperature).exp() * FULL_WEIGHT).cast()
    }

    /// For each row, from the running `sums` of its weights: the last candidate of its nucleus, and the token at a random point of that.
    fn draw<'a>(
        &'a self,
        sums: &'a Buffer<B, u64>,
        seed: &'a Buffer<B, u64>,
    ) -> [Expr<'a, B, u32>; 2] {
        let Settings { top_k, top_p, .. } = self.settings;
        let row = index(sums.len() / top_k);
        let (first, one) = (&row * top_k as u64, constant(1));
        let end = &first + (top_k as u64 - 1);
        // A binary search, for the first candidate whose sum reaches `needle`. As an expression it takes no launch of its own.
        let reaching = |needle: Expr<'a, B, u64>| {
            (0..top_k.next_power_of_two().ilog2()).rev().fold(first.clone(), |found, bit| {
                let probe = (&found + ((1 << bit) - 1)).min(&end);
                lookup(sums, &probe).lt(&needle).if_else(probe + &one, found)
            })
        };
        let total = lookup(sums, &end);
        let last = reaching((total.cast::<f64>() * top_p).ceil().cast::<u64>().min(&total));
        let mass = lookup(sums, &last);
        let point = (random::<_, f64>(scalar(seed), row) * mass.cast::<f64>()).cast::<u64>();
        let token = lookup(&self.tokens, reaching((point + &one).min(mass)));
        [(last - &first).cast(), total.eq(0).if_else(NO_TOKEN, token)]
    }
}

pub struct Sampler<B> {
    top_k: SegmentedTopK<B, f32, u32>,
    accumulate: SegmentedInclusiveSum<B, u64, u64>,
    draw: Evaluate<B, (u32, u32)>,
    advance: Evaluate<B, u64>,
    temp: TempStorage<B>,
    width: usize,
    sums: Buffer<B, u64>,
    pub candidates: Candidates<B>,
    /// For each row, the last candidate of its nucleus.
    pub last: Buffer<B, u32>,
    /// That of the next run.
    pub seed: Buffer<B, u64>,
    /// For each row, the token that the last run drew.
    pub tokens: Buffer<B, u32>,
}

impl<B: Backend> Sampler<B> {
    pub fn new(
        queue: &Queue<B>,
        [rows, width]: [usize; 2],
        settings: Settings,
        seed: u64,
    ) -> Result<Self> {
        let len = rows * settings.top_k;
        let candidates =
            Candidates { settings, logits: queue.alloc(len)?, tokens: queue.alloc(len)? };
        let (sums, seed) = (queue.alloc(len)?, queue.upload(&[seed])?);

        let top_k = DeviceTopK::segmented_top_k(queue, rows * width, rows, settings.top_k)?;
        let accumulate = DeviceSegmentedScan::inclusive_sum(queue, len, rows)?
            .for_input(&candidates.weight())?;
        let draw = {
            let [last, token] = candidates.draw(&sums, &seed);
            DeviceTransform::evaluate(queue, rows, (&last, &token))?
        };
        let advance = DeviceTransform::evaluate(queue, 1, &(col(&seed) + 1))?;
        let bytes = [
            top_k.temp_storage_bytes(),
            accumulate.temp_storage_bytes(),
            draw.temp_storage_bytes(),
            advance.temp_storage_bytes(),
        ];
        let temp = queue.temp_storage(bytes.into_iter().fold(0, usize::max))?;
        let (last, tokens) = (queue.alloc(rows)?, queue.alloc(rows)?);
        Ok(Self {
            top_k,
            accumulate,
            draw,
            advance,
            temp,
            width,
            sums,
            candidates,
            last,
            seed,
            tokens,
        })
    }

    /// Enqueues a draw for each row of `logits`, and moves the seed on.
    pub fn run(&mut self, logits: &Buffer<B, f32>) -> Result<()> {
        let Self { temp, sums, candidates, last, seed, tokens, .. } = self;
        let rows = candidates.rows();
        self.top_k.run(
            temp,
            logits,
            Segments::rows(self.width),
            &mut candidates.logits,
            &mut candidates.tokens,
            Descending,
        )?;
        self.accumulate.run(temp, &candidates.weight(), rows, sums)?;
        let [nucleus, token] = candidates.draw(sums, seed);
        self.draw.run(temp, (&nucleus, &token), (last, tokens))?;
        drop((nucleus, token));
        self.advance.run_in_place(temp, seed, |seed| seed + 1)
    }
}
