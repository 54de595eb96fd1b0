//! What an expression cannot do is an error that names the cause, and changes nothing.

use warpfold::expr::{
    bitmap, col, constant, field, index, lookup, scalar, segment_number, strided,
};
use warpfold::{
    Counted, CountedMut, DeviceRadixSort, DeviceReduce, DeviceScan, DeviceSelect, DeviceTopK,
    DeviceTransform, Direction, Input, Is, Segments, ViewMut,
};
use warpfold_tests::kernels::NonZeroMax;
use warpfold_tests::{Tested, on_every_backend, refused};

on_every_backend!(
    another_shape,
    what_the_plan_shares_must_stay_shared,
    columns_that_do_not_fit_together,
    bad_inputs,
    a_filter_where_no_row_can_be_dropped,
    more_than_the_limits
);

fn another_shape<B: Tested>() {
    let queue = B::queue(0);
    let [x, y, mut output] = [(); 3].map(|()| queue.upload(&[7_i32]).unwrap());
    let (plain, mut temp) =
        (DeviceReduce::sum::<i32, i32>(&queue, 1).unwrap(), queue.temp_storage(1 << 20).unwrap());
    let square = plain.clone().for_input(&(col(&x) * col(&x))).unwrap();
    for other in [
        col(&x) + col(&x),
        col(&x) * col(&y),
        col(&x) * 2,
        col(&x),
        (col(&x) * col(&x)).filter(true),
    ] {
        refused(
            square.run(&mut temp, &other, &mut output),
            "`input` has another shape than the plan's expression",
        );
    }
    refused(
        square.run(&mut temp, &x, &mut output),
        "`input` is in memory, but the plan was made for an expression",
    );
    refused(
        plain.run(&mut temp, &col(&x), &mut output),
        "`input` is an expression, but must be in memory here",
    );
    refused(square.for_input(&col(&x)), "the plan is already for an expression");
    refused(
        queue.lower_bound::<i32, u32>(&x, &col(&y), Direction::Ascending),
        "`needles` is an expression",
    );

    let (select, mut count) = (
        DeviceSelect::r#if::<i32, _>(&queue, 1).unwrap().for_input(&col(&x)).unwrap(),
        queue.alloc(1).unwrap(),
    );
    refused(
        select.run_in_place(&mut temp, &mut output, &mut count, Is::less_than(0)),
        "is in memory",
    );
    let sort = DeviceRadixSort::sort_keys::<i32>(&queue, 1).unwrap().for_input(&col(&x)).unwrap();
    refused(sort.run_in_place(&mut temp, &mut output, Direction::Ascending), "is in memory");
    refused(
        sort.run(
            &mut temp,
            &col(&x),
            &mut CountedMut::new(&mut output, &mut count),
            Direction::Ascending,
        ),
        "this run has no count for it",
    );
    assert_eq!(queue.download(&output).unwrap(), [7]);
}

/// The kernel reads a column or constant once for all its expressions, so a run cannot have two in its place.
fn what_the_plan_shares_must_stay_shared<B: Tested>() {
    let queue = B::queue(0);
    let [x, y, mut first, mut second] = [7, 8, 0, 0].map(|item| queue.upload(&[item]).unwrap());
    let (one, mut temp) = (constant(1_i32), queue.temp_storage(0).unwrap());
    let sum = col(&x) + &one;
    let plan = DeviceTransform::evaluate(&queue, 1, (&sum, &(col(&x) - &one))).unwrap();
    let mut run = |other| plan.run(&mut temp, (&sum, &other), (&mut first, &mut second));
    run(col(&x) - &one).unwrap();
    refused(run(col(&y) - &one), "another shape");
    refused(run(col(&x) - 5), "another shape");
    assert_eq!([first, second].map(|output| queue.download(&output).unwrap()), [[8], [6]]);
}

fn columns_that_do_not_fit_together<B: Tested>() {
    let queue = B::queue(1);
    let (x, mut short) = (queue.upload(&[1, 2, 3, 4]).unwrap(), queue.alloc::<i32>(3).unwrap());
    refused(
        queue.max(&(col(&x) + col(&short)).abs()),
        "`columns` is 4 and 3 items long; it must be of one length",
    );
    refused(queue.evaluate((&col(&x), &index(5))), "4 and 5 items long");
    refused(
        queue.select_flagged(&x, &col(&short).gt(0)),
        "`input` is 4 items long; it must be as long as `flags`",
    );
    refused(
        queue.evaluate_in_place(&mut short, |_| col(&x)),
        "`output` has 3 items; it must have 4",
    );
    refused(queue.max(&constant(1)), "`input` has no length");
    let [one, two] = [1, 2].map(|count| queue.upload(&[count]).unwrap());
    refused(queue.max(&Counted::new(&col(&Counted::new(&x, &one)), &two)), "two counts");

    let (earlier, later) = (x.view().slice(..3).unwrap(), x.view().slice(1..).unwrap());
    // SAFETY: nothing is written, as the call is refused.
    let mut target = unsafe { ViewMut::<B, i32>::from_raw(later.address(), 3) };
    let (sum, mut temp) = (col(&later) + col(&earlier), queue.temp_storage(0).unwrap());
    let plan = DeviceTransform::evaluate(&queue, 3, &sum).unwrap();
    refused(plan.run(&mut temp, &sum, &mut target), "`output` and `expression` overlap");
    assert_eq!(queue.download(&x).unwrap(), [1, 2, 3, 4]);

    let mut smuggled = None;
    queue.evaluate_in_place(&mut short, |own| smuggled.insert(own).clone()).unwrap();
    let smuggled = smuggled.unwrap();
    refused(queue.max(&smuggled), "reads the items of another evaluation in place");
    refused(
        queue.evaluate_in_place(&mut queue.alloc::<u8>(3).unwrap(), |_| smuggled.cast()),
        "another evaluation in place",
    );
}

fn bad_inputs<B: Tested>() {
    let queue = B::queue(2);
    let (bytes, count) = (queue.alloc::<u8>(4).unwrap(), queue.upload(&[1]).unwrap());
    refused(
        queue.evaluate(&bitmap(&bytes, 3, 30)),
        "`bitmap` is 4 bytes long; it must be long enough for 30 bits from bit 3 on",
    );
    refused(queue.evaluate(&bitmap(&bytes, usize::MAX, 2)), "`bitmap`");
    refused(
        queue.evaluate(&(col(&bytes) + scalar(&bytes))),
        "`scalar` has 4 items; it must have 1",
    );
    refused(queue.evaluate(&strided(&bytes, 0)), "`stride` is 0");
    refused(
        queue.evaluate(&strided(&Counted::new(&bytes, &count), 2)),
        "count the whole expression instead",
    );
    refused(
        queue.evaluate(&field(&bytes, |_| &7_u8)),
        "`field` must pick a number within the struct",
    );
    refused(queue.evaluate(&lookup(&col(&bytes), index(1))), "must be in memory");
    refused(
        queue.evaluate(&(index(1) + segment_number(Segments::ranges(&count, &count)))),
        "use rows or offsets",
    );
    refused(queue.evaluate(&(index(1) + segment_number(Segments::rows(0)))), "`width` is 0");
    refused(
        queue.weighted_histogram(&bytes, &vec![col(&bytes); 9], 1, 0..1),
        "`weights` is 9 expressions; it must be from 1 to 8",
    );
    refused(queue.weighted_histogram(&bytes, &[index(3)], 1, 0..1), "`weights[0]` is 3 items long");
}

fn a_filter_where_no_row_can_be_dropped<B: Tested>() {
    let (queue, cause) = (B::queue(3), "has a filter, which this call cannot take");
    let mut x = queue.alloc::<u32>(4).unwrap();
    let (filtered, rows) = (col(&x).filter(true), Segments::rows(2));
    refused(queue.partition_if(&filtered, Is::less_than(1)), cause);
    refused(queue.select_unique(&filtered), cause);
    refused(queue.sum_by_key::<_, _, u32>(&x, &filtered), "`values` has a filter");
    refused(queue.gather(&x, &filtered), cause);
    refused(queue.reduce(&filtered, NonZeroMax, 1), cause);
    refused(queue.segmented_inclusive_sum::<_, u32>(&filtered, rows), cause);
    refused(queue.segmented_sort_keys(&filtered, rows, Direction::Ascending), cause);
    let mut count = queue.upload(&[1]).unwrap();
    let scan =
        DeviceScan::exclusive_sum::<u32, u32>(&queue, 4).unwrap().for_input(&filtered).unwrap();
    let nth = DeviceTopK::nth::<u32>(&queue, 4).unwrap().for_input(&filtered).unwrap();
    let mut temp =
        queue.temp_storage(scan.temp_storage_bytes() + nth.temp_storage_bytes()).unwrap();
    let (ranks, mut five) = (queue.alloc::<u64>(5).unwrap(), queue.alloc(5).unwrap());
    let mut five = CountedMut::new(&mut five, &mut count);
    refused(scan.run_offsets(&mut temp, &filtered, &mut five), "no count for it");
    refused(
        nth.run(&mut temp, &filtered, &ranks, &mut five, Direction::Ascending),
        "no count for it",
    );
    refused(
        queue.sort_pairs(&filtered, &Counted::new(&x, &count), Direction::Ascending),
        "give both the same",
    );
    refused(
        queue.evaluate_in_place(&mut x, |x| x.filter(true)),
        "an evaluation in place cannot have a filter",
    );
}

fn more_than_the_limits<B: Tested>() {
    let queue = B::queue(4);
    let columns = Vec::from_iter((0..33_u64).map(|value| queue.upload(&[value; 3]).unwrap()));
    let total = |count: usize| {
        columns[..count].iter().map(col).reduce(|total, column| total + column).unwrap()
    };
    assert_eq!(queue.max(&total(32)), Ok(Some(496)));
    refused(queue.max(&total(33)), "at most 32 buffers");

    let stepped = |steps: usize| (0..steps).fold(index(3), |value, _| value + 1);
    assert_eq!(queue.download(&queue.evaluate(&stepped(128)).unwrap()).unwrap(), [128, 129, 130]);
    refused(queue.max(&stepped(129)), "at most 128 constants");

    refused(
        queue.weighted_histogram(&index(3), &[(); 3].map(|()| stepped(128)), 1, 0..1),
        "at most 320 parameters",
    );

    let negated = |times: usize| (0..times).fold(index(3), |value, _| !value);
    assert_eq!(queue.download(&queue.evaluate(&negated(511)).unwrap()).unwrap(), [!0, !1, !2]);
    refused(queue.evaluate(&negated(512)), "at most 512 nodes");
    // Neither building it nor dropping it recurses.
    refused(queue.max(&negated(1_000_000)), "at most 512 nodes");
    assert_eq!(index::<B>(usize::MAX).capacity(), usize::MAX);
    refused(queue.max(&index(usize::MAX)), "`max_items`");
    refused(queue.iota::<u8>(usize::MAX), "`max_items`");
    let (plan, mut four) =
        (DeviceTransform::evaluate(&queue, 3, &index(3)).unwrap(), queue.alloc(4).unwrap());
    let (mut temp, mut three) =
        (queue.temp_storage(0).unwrap(), four.view_mut().slice(1..).unwrap());
    refused(plan.run(&mut temp, &index(usize::MAX), &mut three), "`output`");
}
