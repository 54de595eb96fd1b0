//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use crate::comparators::loses_no_key;
use warpfold::Direction::{Ascending, Descending};
use warpfold::{DeviceFind, DeviceMerge, Is};
use warpfold_tests::orders::{ByTable, Careless};
use warpfold_tests::{Tested, Trial, on_every_backend, refused};

on_every_backend!(
    a_comparator_sees_no_padding,
    ties_go_to_the_first_input,
    unsorted_inputs_stay_in_bounds,
    nans_that_mislead_only_a_late_merge,
    finds_an_item_at_either_end,
    an_item_at_the_end_hides_no_earlier_one,
    empty_and_bad_arguments
);

fn a_comparator_sees_no_padding<B: Tested>() {
    let queue = B::queue(1);
    for repeats in [1, 5000] {
        // The comparator takes only 1 to 5.
        let sorted = queue
            .sort_by(
                &queue.upload(&[1_u32, 2, 3, 4, 5].repeat(repeats)).unwrap(),
                ByTable([30, 10, 20, 10, 5]),
            )
            .unwrap();
        assert!(
            queue.download(&sorted).unwrap()
                == [&[5][..], &[2, 4], &[3], &[1]].map(|part| part.repeat(repeats)).concat()
        );
    }
}

fn ties_go_to_the_first_input<B: Tested>() {
    let queue = B::queue(2);
    let side =
        |keys: &[i32], values: &[u8]| (queue.upload(keys).unwrap(), queue.upload(values).unwrap());
    let (first, second, empty) =
        (side(&[9, 5, 5], b"abc"), side(&[7, 5, 1], b"xyz"), side(&[], b""));
    for (a, b, expected) in [
        (&first, &second, &b"axbcyz"[..]),
        (&first, &empty, b"abc"),
        (&empty, &second, b"xyz"),
        (&empty, &empty, b""),
    ] {
        let (_, values) = queue.merge_pairs((&a.0, &a.1), (&b.0, &b.1), Descending).unwrap();
        assert_eq!(queue.download(&values).unwrap(), expected);
    }
}

fn unsorted_inputs_stay_in_bounds<B: Tested>() {
    for seed in 0..5 {
        let mut t = Trial::<B>::seeded(seed);
        let unsorted = Vec::from_iter((0..70_000).map(|_| t.rng.u32(..50_000)));
        let (sorted, unsorted, mut output) =
            (t.input(&Vec::from_iter(0..50_000)), t.input(&unsorted), t.output(120_000));
        let plan = DeviceMerge::merge_keys(&t.queue, 120_000).unwrap();
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            plan.run(temp, &sorted.view(), &unsorted.view(), &mut output.view_mut(), Ascending)
        });
        assert!(output.read().into_iter().all(|key| key < 50_000));
        let places =
            t.queue.upper_bound::<_, u32>(&unsorted.view(), &sorted.view(), Descending).unwrap();
        assert!(t.queue.download(&places).unwrap().into_iter().all(|place| place <= 70_000));
    }
}

/// All keys rise but the last few thousand, which spread over the same range, so NaNs do no harm until those meet the rest. A few
/// mislead the threads within a tile, and a long stretch misleads the search for where the tiles begin.
fn nans_that_mislead_only_a_late_merge<B: Tested>() {
    let queue = B::queue(3);
    for nans in [5000..5040, 8000..23_000, 14_000..17_000] {
        let first = (0..30_000).map(|i| if nans.contains(&i) { f32::NAN } else { i as f32 });
        let keys = Vec::from_iter(first.chain((0..6000).map(|i| (5 * i) as f32 + 0.5)));
        loses_no_key(&queue, &keys, Careless(0));
    }
}

/// The items before the first whole vector and after the last are read apart from the rest.
fn finds_an_item_at_either_end<B: Tested>() {
    let queue = B::queue(4);
    let items = queue.upload(&Vec::from_iter(0..64_u8)).unwrap();
    let ragged = items.view().slice(1..63).unwrap();
    for item in 0..64_u8 {
        let expected = (1..63).contains(&item).then(|| usize::from(item) - 1);
        assert_eq!(queue.find_if(&ragged, Is::equal_to(item)), Ok(expected));
    }
}

/// The last item is found at once, and the earlier one only after each warp has read several tiles.
fn an_item_at_the_end_hides_no_earlier_one<B: Tested>() {
    let (queue, len) = (B::queue(0), if B::ON_GPU { 1 << 25 } else { 1 << 19 });
    let mut items = vec![0_u32; len + 1];
    (items[len - 999], items[len]) = (1, 1);
    assert_eq!(queue.find_if(&queue.upload(&items).unwrap(), Is::equal_to(1)), Ok(Some(len - 999)));
}

fn empty_and_bad_arguments<B: Tested>() {
    let queue = B::queue(0);
    let (nothing, five) = (queue.alloc::<u8>(0).unwrap(), queue.upload(&[5]).unwrap());
    assert_eq!(
        queue.download(&queue.lower_bound::<_, i32>(&nothing, &five, Ascending).unwrap()).unwrap(),
        [0]
    );
    assert_eq!(
        queue.download(&queue.upper_bound::<_, i32>(&nothing, &five, Ascending).unwrap()).unwrap(),
        [0]
    );

    refused(
        DeviceFind::lower_bound::<u8, u32>(&queue, 1 << 32),
        "few enough for indices of type u32",
    );
    let (plan, mut temp) =
        (DeviceMerge::merge_keys(&queue, 2).unwrap(), queue.temp_storage(256).unwrap());
    refused(
        plan.run(&mut temp, &five, &five, &mut queue.alloc(1).unwrap(), Ascending),
        "`output` has 1 items; it must have 2",
    );
    refused(
        plan.run(
            &mut temp,
            &five,
            &queue.alloc(2).unwrap(),
            &mut queue.alloc(3).unwrap(),
            Ascending,
        ),
        "at most 2",
    );
}
