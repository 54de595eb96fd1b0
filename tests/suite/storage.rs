//! Owned temp storage is never filled, so each run has to cope with what any other left in it.

use crate::support::{Tested, Trial};
use crate::{select, user_functions};
use warpfold::{DeviceHistogram, Is};
use warpfold_reference::{EvenBins, Exact, histogram_even};

on_every_backend!(
    runs_of_any_kind_and_length_take_turns,
    a_histogram_is_zeroed_before_it_is_counted
);

fn runs_of_any_kind_and_length_take_turns<B: Tested>() {
    // Among them are states of one sector and of several, and a mailbox too large for the header.
    let checks: [fn(&mut Trial<B>); 5] = [
        selects,
        counts,
        user_functions::maps_by_key::<B, 1>,
        user_functions::maps_by_key::<B, 16>,
        user_functions::commutative::<B, [u32; 20]>,
    ];
    for seed in 0..4 {
        let mut t = Trial::seeded(seed).owning_temp();
        for _ in 0..40 {
            let longest = if B::ON_GPU { 400_000 } else { 30_000 };
            t.case.len = t.rng.usize(..longest) >> (2 * t.rng.u32(..2));
            checks[t.rng.usize(..checks.len())](&mut t);
        }
    }
}

/// With so little to count, a block is often done before the one that zeroes.
fn a_histogram_is_zeroed_before_it_is_counted<B: Tested>() {
    let mut t = Trial::<B>::plain().owning_temp();
    t.case.len = 300;
    (0..300).for_each(|_| counts(&mut t));
}

fn selects<B: Tested>(t: &mut Trial<B>) {
    let (items, threshold) = (t.bits::<i64>(t.case.len), t.rng.i64(..));
    select::select_if(t, &items, Is::less_than(threshold), &|item| item < threshold);
}

fn counts<B: Tested>(t: &mut Trial<B>) {
    let (samples, bins) = (t.bits::<u16>(t.case.len), 1 << t.rng.u32(..16));
    let plan = DeviceHistogram::histogram_even::<u16, u32>(&t.queue, samples.len(), bins).unwrap();
    let (input, mut output) = (t.input(&samples), t.output(bins));
    t.with_temp(0, &mut |temp| plan.run(temp, &input.view(), &mut output.view_mut(), 0..1 << 16));

    let range = EvenBins { lo: Exact::Int(0), hi: Exact::Int(1 << 16), closed: false, bins };
    output.expect(&Vec::from_iter(
        histogram_even(&samples, range).into_iter().map(|count| count as u32),
    ));
}
