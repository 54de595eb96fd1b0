//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use crate::kernels::{Affine, Divides, Then, even, not_thirds};
use crate::support::{Item, Tested, Trial};
use std::ops::Range;
use warpfold::histogram::BinRange;
use warpfold::{Counted, DeviceHistogram, DeviceSelect, Extreme, Queue};

on_every_backend!(
    even_bins,
    bins_that_no_sample_reaches_are_zeroed,
    large_counts,
    extremes,
    sums,
    selects,
    relatives,
    in_place_beside_other_work
);

#[test]
fn a_predicate_prints_as_what_it_keeps() {
    use warpfold::Is;
    let printed = [
        format!("{:?}", Is::less_than(7_i8)),
        format!("{:?}", Is::at_least(200_u8)),
        format!("{:?}", Is::not_equal_to(0.0_f32)),
        format!("{:?}", Is::inside(2.0..1.0)),
    ];
    assert_eq!(
        printed,
        [
            "Is::inside(-128..=6)",
            "Is::inside(200..=255)",
            "!Is::inside(-0.0..=0.0)",
            "!Is::inside(..)"
        ]
    );
}

/// Often enough to span many blocks.
const REPEATS: usize = 5000;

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

fn extremes<B: Tested>() {
    let queue = B::queue(3);
    for repeats in [1, REPEATS] {
        let of = |items: &[f32]| queue.upload(&items.repeat(repeats)).unwrap();
        assert_eq!(queue.arg_min(&of(&[f32::INFINITY; 10])), Ok(Some((0, f32::INFINITY))));
        assert_eq!(queue.min(&of(&[f32::INFINITY; 2])), Ok(Some(f32::INFINITY)));
        assert_eq!(queue.max(&of(&[3.0, 1.0, 7.0, f32::NAN])), Ok(Some(7.0)));
        assert_eq!(queue.max(&of(&[f32::NAN, 3.0, 1.0, 7.0])), Ok(Some(7.0)));
        assert!(queue.min(&of(&[f32::NAN; 2])).unwrap().unwrap().is_nan());
        assert_eq!(queue.arg_min(&of(&[f32::NAN; 2])), Ok(None));
        assert_eq!(queue.arg_max(&of(&[-0.0, 0.0])), Ok(Some((0, 0.0))));
        assert_eq!(queue.arg_max(&of(&[1.0, 5.0, 5.0, 2.0])), Ok(Some((1, 5.0))));
        assert!(queue.min(&of(&[0.0, -0.0])).unwrap().unwrap().is_sign_negative());
        assert_eq!(queue.min_max(&of(&[])), Ok(None));
    }
}

fn sums<B: Tested>() {
    let queue = B::queue(4);
    assert_eq!(queue.sum(&queue.upload(&[1_i32 << 30; 4]).unwrap()), Ok(4_294_967_296_i64));
    assert_eq!(queue.sum(&queue.upload(&Vec::from_iter(0..=255_u8)).unwrap()), Ok(32_640_u64));
    let rising = queue.upload(&Vec::from_iter(0..8192_i16)).unwrap();
    let from = |start: usize| queue.sum::<_, i64>(&rising.view().slice(start..).unwrap()).unwrap();
    assert_eq!([1, 2, 3].map(from), [33_550_336, 33_550_335, 33_550_333]);

    let maps = queue
        .upload(&[(3, 1), (5, 0), (1, 5)].map(|(scale, shift)| Affine { scale, shift }))
        .unwrap();
    assert_eq!(
        queue.reduce(&maps, Then(!0), Affine { scale: 1, shift: 0 }),
        Ok(Affine { scale: 15, shift: 10 })
    );
}

fn selects<B: Tested>() {
    let queue = B::queue(5);
    for repeats in [1, REPEATS] {
        let input = queue.upload(&[1_u32, 3, 5].repeat(repeats)).unwrap();
        assert_eq!(
            queue.download(&queue.select_if(&input, Divides(1000)).unwrap()).unwrap(),
            [1, 5].repeat(repeats)
        );
    }
    // Two predicates named `Keep`, on one queue.
    let input = queue.upload(&[1_u32, 2, 3, 6]).unwrap();
    assert_eq!(queue.download(&queue.select_if(&input, even::Keep).unwrap()).unwrap(), [2, 6]);
    assert_eq!(
        queue.download(&queue.select_if(&input, not_thirds::Keep).unwrap()).unwrap(),
        [1, 2]
    );
}

fn relatives<B: Tested>() {
    let queue = B::queue(6);
    let (of, read) = (
        |items: [i32; 8]| queue.upload(&items).unwrap(),
        |buffer| queue.download(&buffer).unwrap(),
    );
    let (items, flags) =
        (of([1, 2, 3, 4, 5, 6, 7, 8]), queue.upload(&[1, 0, 0, 1, 0, 1, 1, 0]).unwrap());
    assert_eq!(read(queue.select_flagged(&items, &flags).unwrap()), [1, 4, 6, 7]);
    assert_eq!(read(queue.partition_flagged(&items, &flags).unwrap().0), [1, 4, 6, 7, 8, 5, 3, 2]);

    let (keys, values) = (of([0, 2, 2, 9, 5, 5, 5, 8]), of([0, 7, 1, 6, 2, 5, 3, 4]));
    assert_eq!(read(queue.select_unique(&keys).unwrap()), [0, 2, 9, 5, 8]);
    assert_eq!(read(queue.select_unique_by_key(&keys, &values).unwrap().1), [0, 7, 6, 2, 4]);
    assert_eq!(
        read(queue.reduce_by_key(&keys, &values, Extreme::min()).unwrap().1),
        [0, 1, 6, 2, 4]
    );

    let samples = queue.upload(&[2.2_f32, 6.1, 7.5, 2.9, 3.5, 0.3, 2.9, 2.1]).unwrap();
    assert_eq!(queue.histogram_range(&samples, &[0.0, 2.0, 4.0, 6.0, 8.0]).unwrap(), [1, 5, 0, 2]);
}

fn in_place_beside_other_work<B: Tested>() {
    let queue = B::queue(7);
    let items: Vec<i16> = (0..5_000_000).map(|i| (i % 1000) as i16).collect();
    let plan = DeviceSelect::r#if(&queue, items.len()).unwrap();
    let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
    let (mut buffer, mut count) = (queue.upload(&items).unwrap(), queue.alloc(1).unwrap());

    let other = B::new_queue(8);
    let load =
        warpfold::DeviceReduce::sum::<u8, u8>(&other, if B::ON_GPU { 1 << 28 } else { 1 }).unwrap();
    let (bytes, mut total) = (other.alloc(load.max_items()).unwrap(), other.alloc(1).unwrap());
    let mut other_temp = other.temp_storage(load.temp_storage_bytes()).unwrap();
    (0..200).for_each(|_| load.run(&mut other_temp, &bytes, &mut total).unwrap());

    plan.run_in_place(&mut temp, &mut buffer, &mut count, not_thirds::Keep).unwrap();
    let kept = queue.download(&Counted::new(&buffer, &count)).unwrap();
    assert_eq!(kept.len(), 3_330_000);
    assert!(kept.into_iter().eq(items.into_iter().filter(|item| item % 3 != 0)));
}
