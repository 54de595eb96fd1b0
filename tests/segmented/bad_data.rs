//! Offsets and ranges that are not allowed do no harm, and are reported once, to the right caller.

use warpfold::{Counted, DeviceSegmentedReduce, Error, Segments};
use warpfold_tests::kernels::NonZeroMax;
use warpfold_tests::{Tested, on_every_backend, refused, with_bad_bounds};

on_every_backend!(
    the_error_names_the_position_and_the_value,
    one_bad_offset_is_found_wherever_it_is,
    random_bounds_stay_in_bounds,
    an_operator_sees_only_real_items,
    a_plan_reports_once_and_only_to_its_own_queue
);

fn the_error_names_the_position_and_the_value<B: Tested>() {
    let queue = B::queue(1);
    let (items, three) = (queue.upload(&[1, 2, 3, 4]).unwrap(), queue.upload(&[3]).unwrap());
    let upload = |bounds: &[i64]| queue.upload(bounds).unwrap();
    let of_offsets = |offsets: &[i64]| {
        queue.segmented_sum::<i32, i32>(&items, Segments::offsets(&upload(offsets)))
    };
    refused(of_offsets(&[0, 2, 9]), "`offsets` has 9 at position 2; it must be from 2 to 4");
    refused(of_offsets(&[0, 2, i64::MIN]), "`offsets` has -9223372036854775808 at position 2");
    refused(of_offsets(&[-1, 2, 4]), "`offsets` has -1 at position 0; it must be from 0 to 4");
    refused(of_offsets(&[0, 3, 2, 4]), "`offsets` has 2 at position 2; it must be from 3 to 4");

    let of_ranges = |begins: &[i64], ends: &[i64]| {
        queue.segmented_max(&items, Segments::ranges(&upload(begins), &upload(ends)))
    };
    refused(of_ranges(&[0, 3], &[1, 1]), "`ends` has 1 at position 1; it must be from 3 to 4");
    refused(of_ranges(&[5], &[6]), "`begins` has 5 at position 0");

    let (signed, unsigned) =
        (queue.upload(&[0, -2_i32]).unwrap(), queue.upload(&[0, u32::MAX]).unwrap());
    refused(queue.segmented_max(&items, Segments::offsets(&signed)), "has -2 at");
    refused(queue.segmented_max(&items, Segments::offsets(&unsigned)), "has 4294967295 at");
    refused(
        queue.segmented_max(&Counted::new(&items, &three), Segments::offsets(&upload(&[0, 4]))),
        "from 0 to 3",
    );
    assert_eq!(queue.download(&of_offsets(&[0, 2, 4]).unwrap()).unwrap(), [3, 7]);
}

/// A search is misled by one that it reads, which is the first of a batch or the very last.
fn one_bad_offset_is_found_wherever_it_is<B: Tested>() {
    let (queue, segments) = (B::queue(3), 4096);
    let items = queue.alloc::<u8>(9 * segments).unwrap();
    for place in [0, 1, 32, 256, 2048, 2049, 4064, 4095, segments] {
        for bad in [0, 9 * segments as u32, u32::MAX] {
            let mut offsets = Vec::from_iter((0..=segments as u32).map(|segment| 1 + 8 * segment));
            offsets[place] = bad;
            let result =
                queue.segmented_max(&items, Segments::offsets(&queue.upload(&offsets).unwrap()));
            match result {
                Err(Error::BadData { position, .. }) => {
                    assert!([place, place + 1].contains(&position))
                }
                other => assert!(
                    other.is_ok() && offsets.is_sorted() && bad != u32::MAX,
                    "{bad} at {place} gives {other:?}"
                ),
            }
        }
    }
}

fn random_bounds_stay_in_bounds<B: Tested>() {
    with_bad_bounds::<B>(|t, input, bad| {
        let (plan, mut output) = (
            DeviceSegmentedReduce::sum::<u32, u32>(&t.queue, input.len(), input.len()).unwrap(),
            t.output(input.len()),
        );
        t.reports("at position", plan.temp_storage_bytes(), &mut |temp| {
            plan.run(temp, input, bad, &mut output.view_mut())
        });
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            plan.run(temp, input, Segments::rows(1), &mut output.view_mut())
        });
        output.expect(&t.queue.download(input).unwrap());
    });
}

fn an_operator_sees_only_real_items<B: Tested>() {
    let queue = B::queue(0);
    let items = queue.upload(&[3_u32; 9000]).unwrap();
    // The second batch begins before the first, so a segment has its later pieces without its earlier ones.
    let offsets = Vec::from_iter((0..32).map(|_| 8000).chain([0]).chain([9000_u32; 40]));
    refused(
        queue.segmented_reduce(
            &items,
            Segments::offsets(&queue.upload(&offsets).unwrap()),
            NonZeroMax,
            3,
        ),
        "has 0 at position 32",
    );
}

fn a_plan_reports_once_and_only_to_its_own_queue<B: Tested>() {
    let (queue, other) = (B::new_queue(0), B::new_queue(0));
    let items = queue.upload(&[1, 2, 3, 4]).unwrap();
    let [good, bad, worse] =
        [[0, 2, 4], [0, 2, 9], [0, 2, 99]].map(|offsets| queue.upload(&offsets).unwrap());
    let plan = DeviceSegmentedReduce::sum::<i32, i32>(&queue, 4, 2).unwrap();
    let (mut temp, mut sums) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(2).unwrap());
    for offsets in [&bad, &worse, &good] {
        plan.run(&mut temp, &items, Segments::offsets(offsets), &mut sums).unwrap();
    }

    // Other calls that wait neither return the error nor lose it.
    assert_eq!(queue.sum::<i32, i32>(&items), Ok(10));
    queue.alloc::<u8>(1).unwrap();
    queue.segmented_max(&items, Segments::offsets(&good)).unwrap();
    refused(queue.segmented_max(&items, Segments::offsets(&worse)), "has 99");
    other.synchronize().unwrap();

    refused(queue.clone().download(&sums), "has 9 at position 2");
    assert_eq!(queue.download(&sums).unwrap(), [3, 7]);
    plan.run(&mut temp, &items, Segments::offsets(&worse), &mut sums).unwrap();
    refused(queue.synchronize(), "has 99");
    queue.synchronize().unwrap();
}
