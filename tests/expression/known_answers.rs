//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use crate::consumers::read;
use warpfold::expr::{col, constant, index, lookup, random, scalar};
use warpfold::{
    Counted, CountedMut, DeviceHistogram, DeviceReduce, DeviceTopK, DeviceTransform, Direction,
};
use warpfold_tests::kernels::{Divides, NonZeroMax};
use warpfold_tests::{REPEATS, Tested, on_every_backend, refused};

on_every_backend!(
    a_division_by_zero_is_reported_unless_it_is_not_used,
    a_bad_lookup_is_reported,
    one_bad_row_is_found_in_any_vector,
    narrow_values_of_wide_columns_are_summed,
    a_condition_becomes_a_half_of_one,
    nothing_is_fused_into_a_multiply_add,
    a_dropped_row_is_not_a_zero,
    a_constant_takes_the_length_beside_it_and_keeps_its_count,
    functions_of_your_own_take_expressions,
    a_plan_runs_any_expression_of_its_shape,
    one_result_is_the_next_threshold,
    random_numbers_are_those_of_philox,
    no_bin_affects_another,
    weighted_bins_may_begin_below_all_samples
);

fn a_division_by_zero_is_reported_unless_it_is_not_used<B: Tested>() {
    let queue = B::new_queue(0);
    for repeats in [1, REPEATS] {
        let [a, b] = [[7, -7, i32::MIN, -7], [0, 0, -1, 2]]
            .map(|items| queue.upload(&items.repeat(repeats)).unwrap());
        let (quotient, is_fine) = (col(&a) / col(&b), col(&b).ne(0));
        refused(queue.evaluate(&quotient), "an integer cannot be divided by zero");
        refused(queue.sum::<_, i64>(&(col(&a) % col(&b))), "`divisor` has 0 at position");
        assert!(
            read(&queue, queue.evaluate(&is_fine.if_else(&quotient, 0)))
                == [0, 0, i32::MIN, -3].repeat(repeats)
        );

        let fine = [i32::MIN, -3].repeat(repeats);
        assert!(read(&queue, queue.evaluate(&quotient.filter(&is_fine))) == fine);
        assert!(read(&queue, queue.select_flagged(&quotient, &is_fine)) == fine);
        assert_eq!(queue.max(&col(&a).filter(&is_fine).filter(quotient.lt(0))), Ok(Some(-7)));
        refused(queue.max(&col(&a).filter(quotient.lt(0)).filter(&is_fine)), "`divisor`");
        // The filter of either input excuses the other.
        let (kept, mut places) = (col(&a).filter(&is_fine), queue.alloc(2).unwrap());
        assert!(
            read(&queue, queue.select_flagged(&kept, &quotient.eq(-3))) == [-7].repeat(repeats)
        );
        queue.scatter(&kept, &(&quotient & 1), &mut places).unwrap();
        assert_eq!(read(&queue, Ok(places)), [i32::MIN, -7]);
        let sums = queue.weighted_histogram(
            &col(&b).filter(&is_fine),
            std::slice::from_ref(&quotient),
            1,
            0..9,
        );
        assert_eq!(sums.unwrap(), [[-3 * repeats as i64]]);
    }
    // No one-call form has left its report to the queue.
    queue.synchronize().unwrap();
}

fn a_bad_lookup_is_reported<B: Tested>() {
    let queue = B::queue(1);
    let (table, two) = (queue.upload(&[10, 20, 30]).unwrap(), queue.upload(&[2]).unwrap());
    let codes = queue.upload(&[vec![2_i8; REPEATS], vec![-1, 0]].concat()).unwrap();
    refused(
        queue.max(&lookup(&table, col(&codes))),
        "`indices` has -1 at position 5000; it must be from 0 to 2",
    );
    refused(
        queue.max(&lookup(&Counted::new(&table, &two), index(3))),
        "`indices` has 2 at position 2; it must be from 0 to 1",
    );
    refused(queue.max(&lookup(&table.view().slice(..0).unwrap(), index(1))), "there is no item");
}

/// The vectors that a lane loads together share one report.
fn one_bad_row_is_found_in_any_vector<B: Tested>() {
    let (queue, len) = (B::queue(1), 9000);
    let table = queue.upload(&[10, 20, 30]).unwrap();
    for row in (0..5).map(|vector| 4096 + 129 * vector).chain([0, len - 1]) {
        let codes =
            queue.upload(&Vec::from_iter((0..len).map(|i| if i == row { 7 } else { 1 }))).unwrap();
        let (values, cause) =
            (lookup(&table, col::<_, u32>(&codes)), &format!("has 7 at position {row};"));
        refused(queue.sum::<_, i64>(&values), cause);
        refused(queue.inclusive_sum::<_, i32>(&values), cause);
        refused(queue.select_flagged(&values, &col(&codes).gt(0)), cause);
        refused(queue.histogram_even(&values, 2, 0..40), cause);
    }
}

fn narrow_values_of_wide_columns_are_summed<B: Tested>() {
    let queue = B::queue(3);
    let x = queue.upload(&[300, -2, 7, 65_535_i32].repeat(REPEATS)).unwrap();
    let (repeats, [earlier, later]) =
        (REPEATS as u64, [0, 1].map(|first| x.view().slice(first..x.len() - 1 + first).unwrap()));
    assert_eq!(queue.sum(&col(&earlier).lt(col(&later))), Ok(2 * repeats));
    assert_eq!(queue.sum(&col(&x).cast::<u8>()), Ok((44 + 254 + 7 + 255) * repeats));
    assert_eq!(
        queue.sum(&col(&x).cast::<i16>().filter(col(&x).ne(300))),
        Ok((-2 + 7 - 1) * repeats as i64)
    );

    let plan = DeviceReduce::sum::<u8, u64>(&queue, 4).unwrap().for_input(&col(&x).gt(0)).unwrap();
    let (mut temp, mut total) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(1).unwrap());
    refused(plan.run(&mut temp, &queue.upload(&[1]).unwrap(), &mut total), "`input` is in memory");
    refused(plan.for_input(&col(&x).lt(0)), "already for an expression");
}

/// ptxas would give the bits of the integer.
fn a_condition_becomes_a_half_of_one<B: Tested>() {
    let queue = B::queue(4);
    let x = queue.upload(&[1_i8, -1].repeat(50)).unwrap();
    let holds = col(&x).gt(0);
    for ones in [holds.cast::<half::f16>(), holds.cast::<i32>().cast(), holds.cast::<f64>().cast()]
    {
        let bits = ones.bit_cast::<u16>().cast::<u64>();
        assert_eq!(read(&queue, queue.evaluate(&bits)), [0x3c00, 0].repeat(50));
    }
}

fn nothing_is_fused_into_a_multiply_add<B: Tested>() {
    let queue = B::queue(2);
    let [a, b, c, d] = [(); 4].map(|()| queue.upload(&[4097.0_f32; 99]).unwrap());
    assert_eq!(read(&queue, queue.evaluate(&(col(&a) * col(&b) - col(&c) * col(&d)))), [0.0; 99]);
    // Nor with the kernel's own addition: each product is rounded down by 1.
    let first = queue.upload(&[-16_785_408.0_f32, 4097.0]).unwrap();
    assert_eq!(
        queue.sum(&(col(&first) * col(&queue.upload(&[1.0, 4097.0]).unwrap()))),
        Ok(0.0_f32)
    );
}

fn a_dropped_row_is_not_a_zero<B: Tested>() {
    let queue = B::queue(3);
    let x = queue.upload(&[5, 9, 2, 7]).unwrap();
    let below = |limit| col(&x).filter(col(&x).lt(limit));
    assert_eq!((queue.arg_max(&below(8)), queue.min(&below(8))), (Ok(Some((3, 7))), Ok(Some(2))));
    assert_eq!(read(&queue, queue.inclusive_sum::<_, i32>(&below(8))), [5, 7, 14]);
    assert_eq!((queue.arg_min(&below(0)), queue.min_max(&below(0))), (Ok(None), Ok(None)));
    assert_eq!(queue.histogram_even(&below(8), 2, 0..10).unwrap(), [1, 2]);

    // The worst value of a type, and the NaN whose ordered bits are all ones, are still items.
    let last = index(REPEATS).eq(REPEATS as u64 - 1);
    assert_eq!(queue.arg_min(&constant(u32::MAX).filter(&last)), Ok(Some((REPEATS - 1, u32::MAX))));
    assert!(
        queue.min(&constant(f32::from_bits(0xff80_0001)).filter(&last)).unwrap().unwrap().is_nan()
    );
    assert_eq!(queue.min(&constant(f32::NAN).filter(&last & !&last)), Ok(None));

    let plan = DeviceTopK::top_k::<i32, i32>(&queue, 4, 3).unwrap().for_input(&below(0)).unwrap();
    let (mut temp, mut count) =
        (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(1).unwrap());
    let [mut values, mut indices] = [(); 2].map(|()| queue.alloc(3).unwrap());
    plan.run(
        &mut temp,
        &below(6),
        &mut CountedMut::new(&mut values, &mut count),
        &mut indices,
        Direction::Ascending,
    )
    .unwrap();
    assert_eq!((read(&queue, Ok(indices)), read(&queue, Ok(count))), (vec![2, 0, -1], vec![2]));

    let plan = DeviceTopK::top_k::<i32, i32>(&queue, 4, 0).unwrap().for_input(&below(0)).unwrap();
    let [mut values, mut indices] = [(); 2].map(|()| queue.alloc(0).unwrap());
    let mut count = queue.alloc(1).unwrap();
    let mut values = CountedMut::new(&mut values, &mut count);
    plan.run(&mut temp, &below(8), &mut values, &mut indices, Direction::Ascending).unwrap();
    assert_eq!(read(&queue, Ok(count)), [3]);
}

fn a_constant_takes_the_length_beside_it_and_keeps_its_count<B: Tested>() {
    let queue = B::queue(3);
    let (flags, count) = (queue.upload(&[1_u8, 0, 1]).unwrap(), queue.upload(&[2]).unwrap());
    let (sevens, selected) = queue.partition_flagged(&constant(7), &flags).unwrap();
    assert_eq!((read(&queue, Ok(sevens)), selected), (vec![7; 3], 2));

    let seven = constant(7);
    let counted = Counted::new(&seven, &count);
    let (first, second) = queue.evaluate((&col(&flags), &col(&counted))).unwrap();
    assert_eq!((read(&queue, Ok(first)), read(&queue, Ok(second))), (vec![1, 0], vec![7, 7]));
}

fn functions_of_your_own_take_expressions<B: Tested>() {
    let queue = B::queue(3);
    let rows = index(REPEATS).cast::<u32>() + 1;
    assert_eq!(queue.reduce(&rows, NonZeroMax, 1), Ok(REPEATS as u32));
    // It would panic on the zero that stands in for a dropped row.
    let odd = rows.filter((&rows & 1).eq(1));
    assert_eq!(read(&queue, queue.select_indices(&odd, Divides(30))), [0, 2, 4, 14]);
    assert_eq!(queue.count_if(&odd, Divides(30)), Ok(4));
}

fn a_plan_runs_any_expression_of_its_shape<B: Tested>() {
    let queue = B::queue(4);
    let [x, y, mut z] =
        [[1, 2, 3], [10, 20, 30], [0; 3]].map(|items| queue.upload(&items).unwrap());
    let plan = DeviceTransform::evaluate(&queue, 3, &(1 * col(&x) + col(&y) - 1)).unwrap();
    let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
    plan.run(&mut temp, &(2 * col(&y) + col(&x) - 5), &mut z).unwrap();
    assert_eq!(queue.download(&z).unwrap(), [16, 37, 58]);
    plan.run(&mut temp, &(3 * col(&x) + col(&x) - 3), &mut z).unwrap();
    assert_eq!(queue.download(&z).unwrap(), [1, 5, 9]);
    plan.run_in_place(&mut temp, &mut z, |z| -1 * z + col(&y) - 0).unwrap();
    assert_eq!(queue.download(&z).unwrap(), [9, 15, 21]);
}

fn one_result_is_the_next_threshold<B: Tested>() {
    let queue = B::queue(5);
    let x = queue.iota::<f64>(REPEATS).unwrap();
    let (mut total, mut count) = (queue.alloc(1).unwrap(), queue.alloc(1).unwrap());
    let sum = DeviceReduce::sum::<f64, f64>(&queue, REPEATS).unwrap();
    let above_mean = |total| col(&x).gt(scalar(total) / REPEATS as f64);
    let unused = queue.alloc(1).unwrap();
    let counting = DeviceReduce::sum::<u8, u64>(&queue, REPEATS)
        .unwrap()
        .for_input(&above_mean(&unused))
        .unwrap();
    let mut temp =
        queue.temp_storage(sum.temp_storage_bytes().max(counting.temp_storage_bytes())).unwrap();
    sum.run(&mut temp, &x, &mut total).unwrap();
    counting.run(&mut temp, &above_mean(&total), &mut count).unwrap();
    assert_eq!(queue.download(&count).unwrap(), [REPEATS as u64 / 2]);
}

fn random_numbers_are_those_of_philox<B: Tested>() {
    let queue = B::queue(6);
    // Its authors publish 6627e8d5 e169c58d bc57ac4c 9b00dbd8 for a key and a counter of zeros.
    assert_eq!(
        read(&queue, queue.evaluate(&random::<_, u64>(0, index(1)))),
        [0xe169_c58d_6627_e8d5]
    );
    let draws = |seed| random::<_, f32>(seed, index(16_000));
    // Each count has a deviation of 31.
    assert!(
        queue
            .histogram_even(&draws(1), 16, 0.0..1.0)
            .unwrap()
            .iter()
            .all(|count| (880..1120).contains(count))
    );
    assert!((7700..8300).contains(&queue.sum::<_, u64>(&draws(1).lt(draws(1 << 32 | 1))).unwrap()));
    let ends = queue.min_max(&random::<_, half::bf16>(2, index(16_000)).cast::<f32>());
    assert_eq!(ends, Ok(Some((0.0, 255.0 / 256.0))));
}

fn no_bin_affects_another<B: Tested>() {
    let queue = B::queue(7);
    let samples = queue.upload(&[0.5, 1.5, 2.5]).unwrap();
    let [large, odd] =
        [[1e20_f32, 1.0, 2.0], [1.0, f32::NAN, 4.0]].map(|weights| queue.upload(&weights).unwrap());
    let sums = queue.weighted_histogram(&samples, &[col(&large), col(&odd)], 3, 0.0..3.0).unwrap();
    assert_eq!(
        format!("{sums:?}"),
        format!("{:?}", [[f64::from(1e20_f32), 1.0, 2.0], [1.0, f64::NAN, 4.0]])
    );

    let (samples, weights) =
        (queue.upload(&[0.5, 0.5, 1.5]).unwrap(), queue.upload(&[40_000_u16, 30_000, 9]).unwrap());
    let weights = [col(&weights), constant(1), col(&weights).filter(col(&weights).gt(30_000))];
    let plan = DeviceHistogram::weighted_histogram(&queue, 3, 2, &samples, &weights)
        .unwrap()
        .accumulating();
    let mut sums = queue.upload(&[0, 0, 0, 0, 0, 5]).unwrap();
    plan.run(&mut queue.temp_storage(0).unwrap(), &samples, &weights, &mut sums, 0.0..2.0).unwrap();
    assert_eq!(queue.download(&sums).unwrap(), [70_000, 9, 2, 1, 40_000, 5]);
}

fn weighted_bins_may_begin_below_all_samples<B: Tested>() {
    let queue = B::queue(0);
    let [samples, weights] = [[0_u8, 1, 1], [5, 6, 7]].map(|items| queue.upload(&items).unwrap());
    let sums = queue.weighted_histogram(&samples, &[col(&weights)], 5, -3..2);
    assert_eq!(sums.unwrap(), [[0, 0, 0, 5, 13]]);
}
