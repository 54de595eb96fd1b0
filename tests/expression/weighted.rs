//! The weighted histogram against the reference.

use crate::consumers::len;
use half::{bf16, f16};
use warpfold::expr::col;
use warpfold::histogram::Total;
use warpfold::{Counted, DeviceHistogram};
use warpfold_reference::{self as reference, EvenBins, Exact, Value};
use warpfold_tests::{Item, Nearest, Tested, Trial, are_sums, checks, properties};

properties! {
    adds_up_weights, 8 cases: [
        checks!(weights: u8, u16, i32, u64; by (f32)),
        checks!(weights: f16, bf16, f32, f64; by (i16)),
        checks!(weights: i8; by (u64, f16)),
    ].concat();
}

/// The even variants have bins that the quick binners take, and the odd ones do not.
fn weights<B: Tested, T: Item, W: Item>(t: &mut Trial<B>)
where
    Total<W>: Value,
{
    let (len, count, is_quick) =
        (len(t), [1, 1, 3, 8][t.case.variant as usize], t.case.variant.is_multiple_of(2));
    let bins = [4, 128, 2048, 1 << 16][t.rng.usize(..4)] - usize::from(!is_quick);
    let far = if T::ENDS[1].is_finite() { 1e21 } else { 100.3 };
    let edges = if is_quick { [0.0, bins as f64] } else { [-1e-20, far] };
    let edges = edges.map(|edge| T::Edge::nearest(Exact::Float(edge)));
    let (samples, (limit, counted)) = (t.numbers::<T>(len), t.limit(len));
    let weights = Vec::from_iter((0..count).map(|_| t.numbers::<W>(len)));

    let (input, guarded) =
        (t.input(&samples), Vec::from_iter(weights.iter().map(|weights| t.input(weights))));
    let (view, views) =
        (input.view(), Vec::from_iter(guarded.iter().map(|guarded| guarded.view())));
    let (input, columns) = (Counted::new(&view, &limit), Vec::from_iter(views.iter().map(col)));
    let (plan, mut sums) = (
        DeviceHistogram::weighted_histogram(&t.queue, len, bins, &input, &columns).unwrap(),
        t.output(count * bins),
    );
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &input, &columns, &mut sums.view_mut(), edges[0]..edges[1])
    });

    let even = EvenBins { lo: edges[0].exact(), hi: edges[1].exact(), closed: false, bins };
    for (sums, weights) in sums.read().chunks(bins).zip(&weights) {
        are_sums(
            sums,
            &reference::weighted_histogram(&samples[..counted], (weights, W::zeroed()), even),
        );
    }
}
