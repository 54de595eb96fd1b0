//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use half::f16;
use warpfold::{DeviceScan, Extreme, Plus};
use warpfold_tests::kernels::{Affine, SmallSum, Then};
use warpfold_tests::{Tested, Trial, on_every_backend, refused, same};

on_every_backend!(
    sums,
    operators,
    an_operator_sees_no_padding,
    one_key_stays_within_its_buffers,
    bad_arguments
);

fn sums<B: Tested>() {
    let queue = B::queue(0);
    let large =
        queue.exclusive_sum::<i64, i64>(&queue.upload(&[5_000_000_000, 7, 1]).unwrap()).unwrap();
    assert_eq!(queue.download(&large).unwrap(), [0, 5_000_000_000, 5_000_000_007]);
    let bytes = queue
        .inclusive_sum::<u8, u64>(&queue.upload(&[200, 100, 250].repeat(5000)).unwrap())
        .unwrap();
    let expected = (0..5000).flat_map(|repeat| [200, 300, 550].map(|sum| 550 * repeat + sum));
    assert!(queue.download(&bytes).unwrap().into_iter().eq(expected));

    let ones = queue.inclusive_sum::<f16, f32>(&queue.upload(&[f16::ONE; 3000]).unwrap()).unwrap();
    assert!(queue.download(&ones).unwrap().into_iter().eq((1..=3000).map(|sum| sum as f32)));

    let nothing = queue.offsets_from_counts::<u32, u32>(&queue.alloc(0).unwrap()).unwrap();
    assert_eq!(queue.download(&nothing).unwrap(), [0]);
    // Neither a gap nor the missing prefix of the first tile adds +0.0.
    let zeros = queue.upload(&vec![-0.0_f32; 9000]).unwrap();
    let sums = queue.inclusive_scan(&zeros.view().slice(1..).unwrap(), Plus).unwrap();
    same(&queue.download(&sums).unwrap(), &vec![-0.0; 8999]);
}

fn operators<B: Tested>() {
    let queue = B::queue(1);
    let maps = |maps: [(u32, u32); 4]| maps.map(|(scale, shift)| Affine { scale, shift });
    let input = queue
        .upload(&maps([(2, 1), (3, 0), (1, 5), (2, 2)]).map(|map| [map.scale, map.shift]))
        .unwrap();
    let output = queue.inclusive_scan(&input, Then(!0)).unwrap();
    assert_eq!(
        queue.download(&output.view().cast::<Affine>().unwrap()).unwrap(),
        maps([(2, 1), (6, 3), (6, 8), (12, 18)])
    );

    let items = queue.upload(&[f32::NAN, 2.0, f32::NAN, 1.0, 3.0]).unwrap();
    let greatest = queue.download(&queue.inclusive_scan(&items, Extreme::max()).unwrap()).unwrap();
    assert!(greatest[0].is_nan() && greatest[1..] == [2.0, 2.0, 2.0, 3.0], "{greatest:?}");
}

fn an_operator_sees_no_padding<B: Tested>() {
    let queue = B::queue(2);
    let plan = DeviceScan::inclusive_scan(&queue, 100_000).unwrap();
    let mut temp = queue.upload(&vec![0xff_u8; plan.temp_storage_bytes()]).unwrap();
    for skip in 0..4 {
        let input = queue.upload(&[&vec![0; skip][..], &[3, 4, 5]].concat()).unwrap();
        let mut output = queue.alloc::<u32>(3).unwrap();
        plan.run(&mut temp, &input.view().slice(skip..).unwrap(), &mut output, SmallSum(12))
            .unwrap();
        assert_eq!(queue.download(&output).unwrap(), [3, 7, 12]);
    }
    // With any repeat of an item, some operand would pass the true total.
    let (threes, mut output) =
        (queue.upload(&vec![3; 99_999]).unwrap(), queue.alloc(99_999).unwrap());
    plan.run(&mut temp, &threes, &mut output, SmallSum(3 * 99_999)).unwrap();
    assert!(queue.download(&output).unwrap().into_iter().eq((1..100_000).map(|count| 3 * count)));
}

fn one_key_stays_within_its_buffers<B: Tested>() {
    for seed in 0..4 {
        let mut t = Trial::<B>::seeded(seed);
        let (keys, values, mut output) =
            (t.input(&vec![9_u32; 40_001]), t.input(&vec![1; 40_001]), t.output(40_001));
        let plan = DeviceScan::inclusive_sum_by_key::<u32, i32, i32>(&t.queue, 40_001).unwrap();
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            plan.run(temp, &keys.view(), &values.view(), &mut output.view_mut())
        });
        output.expect(&Vec::from_iter(1..=40_001));
        keys.expect(&vec![9; 40_001]);
        values.expect(&vec![1; 40_001]);
    }
}

fn bad_arguments<B: Tested>() {
    let mut t = Trial::<B>::plain();
    let (mut output, mut total, queue) = (t.output::<i32>(9), t.output::<i32>(2), t.queue.clone());
    let (plan, by_key) = (
        DeviceScan::exclusive_sum(&queue, 9).unwrap(),
        DeviceScan::inclusive_sum_by_key(&queue, 9).unwrap(),
    );
    let [eight, nine, ten] = [8, 9, 10].map(|len| queue.upload(&vec![1; len]).unwrap());
    let (temp, out) = (&mut queue.temp_storage(4096).unwrap(), &mut output.view_mut());

    refused(plan.run(temp, &eight, out), "`output` has 9 items; it must have 8");
    refused(plan.run(temp, &ten, out), "`input` has 10 items; the plan is for at most 9");
    refused(plan.run_offsets(temp, &nine, out), "`offsets` has 9 items; it must have 10");
    refused(
        plan.run_with_total(temp, &nine, out, &mut total.view_mut()),
        "`total` has 2 items; it must have 1",
    );
    refused(
        plan.run_in_place(temp, &mut queue.alloc(10).unwrap()),
        "`items` has 10 items; the plan is for at most 9",
    );
    refused(plan.run(&mut queue.alloc(0).unwrap(), &nine, out), "`temp` has 0 bytes");
    refused(
        by_key.run(temp, &eight, &nine, out),
        "`values` is 9 items long; it must be as long as `keys`, which has 8",
    );
    refused(by_key.run_in_place(temp, &ten, out), "as long as `keys`, which has 10");
    refused(DeviceScan::inclusive_sum::<u8, u64>(&queue, (1 << 39) + 1), "4 TiB");
    // SAFETY: the call is refused, so no memory is touched.
    let shifted = unsafe { warpfold::View::from_raw(out.address() + 4, 8) };
    refused(plan.run_offsets(temp, &shifted, out), "`counts` and `offsets` overlap");

    output.expect(&[]);
    total.expect(&[]);
    plan.run_offsets(temp, &eight, &mut output.view_mut()).unwrap();
    output.expect(&[0, 1, 2, 3, 4, 5, 6, 7, 8]);
}
