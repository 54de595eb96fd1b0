//! Expressions in graphs, in great numbers and over more than 2^32 rows.

use crate::huge::has_runs;
use crate::{alone, refused, start};
use warpfold::expr::{col, constant, index, random, scalar};
use warpfold::{DeviceReduce, DeviceTransform, Is};
use warpfold_tests::capture;

#[test]
#[ignore = "needs a GPU"]
fn each_replay_draws_anew() {
    const LEN: usize = 10_000;
    alone(|| {
        let (_context, stream, queue) = start();
        let (mut seed, mut drawn) = (queue.upload(&[7_u64]).unwrap(), queue.alloc(LEN).unwrap());
        let draws = random::<_, u32>(scalar(&seed), index(LEN));
        let draw = DeviceTransform::evaluate(&queue, LEN, &draws).unwrap();
        let advance = DeviceTransform::evaluate(&queue, 1, &(col(&seed) + 1)).unwrap();
        let mut temp = queue.temp_storage(0).unwrap();
        let replay = capture(stream.as_inner(), || {
            draw.run(&mut temp, &random::<_, u32>(scalar(&seed), index(LEN)), &mut drawn).unwrap();
            advance.run_in_place(&mut temp, &mut seed, |seed| seed + 1).unwrap();
        });

        for seed in 7..10 {
            replay();
            let expected = queue.evaluate(&random::<_, u32>(seed, index(LEN))).unwrap();
            assert!(queue.download(&drawn).unwrap() == queue.download(&expected).unwrap());
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_replay_reports_a_zero_divisor_each_time() {
    alone(|| {
        let (_context, stream, queue) = start();
        let (mut divisors, mut total) = (queue.alloc::<i32>(2).unwrap(), queue.alloc(1).unwrap());
        let sum = DeviceReduce::sum::<i32, i32>(&queue, 2).unwrap();
        let sum = sum.for_input(&(60 / col(&divisors))).unwrap();
        let mut temp = queue.temp_storage(sum.temp_storage_bytes()).unwrap();
        let replay = capture(stream.as_inner(), || {
            sum.run(&mut temp, &(12 / col(&divisors)), &mut total).unwrap();
        });
        for _ in 0..2 {
            queue.upload_into(&[3, 0], &mut divisors).unwrap();
            replay();
            refused(queue.synchronize(), "at position 1");
            queue.upload_into(&[3, 4], &mut divisors).unwrap();
            replay();
            assert_eq!(queue.download(&total).unwrap(), [7]);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_plan_keeps_its_kernel_while_more_shapes_than_are_cached_pass() {
    alone(|| {
        let (_context, _, queue) = start();
        let steps = |shape: u32| (0..9).map(move |bit| shape >> bit & 1 == 1);
        let expression =
            |shape| steps(shape).fold(index(1), |x, negate| if negate { !x } else { x + 3 });
        let value = |shape| {
            steps(shape).fold(0_u64, |x, negate| if negate { !x } else { x.wrapping_add(3) })
        };

        let first = DeviceTransform::evaluate(&queue, 1, &expression(0)).unwrap();
        for shape in (1..270).chain([1]) {
            let output = queue.evaluate(&expression(shape)).unwrap();
            assert_eq!(queue.download(&output).unwrap(), [value(shape)]);
        }
        let mut output = queue.alloc(1).unwrap();
        first.run(&mut queue.temp_storage(0).unwrap(), &expression(0), &mut output).unwrap();
        assert_eq!(queue.download(&output).unwrap(), [27]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn rows_may_be_billions_in_number() {
    const LEN: usize = (1 << 32) + 5;
    alone(|| {
        let (_context, _, queue) = start();
        let is_late = index(LEN).ge(1 << 32);
        let late = queue.evaluate(&is_late).unwrap();
        has_runs(&queue, &late, [(0, 1 << 32), (1, 5)]);
        assert_eq!(queue.sum(&index(LEN).filter(col(&late).eq(1))), Ok((5_u64 << 32) + 10));
        assert_eq!(queue.arg_min(&col(&late).filter(&is_late)), Ok(Some((1 << 32, 1))));
        let counts = queue.weighted_histogram(&late, &[constant(3_u8)], 2, 0..2);
        assert_eq!(counts.unwrap(), [[3 << 32, 15]]);

        let default = queue.gather_or(&late, &queue.upload(&[u32::MAX, 9]).unwrap(), 7).unwrap();
        assert_eq!(queue.download(&default).unwrap(), [7, 0]);

        let backwards = (LEN as u64 - 1) - index(LEN);
        let mut moved = queue.gather(&late, &backwards).unwrap();
        has_runs(&queue, &moved, [(1, 5), (0, 1 << 32)]);
        queue.scatter(&(col(&late) + 7), &backwards, &mut moved).unwrap();
        has_runs(&queue, &moved, [(8, 5), (7, 1 << 32)]);
        assert_eq!(
            queue.count_if(&queue.adjacent_difference(&late).unwrap(), Is::equal_to(1)),
            Ok(1)
        );
    });
}
