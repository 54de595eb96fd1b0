//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use std::ops::Range;
use warpfold::histogram::BinRange;
use warpfold::{DeviceHistogram, Queue};
use warpfold_tests::{Item, REPEATS, Tested, Trial, on_every_backend};

on_every_backend!(
    even_bins,
    given_edges,
    bins_that_no_sample_reaches_are_zeroed,
    large_counts,
    many_bins_survive_the_renewal_of_their_cache
);

/// Checks the counts of `samples`, alone and repeated.
#[track_caller]
fn counts<B: Tested, T: Item>(
    queue: &Queue<B>,
    samples: &[T],
    range: impl BinRange<T> + Clone,
    expected: &[u64],
) {
    for repeats in [1, REPEATS.min(100_000 / samples.len())] {
        let got = queue.histogram_even(
            &queue.upload(&samples.repeat(repeats)).unwrap(),
            expected.len(),
            range.clone(),
        );
        assert_eq!(
            got.unwrap(),
            expected.iter().map(|count| count * repeats as u64).collect::<Vec<_>>()
        );
    }
}

fn one_in(bins: Range<usize>, hit: &[usize]) -> Vec<u64> {
    bins.map(|bin| hit.contains(&bin).into()).collect()
}

fn even_bins<B: Tested>() {
    let q = &B::queue(1);
    counts(q, &[2, 6, 7, 2, 3, 0, 2, 2, 6, 999], 0..12, &[1, 5, 0, 2, 1, 0, 0]);
    counts(q, &[-60_i8, -1, 10, 63], -60..64, &[1; 4]);
    counts(q, &[-128_i8, -1, 0, 126, 127], -128..127, &[1; 4]);
    counts(q, &[-128_i8, 0, 127], 0..2048, &one_in(0..2048, &[0, 127]));
    counts(
        q,
        &[-1_500_000_000, -1, 0, 1_499_999_999],
        -1_500_000_000..1_500_000_000,
        &one_in(0..100, &[0, 49, 50, 99]),
    );
    counts(q, &Vec::from_iter(0..65_536), 0..65_536, &vec![1; 65_536]);
    counts(q, &[0, (1 << 63) - 1, 1 << 63, u64::MAX], 0..=u64::MAX, &[2, 2]);
    counts(q, &[13.0_f32], 0.0..22.0, &one_in(0..22, &[13]));
    counts(q, &[0.7_f32], 0.0..1.0, &one_in(0..10, &[6]));
    counts(q, &[0.999_999_94_f32], -1.0..1.0, &[0, 1]);
    counts(q, &[-f64::MAX, 0.0, 1e308], -f64::MAX..f64::MAX, &[1, 0, 1, 1]);
    counts(q, &[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 0.5, 1.0], 0.0..1.0, &[1, 1]);
    counts(q, &[0.0_f32, 1.0, 2.0], 0.0..2.0, &[1, 1]);
    counts(q, &[0.0_f32, 1.0, 2.0], 0.0..=2.0, &[1, 2]);
    counts(q, &[3.0_f64, 4.0], 3.0..=3.0, &[1, 0]);
}

fn bins_that_no_sample_reaches_are_zeroed<B: Tested>() {
    let mut t = Trial::<B>::plain();
    let plan = DeviceHistogram::histogram_even::<i8, u64>(&t.queue, 2, 3000).unwrap();
    for (samples, hit) in [(&[-128, 127][..], &[872, 1127][..]), (&[], &[])] {
        let (input, mut counts) = (t.input(samples), t.output(3000));
        t.with_temp(0, &mut |temp| {
            plan.run(temp, &input.view(), &mut counts.view_mut(), -1000..2000)
        });
        counts.expect(&one_in(0..3000, hit));
    }
}

fn large_counts<B: Tested>() {
    let queue = B::queue(2);
    let equal = queue.alloc::<u8>(16_777_217).unwrap();
    assert_eq!(queue.histogram_even(&equal, 2, 0..256).unwrap(), [16_777_217, 0]);

    const MILLIONS: usize = 10_000_000;
    let plan = DeviceHistogram::histogram_even::<i32, u32>(&queue, MILLIONS, MILLIONS).unwrap();
    assert!(plan.temp_storage_bytes() < 1 << 20);
    let counts = queue
        .histogram_even(&queue.alloc::<i32>(MILLIONS).unwrap(), MILLIONS, 0..MILLIONS)
        .unwrap();
    assert_eq!((counts[0], counts.iter().sum()), (MILLIONS as u64, MILLIONS as u64));
}

fn many_bins_survive_the_renewal_of_their_cache<B: Tested>() {
    const BINS: usize = 70_001;
    let (queue, repeats) = (B::queue(3), if B::ON_GPU { 2000 } else { 50 });
    let input = queue.upload(&Vec::from_iter(0..BINS as i32).repeat(repeats)).unwrap();
    assert!(queue.histogram_even(&input, BINS, 0..BINS).unwrap() == vec![repeats as u64; BINS]);
}

fn given_edges<B: Tested>() {
    let queue = B::queue(6);
    let samples = queue.upload(&[2.2_f32, 6.1, 7.5, 2.9, 3.5, 0.3, 2.9, 2.1]).unwrap();
    assert_eq!(queue.histogram_range(&samples, &[0.0, 2.0, 4.0, 6.0, 8.0]).unwrap(), [1, 5, 0, 2]);
}
