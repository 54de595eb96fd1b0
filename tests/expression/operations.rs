//! Every operation on every type, and random expressions of them, against plain Rust.

use crate::terms::{Columns, Grower, Term, Typed, special};
use half::{bf16, f16};
use warpfold::expr::constant;
use warpfold::{DeviceTransform, Error, Queue, Result};
use warpfold_tests::{Case, Check, Tested, Trial, checks, on_every_backend, properties, same};

properties! {
    random_expressions_agree, 10 cases: checks!(random: bool, u8, i16, u32, i64, f16, f32, f64);
}

pub fn every_type<B: Tested>() -> Vec<Check<B>> {
    [checks!(every_way), checks!(every_way: bool)].concat()
}

mod each {
    use super::*;

    fn operation_agrees<B: Tested>() {
        for (seed, (_, check)) in (0..).zip(every_type()) {
            check(&mut Trial::new(
                B::queue(seed),
                Case { len: if B::ON_GPU { 50_001 } else { 1501 }, variant: 0, seed },
            ));
        }
    }

    on_every_backend!(operation_agrees);
}

fn with_grower<B: Tested>(
    t: &mut Trial<B>,
    len: usize,
    test: impl FnOnce(&Queue<B>, Grower<'_, B>),
) {
    let columns = (
        Columns::new(t, len, &[special::<u8, _>, special::<i8, _>]),
        Columns::new(t, len, &[special::<i16, _>, special::<f16, _>, special::<bf16, _>]),
        Columns::new(t, len, &[special::<u32, _>, special::<i32, _>, special::<f32, _>]),
        Columns::new(t, len, &[special::<u64, _>, special::<i64, _>, special::<f64, _>]),
    );
    let columns = &(columns.0.views(), columns.1.views(), columns.2.views(), columns.3.views());
    // Bad data is reported to the queue, which must therefore be this test's own.
    let queue = if B::ON_GPU { B::new_queue(0) } else { t.queue.clone() };
    test(&queue, Grower { rng: t.rng.fork(), left: 0, columns });
}

/// Asserts that an `outcome` is bad data in a row that `is_bad`, if there is any such row.
#[track_caller]
fn is_reported(outcome: Result<()>, len: usize, is_bad: impl Fn(usize) -> bool) {
    match outcome {
        Err(Error::BadData { position, .. }) => {
            assert!(is_bad(position), "row {position} has no bad data")
        }
        outcome => assert_eq!((outcome, (0..len).find(|&row| is_bad(row))), (Ok(()), None)),
    }
}

fn values<B, T: Copy>(term: &Term<'_, B, T>) -> Vec<T> {
    term.rows.iter().map(|row| row.0).collect()
}

/// Eight at a time, to have fewer kernels to compile.
fn every_way<B: Tested, T: Typed>(t: &mut Trial<B>) {
    let len = t.case.len;
    with_grower(t, len, |queue, mut grower| {
        for (first, ways) in (0..).step_by(8).zip(T::ways().chunks(8)) {
            let terms: [_; 8] =
                std::array::from_fn(|i| T::words(ways[i % ways.len()](&mut grower)));
            let mut outputs = [(); 8].map(|()| queue.alloc(len).unwrap());
            let (expressions, targets): ((_, _, _, _, _, _, _, _), (_, _, _, _, _, _, _, _)) =
                (terms.each_ref().map(|term| &term.expr).into(), outputs.each_mut().into());
            let plan = DeviceTransform::evaluate(queue, len, expressions).unwrap();
            plan.run(&mut queue.temp_storage(0).unwrap(), expressions, targets).unwrap();
            is_reported(queue.synchronize(), len, |row| terms.iter().any(|term| term.rows[row].1));
            for (way, (term, output)) in (first..).zip(terms.iter().zip(&outputs)) {
                let wrong = queue
                    .download(output)
                    .unwrap()
                    .into_iter()
                    .zip(values(term))
                    .enumerate()
                    .find(|(_, (a, b))| a != b);
                assert_eq!(wrong, None, "way {way} of {}", std::any::type_name::<T>());
            }
        }
    });
}

/// By an evaluation, whose kernel is the simplest, and with a filter by a select.
fn random<B: Tested, T: Typed>(t: &mut Trial<B>) {
    let (len, is_filtered) =
        (t.case.len.min(if B::ON_GPU { 100_000 } else { 3000 }), t.case.variant % 2 == 1);
    with_grower(t, len, |queue, mut grower| {
        grower.left = grower.rng.u32(1..if is_filtered { 8 } else { 20 });
        let term = T::words(grower.term());
        grower.left = 3;
        let keep = if is_filtered {
            grower.term()
        } else {
            Term { expr: constant(true), rows: vec![(true, false); len] }
        };
        let expr = if is_filtered { term.expr.filter(&keep.expr) } else { term.expr.clone() };

        let plan = DeviceTransform::evaluate(queue, len, &expr).unwrap();
        let (mut temp, mut output) =
            (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(len).unwrap());
        plan.run(&mut temp, &expr, &mut output).unwrap();
        is_reported(queue.synchronize(), len, |row| {
            keep.rows[row].1 || keep.rows[row].0 && term.rows[row].1
        });
        let expected = warpfold_reference::flagged_if(&values(&term), &values(&keep), |keep| keep);
        same(&queue.download(&output).unwrap()[..expected.len()], &expected);
    });
}
