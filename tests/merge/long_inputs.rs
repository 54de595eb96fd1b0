//! Inputs of so many tiles that a launch of its own searches for their splits, and that a counted one's grid strides.

use crate::comparators::loses_no_key;
use warpfold::Direction::Ascending;
use warpfold::{Comparator, Counted, DeviceMerge, DeviceMergeSort};
use warpfold_reference as reference;
use warpfold_tests::orders::{ByBytes, Careless};
use warpfold_tests::{Tested, Trial, on_every_backend, properties, same};

properties! {
    a_count_may_leave_few_of_their_items, 4 cases: Vec::from([("a_part", a_part as fn(&mut Trial<B>))]);
}

mod whole {
    use super::*;

    on_every_backend!(
        teams_of_every_size_find_the_splits,
        ties_keep_their_order,
        a_bad_comparator_loses_no_key
    );

    /// The longer that an input may be, the fewer lanes search for each split.
    fn teams_of_every_size_find_the_splits<B: Tested>() {
        let queue = B::queue(3);
        let keys = Trial::<B>::seeded(3).bits::<u8>(30_000);
        let (rising, order) = (reference::sort(&keys, |a, b| a < b), ByBytes(0x0f0f));
        for room in [1, 8, 40].map(|times| times * long::<B>()) {
            let padded =
                |keys: &[u8], room| queue.upload(&[keys, &vec![0; room]].concat()).unwrap();
            let [none, all] = [0, keys.len() as u64].map(|len| queue.upload(&[len]).unwrap());
            let sorted = queue.sort_by(&Counted::new(&padded(&keys, room), &all), order).unwrap();
            same(
                &queue.download(&sorted).unwrap(),
                &reference::sort(&keys, |a, b| order.less(a, b)),
            );

            let side = padded(&rising, room / 2);
            for (counts, copies) in [([&all, &all], 2), ([&none, &all], 1), ([&all, &none], 1)] {
                let [first, second] = counts.map(|count| Counted::new(&side, count));
                let merged =
                    queue.download(&queue.merge(&first, &second, Ascending).unwrap()).unwrap();
                same(&merged, &reference::sort(&keys.repeat(copies), |a, b| a < b));
            }
        }
    }

    fn ties_keep_their_order<B: Tested>() {
        counted(&mut Trial::<B>::seeded(3), long::<B>() - 1);
    }

    fn a_bad_comparator_loses_no_key<B: Tested>() {
        let mut t = Trial::<B>::seeded(3);
        let keys = Vec::from_iter((0..long::<B>()).map(|_| f32::from(t.rng.i16(..))));
        loses_no_key(&t.queue, &keys, Careless(3));
    }
}

fn long<B: Tested>() -> usize {
    if B::ON_GPU { 9 << 20 } else { 160_000 }
}

fn a_part<B: Tested>(t: &mut Trial<B>) {
    counted(t, t.case.len.min(long::<B>() / 4));
}

/// Sorts the first `len` of many pairs, and merges as many keys with some more.
fn counted<B: Tested>(t: &mut Trial<B>, len: usize) {
    let (all, order) = (long::<B>(), ByBytes(0x3f3f));
    let (keys, count) = (t.bits::<u32>(all), t.queue.upload(&[len as u64]).unwrap());
    let (input, indices) = (t.input(&keys), t.input(&Vec::from_iter(0..all)));
    let (mut sorted, mut places) = (t.output(all), t.output(all));
    let sort = DeviceMergeSort::sort_pairs(&t.queue, all).unwrap();
    t.with_temp(sort.temp_storage_bytes(), &mut |temp| {
        let (keys, places) = (&mut sorted.view_mut(), &mut places.view_mut());
        sort.run(temp, &Counted::new(&input.view(), &count), &indices.view(), keys, places, order)
    });
    let expected = reference::argsort(&keys[..len], |a, b| order.less(a, b));
    sorted.expect(&reference::gather(&keys, &expected));
    places.expect(&expected);

    let rising = |keys: &[u32]| reference::sort(keys, |a, b| a < b);
    let (first, second) =
        ([rising(&keys[..len]), keys[len..].to_vec()].concat(), rising(&keys[..len / 3]));
    let (inputs, mut output) = ((t.input(&first), t.input(&second)), t.output(all + second.len()));
    let merge = DeviceMerge::merge_keys(&t.queue, all + second.len()).unwrap();
    t.with_temp(merge.temp_storage_bytes(), &mut |temp| {
        merge.run(
            temp,
            &Counted::new(&inputs.0.view(), &count),
            &inputs.1.view(),
            &mut output.view_mut(),
            Ascending,
        )
    });
    output.expect(&rising(&[&first[..len], &second].concat()));
}
