//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::Direction::{Ascending, Descending};
use warpfold::{DeviceTopK, Segments};
use warpfold_reference as reference;
use warpfold_tests::{REPEATS, Tested, Trial, on_every_backend, refused, with_bad_bounds};

on_every_backend!(
    the_lowest_index_wins_a_tie,
    short_segments_are_padded,
    winners_may_crowd_together,
    bad_ranks_are_reported,
    bad_bounds_do_no_harm,
    bad_arguments_are_refused
);

fn the_lowest_index_wins_a_tie<B: Tested>() {
    let (queue, masked) = (B::queue(0), f32::NEG_INFINITY);
    for padding in [0, 20 * REPEATS] {
        let first = |keys: &[f32], k| {
            let keys = queue.upload(&[keys, &vec![masked; padding]].concat()).unwrap();
            queue.download(&queue.top_k::<_, u32>(&keys, k, Descending).unwrap().1).unwrap()
        };
        assert_eq!(first(&[6.0, 8.0, 6.0, 8.0, 6.0, 1.0], 3), [1, 3, 0]);
        assert_eq!(first(&[6.0, 8.0, 6.0, 8.0, 6.0, 1.0], 4), [1, 3, 0, 2]);
        assert_eq!(first(&[masked, masked, 2.5, masked], 3), [2, 0, 1]);
        assert_eq!(first(&[masked; 4], 3), [0, 1, 2]);
        assert_eq!(first(&[f32::NAN, -0.0, 0.0, masked], 3), [1, 2, 3]);
    }
}

fn short_segments_are_padded<B: Tested>() {
    let queue = B::queue(1);
    let (keys, offsets) =
        (queue.upload(&[2, 9, 5, 1, 7]).unwrap(), queue.upload(&[0, 2, 5]).unwrap());
    let first = |k| {
        let (values, indices) = queue
            .segmented_top_k::<i32, i32>(&keys, Segments::offsets(&offsets), k, Descending)
            .unwrap();
        [values, indices].map(|output| queue.download(&output).unwrap())
    };
    assert_eq!(first(0), [[]; 2]);
    assert_eq!(first(3), [[9, 2, i32::MIN, 7, 5, 1], [1, 0, -1, 2, 0, 1]]);
    assert_eq!(
        queue.download(&queue.top_k::<_, u32>(&keys, usize::MAX, Ascending).unwrap().0).unwrap(),
        [1, 2, 5, 7, 9]
    );
}

/// A block lists only a few times its share of the winners, so these all make the join look again.
fn winners_may_crowd_together<B: Tested>() {
    let (mut t, len) = (Trial::<B>::seeded(3), if B::ON_GPU { 1 << 22 } else { 1 << 17 });
    let noise = t.bits::<u16>(len);
    let shapes: [&dyn Fn(usize) -> usize; 5] =
        [&|at| at, &|at| len - at, &|_| 7, &|at| at.abs_diff(len / 3), &|at| {
            usize::from(noise[at]) + if at % (len / 3) < 900 { 0 } else { 1 << 16 }
        }];
    for (shape, k) in shapes.into_iter().flat_map(|shape| [(shape, 100), (shape, 2048)]) {
        let keys = Vec::from_iter((0..len).map(|at| shape(at) as u32));
        let (_, indices) =
            t.queue.top_k::<_, u64>(&t.queue.upload(&keys).unwrap(), k, Ascending).unwrap();
        assert!(
            t.queue
                .download(&indices)
                .unwrap()
                .into_iter()
                .map(|index| index as usize)
                .eq(reference::top_k(&keys, k, |a, b| a < b))
        );
    }
}

fn bad_ranks_are_reported<B: Tested>() {
    let queue = B::new_queue(2);
    let (plan, keys) = (DeviceTopK::nth(&queue, 3).unwrap(), queue.upload(&[30, 10, 20]).unwrap());
    let (mut temp, mut values) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(2).unwrap());
    let mut run = |len: usize, ranks: [i64; 2]| {
        plan.run(
            &mut temp,
            &keys.view().slice(..len).unwrap(),
            &queue.upload(&ranks).unwrap(),
            &mut values,
            Ascending,
        )
        .unwrap();
        queue.download(&values)
    };
    refused(run(3, [0, 3]), "`ranks` has 3 at position 1; it must be from 0 to 2");
    refused(run(3, [-1, 0]), "`ranks` has -1 at position 0");
    refused(run(0, [0, 0]), "`ranks` has 0 at position");
    assert_eq!(run(3, [2, 1]).unwrap(), [30, 20]);
    refused(
        queue.nth(&keys, &[3], Ascending),
        "`rank` is 3; it must be below the number of keys, 3",
    );
}

fn bad_bounds_do_no_harm<B: Tested>() {
    with_bad_bounds::<B>(|t, keys, bad| {
        let plan =
            DeviceTopK::segmented_top_k::<u32, u32>(&t.queue, keys.len(), keys.len(), 2).unwrap();
        let (mut values, mut indices) = (t.output(2 * keys.len()), t.output(2 * keys.len()));
        t.reports("at position", plan.temp_storage_bytes(), &mut |temp| {
            plan.run(temp, keys, bad, &mut values.view_mut(), &mut indices.view_mut(), Ascending)
        });
        assert_eq!(values.read().len(), indices.read().len());
    });
}

fn bad_arguments_are_refused<B: Tested>() {
    let queue = B::queue(4);
    let keys = queue.alloc::<u8>(6).unwrap();
    refused(DeviceTopK::top_k::<u8, u32>(&queue, 1 << 32, 1), "indices of type u32");
    refused(
        queue.segmented_top_k::<_, u32>(&keys, Segments::rows(3), usize::MAX, Ascending),
        "`k` is 18446744073709551615; it must be at most",
    );
    refused(
        queue.segmented_top_k::<_, u32>(&keys, Segments::rows(4), 1, Ascending),
        "`keys` is 6 items long; it must be whole rows",
    );
    refused(
        queue.nth(&keys, &[0; 1025], Ascending),
        "`ranks` is 1025 long; it must be at most 1024",
    );
    let (plan, mut values, mut indices) = (
        DeviceTopK::top_k::<u8, u32>(&queue, 6, 2).unwrap(),
        queue.alloc(2).unwrap(),
        queue.alloc(3).unwrap(),
    );
    refused(
        plan.run(
            &mut queue.temp_storage(plan.temp_storage_bytes()).unwrap(),
            &keys,
            &mut values,
            &mut indices,
            Ascending,
        ),
        "`indices` has 3 items; it must have 2",
    );
}
