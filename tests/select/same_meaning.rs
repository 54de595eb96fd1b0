//! A user's Rust means on the GPU what it means on the host.

use warpfold_tests::kernels::{Digest, Remainder};
use warpfold_tests::operations::{Case, Differs, evaluate};
use warpfold_tests::{Tested, on_every_backend};

on_every_backend!(
    every_operation_agrees_with_the_host,
    a_float_remainder_is_exact,
    arrays_can_be_compared
);

/// The ends of every type and their neighbours, small numbers, ties, subnormals and NaNs.
fn awkward() -> Vec<u128> {
    let ends = [8, 16, 32, 64, 128].map(|bits| 1_u128 << (bits - 1));
    let floats = [
        0.5,
        0.499_999_97,
        1.0,
        -2.5,
        3.0,
        1e10,
        88.5,
        -103.0,
        1e-40,
        4.3e9,
        -9.3e18,
        2e38,
        f64::INFINITY,
    ];
    let floats = floats.into_iter().chain([f64::NAN, f64::MAX, 1e-310, 709.0, -744.0]);
    (ends.into_iter().flat_map(|end| [end, end - 1, end | (end - 1)]).chain([0, 1, 2, 3, 31, 64]))
        .chain(floats.flat_map(|value| [(value as f32).to_bits().into(), value.to_bits().into()]))
        .collect()
}

fn every_operation_agrees_with_the_host<B: Tested>() {
    let (queue, awkward, mut rng) = (B::queue(0), awkward(), fastrand::Rng::with_seed(0));
    let mut names = Vec::new();
    evaluate([0; 2], |name| {
        names.push(name);
        false
    });
    let mut pairs: Vec<_> =
        awkward.iter().flat_map(|&x| awkward.iter().map(move |&y| [x, y])).collect();
    pairs.extend(
        (0..2000).map(|_| [(); 2].map(|()| rng.u128(..) >> (rng.u32(..2) * rng.u32(..128)))),
    );
    // The emulator is the host, so there this only tests the test.
    pairs.truncate(if B::ON_GPU { usize::MAX } else { 3 });

    let mut wrong = Vec::new();
    for (operation, &name) in (0..).zip(&names) {
        let case = |&operands| {
            let mut index = 0..;
            let expected = evaluate(operands, |_| index.next() == Some(operation)).unwrap();
            Case { operation, operands, expected }
        };
        // The first case is spoilt, and has to be found.
        let mut cases: Vec<_> = pairs[..1].iter().chain(&pairs).map(case).collect();
        cases[0].expected ^= 1;
        let found = queue.select_indices(&queue.upload(&cases).unwrap(), Differs).unwrap();
        match queue.download(&found).unwrap()[..] {
            [0] => {}
            [.., last] => wrong.push(format!("{name}, of {:x?}", cases[last as usize].operands)),
            [] => panic!("{name} finds no difference"),
        }
    }
    assert!(names.len() > 600 && wrong.is_empty(), "{wrong:#?}");
}

fn a_float_remainder_is_exact<B: Tested>() {
    let queue = B::queue(1);
    let items = Vec::from_iter((0..3000_u16).map(|k| 1e10 + 1024.0 * f32::from(k)));
    assert_eq!(
        queue.select_if(&queue.upload(&items).unwrap(), Remainder(3.0)).unwrap().len(),
        1000
    );
}

fn arrays_can_be_compared<B: Tested>() {
    let queue = B::queue(2);
    let keys =
        [0, 0, 19, 19, 19, 7, 0].map(|byte| Digest(std::array::from_fn(|i| u8::from(i == byte))));
    let firsts = queue.select_unique(&queue.upload(&keys).unwrap()).unwrap();
    assert_eq!(queue.download(&firsts).unwrap(), [keys[0], keys[2], keys[5], keys[6]]);
}
