//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::{Counted, DeviceTransform, Extreme, Plus};
use warpfold_tests::maps::{Between, Scale};
use warpfold_tests::{REPEATS, Tested, Trial, on_every_backend, refused};

on_every_backend!(
    a_bad_index_gathers_zero_and_is_reported,
    a_bad_index_scatters_nothing_and_is_reported,
    repeated_indices_are_all_combined,
    tiny_floats_are_not_flushed,
    bad_arguments_are_refused
);

fn a_bad_index_gathers_zero_and_is_reported<B: Tested>() {
    let queue = B::new_queue(0);
    let (table, nothing, two) = (
        queue.upload(&[10, 20, 30]).unwrap(),
        queue.alloc::<i32>(0).unwrap(),
        queue.upload(&[2]).unwrap(),
    );
    let gather = |indices: &[i32]| queue.gather(&table, &queue.upload(indices).unwrap());
    refused(gather(&[2, 3, 1]), "`indices` has 3 at position 1; it must be from 0 to 2");
    refused(
        gather(&[vec![0; REPEATS], vec![i32::MIN]].concat()),
        "`indices` has -2147483648 at position 5000",
    );
    refused(
        queue.gather(&nothing, &table.view().slice(..1).unwrap()),
        "`indices` has 10 at position 0; there is no item",
    );
    refused(queue.gather(&Counted::new(&table, &two), &two), "it must be from 0 to 1");
    refused(
        queue.gather_or(&table, &queue.upload(&[-1, -2_i64]).unwrap(), 0),
        "has -2 at position 1",
    );

    let plan = DeviceTransform::gather::<i32, u32>(&queue, 3).unwrap();
    let (mut temp, mut output) = (queue.temp_storage(0).unwrap(), queue.upload(&[-1; 3]).unwrap());
    plan.run(&mut temp, &table, &queue.upload(&[2, 3, 7]).unwrap(), &mut output).unwrap();
    refused(queue.synchronize(), "`indices` has");
    assert_eq!(queue.download(&output).unwrap(), [30, 0, 0]);
}

fn a_bad_index_scatters_nothing_and_is_reported<B: Tested>() {
    let mut t = Trial::<B>::seeded(1);
    for index in [3, -1, (1 << 32) + 1_i64] {
        let (indices, cause) = (
            t.queue.upload(&[index]).unwrap(),
            format!("`indices` has {index} at position 0; it must be from 0 to 2"),
        );
        let (mut words, mut records) = (t.output::<u32>(3), t.output::<[u8; 3]>(3));
        let (word, record) = (t.queue.upload(&[7]).unwrap(), t.queue.upload(&[[7; 3]]).unwrap());
        refused(t.queue.scatter(&word, &indices, &mut words.view_mut()), &cause);
        refused(
            t.queue.scatter_reduce(&word, &indices, &mut words.view_mut(), Extreme::min()),
            &cause,
        );
        refused(t.queue.scatter(&record, &indices, &mut records.view_mut()), &cause);
        assert!(words.first(0).is_empty() && records.first(0).is_empty());
    }
}

fn repeated_indices_are_all_combined<B: Tested>() {
    let queue = B::queue(2);
    for repeats in [1, REPEATS] {
        let [values, indices] =
            [[5, 6, 7, 8], [2, 0, 2, 2]].map(|items| queue.upload(&items.repeat(repeats)).unwrap());
        let mut totals = queue.alloc(3).unwrap();
        queue.scatter_reduce(&values, &indices, &mut totals, Plus).unwrap();
        assert_eq!(
            queue.download(&totals).unwrap(),
            [6, 0, 20].map(|total| total * repeats as i32)
        );
    }
}

/// The GPU's own atomic addition would give 0 for each.
fn tiny_floats_are_not_flushed<B: Tested>() {
    let (queue, tiny, least) = (B::queue(3), f32::from_bits(3), f32::MIN_POSITIVE);
    let (values, mut totals) = (
        queue.upload(&[tiny, 0.0, -least]).unwrap(),
        queue.upload(&[tiny, tiny, least + tiny]).unwrap(),
    );
    queue.scatter_reduce(&values, &queue.upload(&[0, 1, 2]).unwrap(), &mut totals, Plus).unwrap();
    assert_eq!(queue.download(&totals).unwrap(), [2.0 * tiny, tiny, tiny]);
}

fn bad_arguments_are_refused<B: Tested>() {
    let queue = B::queue(4);
    let [three, four, mut output] = [3, 4, 3].map(|len| queue.alloc::<u32>(len).unwrap());
    let mut temp = queue.temp_storage(1 << 10).unwrap();
    refused(
        queue.gather_rows(&three, 2, &three),
        "`table` is 3 items long; it must be whole rows of 2 items",
    );
    refused(
        queue.gather_rows(&three, 0, &three),
        "`width` is 0 items of 4 bytes; it must be from 1 byte to 2 GiB",
    );
    refused(queue.gather_rows(&three, usize::MAX, &three), "2 GiB");
    refused(queue.gather_or(&queue.alloc(1).unwrap(), &three, [0_u8; 1024]), "512 bytes");
    refused(
        DeviceTransform::gather(&queue, 4).unwrap().run(&mut temp, &three, &four, &mut output),
        "`output` has 3 items; it must have 4",
    );
    refused(
        queue.scatter(&four, &three, &mut output),
        "`values` is 4 items long; it must be as long as `indices`, which has 3",
    );
    refused(
        DeviceTransform::scatter(&queue, 3, 2).unwrap().run(&mut temp, &three, &three, &mut output),
        "`output` has 3 items; the plan is for at most 2",
    );
    refused(DeviceTransform::scatter::<u128, u32>(&queue, 3, usize::MAX), "`max_places`");
    refused(
        DeviceTransform::map(&queue, 3).unwrap().run(&mut temp, &four, &mut output, Scale(1)),
        "`inputs.0` has 4 items; the plan is for at most 3",
    );
    let (low, middle, high) =
        (queue.alloc(3).unwrap(), queue.alloc(3).unwrap(), queue.alloc(2).unwrap());
    refused(
        queue.flag((&low, &middle, &high), Between),
        "`inputs.2` is 2 items long; it must be as long as `inputs.0`",
    );
}
