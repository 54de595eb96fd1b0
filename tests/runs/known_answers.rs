//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::{DeviceCopy, DevicePartition, DeviceRunLength, Is, Segments};
use warpfold_tests::{REPEATS, Tested, on_every_backend, refused, with_bad_bounds};

on_every_backend!(
    a_short_output_is_filled_and_the_count_is_full,
    bad_lengths_are_reported,
    a_run_may_span_many_tiles,
    nothing_has_three_empty_parts,
    destinations_that_do_not_count_may_hold_anything,
    bad_bounds_do_no_harm,
    bad_arguments_are_refused
);

fn a_short_output_is_filled_and_the_count_is_full<B: Tested>() {
    let queue = B::queue(0);
    let (plan, values) =
        (DeviceRunLength::decode(&queue, 4).unwrap(), queue.upload(&[7, 8, 9, 6]).unwrap());
    let (mut temp, mut output, mut count) = (
        queue.temp_storage(plan.temp_storage_bytes()).unwrap(),
        queue.alloc(4).unwrap(),
        queue.alloc(1).unwrap(),
    );
    // The time follows what is written, however long the rest is.
    for last in [3, 1_u64 << 60] {
        plan.run(
            &mut temp,
            &values,
            &queue.upload(&[0, 2, 0, last]).unwrap(),
            &mut output,
            &mut count,
        )
        .unwrap();
        assert_eq!(
            (queue.download(&output).unwrap(), queue.download(&count).unwrap()),
            (vec![8, 8, 6, 6], vec![2 + last])
        );
    }
}

fn bad_lengths_are_reported<B: Tested>() {
    let queue = B::new_queue(1);
    let [two, three] = [2, 3].map(|len| queue.alloc::<u8>(len).unwrap());
    refused(
        queue.run_length_decode(&three, &queue.upload(&[1 << 63, 1 << 63, 2_u64]).unwrap()),
        "`lengths` has 9223372036854775808 at position 0",
    );
    refused(
        queue.run_length_decode(&two, &queue.upload(&[-3, 5]).unwrap()),
        "`lengths` has -3 at position 0; it must be from 0 to",
    );

    // One that lies far past what the output holds is found too.
    let mut lengths = vec![1_i64; REPEATS];
    lengths[4321] = -1;
    let (plan, values, lengths) = (
        DeviceRunLength::decode(&queue, REPEATS).unwrap(),
        queue.alloc::<u8>(REPEATS).unwrap(),
        queue.upload(&lengths).unwrap(),
    );
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(9).unwrap());
    plan.run(&mut temp, &values, &lengths, &mut output, &mut queue.alloc(1).unwrap()).unwrap();
    refused(queue.synchronize(), "has -1 at position 4321");
    assert_eq!(queue.run_length_decode(&two, &queue.upload(&[1, 2]).unwrap()).unwrap().len(), 3);
}

fn a_run_may_span_many_tiles<B: Tested>() {
    let (queue, long) = (B::queue(2), if B::ON_GPU { 9_000_001 } else { 300_001 });
    let keys =
        queue.upload(&[vec![f32::NAN; 2], vec![0.0; long], vec![-0.0, 8.0]].concat()).unwrap();
    assert_eq!(
        queue.download(&queue.run_length_encode::<_, u32>(&keys).unwrap().1).unwrap(),
        [1, 1, long as u32 + 1, 1]
    );
    let (offsets, lengths) = queue.non_trivial_runs::<_, u32>(&keys).unwrap();
    assert_eq!(
        [offsets, lengths].map(|output| queue.download(&output).unwrap()),
        [[2], [long as u32 + 1]]
    );
}

fn nothing_has_three_empty_parts<B: Tested>() {
    let queue = B::queue(3);
    let plan = DevicePartition::three_way(&queue, 6).unwrap();
    let (mut temp, mut counts) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.upload(&[42; 3]).unwrap());
    let mut parts = [0; 3].map(|_| queue.alloc(2).unwrap());
    for (items, len) in [(&[5, 1, 9, 3, 7, 2][..], 2), (&[], 0)] {
        plan.run(
            &mut temp,
            &queue.upload(items).unwrap(),
            parts.each_mut(),
            &mut counts,
            Is::less_than(3),
            Is::less_than(6),
        )
        .unwrap();
        assert_eq!(queue.download(&counts).unwrap(), [len; 3]);
        assert_eq!(
            parts.each_ref().map(|part| queue.download(part).unwrap()),
            [[1, 2], [5, 3], [9, 7]]
        );
    }
}

fn bad_bounds_do_no_harm<B: Tested>() {
    with_bad_bounds::<B>(|t, input, bad| {
        let (len, plan) =
            (input.len(), DeviceCopy::segments(&t.queue, input.len(), input.len()).unwrap());
        let (mut output, mut offsets, mut count) =
            (t.output(len), t.output::<u32>(len + 1), t.output(1));
        t.reports("at position", plan.temp_storage_bytes(), &mut |temp| {
            plan.run(
                temp,
                input,
                bad,
                &mut output.view_mut(),
                &mut offsets.view_mut(),
                &mut count.view_mut(),
            )
        });
        t.reports("`destinations` has", plan.temp_storage_bytes(), &mut |temp| {
            plan.run_into(temp, input, Segments::rows(1), &mut output.view_mut(), bad)
        });
        t.reports("at position", plan.temp_storage_bytes(), &mut |temp| {
            plan.run_into(temp, input, bad, &mut output.view_mut(), Segments::rows(1))
        });
        output.read();
        offsets.read();
    });
}

fn bad_arguments_are_refused<B: Tested>() {
    let queue = B::queue(4);
    let [two, six] = [2, 6].map(|len| queue.alloc::<u32>(len).unwrap());
    refused(DeviceRunLength::encode::<u8, u32>(&queue, 1 << 32), "indices of type u32");
    refused(DeviceRunLength::non_trivial_runs::<u8, i32>(&queue, 1 << 31), "indices of type i32");
    refused(DeviceRunLength::group_offsets::<u8, i32>(&queue, 1 << 31), "indices of type i32");
    refused(
        queue.run_length_decode(&six, &two),
        "`lengths` is 2 items long; it must be as long as `values`",
    );
    refused(queue.group_offsets::<_, u32>(&six, usize::MAX), "out of memory");
    let plan = DeviceCopy::segments(&queue, 6, 6).unwrap();
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(6).unwrap());
    refused(
        plan.run_into(&mut temp, &six, Segments::rows(2), &mut output, Segments::rows(3)),
        "`destinations` is 2 items long; it must be as long as `segments`, which has 3",
    );
    refused(
        plan.run_into(&mut temp, &six, Segments::rows(2), &mut output, Segments::rows(4)),
        "`output` is 6 items long; it must be whole rows",
    );
}

fn destinations_that_do_not_count_may_hold_anything<B: Tested>() {
    let queue = B::new_queue(2);
    let [items, offsets] = [[5, 6, 7, 8], [0, 2, 0, -9]].map(|items| queue.upload(&items).unwrap());
    let (one, segments) = (queue.upload(&[1]).unwrap(), Segments::offsets(&offsets));
    let plan = DeviceCopy::segments::<i32>(&queue, 4, 3).unwrap();
    let (mut temp, mut output) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(4).unwrap());
    plan.run_into(&mut temp, &items, segments.counted(&one), &mut output, segments).unwrap();
    assert_eq!(queue.download(&output).unwrap(), [5, 6, 0, 0]);
}
