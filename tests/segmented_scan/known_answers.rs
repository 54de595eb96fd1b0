//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::{DeviceSegmentedScan, Segments};
use warpfold_tests::kernels::SmallSum;
use warpfold_tests::{REPEATS, Tested, keep_busy, on_every_backend, with_bad_bounds};

on_every_backend!(
    an_operator_sees_nothing_outside_the_segments,
    float_scans_are_accurate_and_repeat,
    bad_bounds_do_no_harm
);

fn an_operator_sees_nothing_outside_the_segments<B: Tested>() {
    let queue = B::queue(0);
    let (items, rows) =
        (queue.upload(&[3, 4, 0, 0, 99].repeat(REPEATS)).unwrap(), Segments::strided_rows(2, 5));
    let through = queue.segmented_inclusive_scan(&items, rows, SmallSum(12)).unwrap();
    assert!(queue.download(&through).unwrap() == [3, 7, 0, 0, 0].repeat(REPEATS));
    let before = queue.segmented_exclusive_scan(&items, rows, SmallSum(12), 5).unwrap();
    assert!(queue.download(&before).unwrap() == [5, 8, 0, 0, 0].repeat(REPEATS));
}

/// One segment is within 2e-6 of its own sums, however large its neighbour's are.
fn float_scans_are_accurate_and_repeat<B: Tested>() {
    let (queue, long) = (B::queue(1), if B::ON_GPU { 1 << 24 } else { 200_000 });
    let items = queue.upload(&[vec![1e30_f32; 700], vec![0.1; long]].concat()).unwrap();
    let offsets = queue.upload(&[0, 700, 700 + long as u32]).unwrap();
    let sums = || {
        queue
            .download(
                &queue
                    .segmented_inclusive_sum::<f32, f32>(&items, Segments::offsets(&offsets))
                    .unwrap(),
            )
            .unwrap()
    };
    let first = sums();
    for (&sum, exact) in
        first[700..].iter().zip((1..).map(|len| f64::from(0.1_f32) * f64::from(len)))
    {
        assert!((f64::from(sum) - exact).abs() <= 2e-6 * exact, "{sum} is not {exact}");
    }
    keep_busy::<B>(|| (0..if B::ON_GPU { 20 } else { 1 }).for_each(|_| assert!(sums() == first)));
}

fn bad_bounds_do_no_harm<B: Tested>() {
    with_bad_bounds::<B>(|t, input, bad| {
        let (plan, mut output) = (
            DeviceSegmentedScan::inclusive_sum::<u32, u32>(&t.queue, input.len(), input.len())
                .unwrap(),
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
