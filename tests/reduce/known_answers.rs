//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold_tests::kernels::{Affine, Then};
use warpfold_tests::{REPEATS, Tested, on_every_backend};

on_every_backend!(extremes, sums, small_floats_are_not_lost_after_a_large_one);

fn extremes<B: Tested>() {
    let queue = B::queue(3);
    for repeats in [1, REPEATS] {
        let of = |items: &[f32]| queue.upload(&items.repeat(repeats)).unwrap();
        assert_eq!(queue.arg_min(&of(&[f32::INFINITY; 10])), Ok(Some((0, f32::INFINITY))));
        assert_eq!(queue.min(&of(&[f32::INFINITY; 2])), Ok(Some(f32::INFINITY)));
        assert_eq!(queue.max(&of(&[3.0, 1.0, 7.0, f32::NAN])), Ok(Some(7.0)));
        assert_eq!(queue.max(&of(&[f32::NAN, 3.0, 1.0, 7.0])), Ok(Some(7.0)));
        assert!(queue.min(&of(&[f32::NAN; 2])).unwrap().unwrap().is_nan());
        assert_eq!(queue.arg_min(&of(&[f32::NAN; 2])), Ok(None));
        assert_eq!(queue.arg_max(&of(&[-0.0, 0.0])), Ok(Some((0, 0.0))));
        assert_eq!(queue.arg_max(&of(&[1.0, 5.0, 5.0, 2.0])), Ok(Some((1, 5.0))));
        assert!(queue.min(&of(&[0.0, -0.0])).unwrap().unwrap().is_sign_negative());
        assert_eq!(queue.min_max(&of(&[])), Ok(None));
    }
}

fn sums<B: Tested>() {
    let queue = B::queue(4);
    assert_eq!(queue.sum(&queue.upload(&[1_i32 << 30; 4]).unwrap()), Ok(4_294_967_296_i64));
    assert_eq!(queue.sum(&queue.upload(&Vec::from_iter(0..=255_u8)).unwrap()), Ok(32_640_u64));
    let rising = queue.upload(&Vec::from_iter(0..8192_i16)).unwrap();
    let from = |start: usize| queue.sum::<_, i64>(&rising.view().slice(start..).unwrap()).unwrap();
    assert_eq!([1, 2, 3].map(from), [33_550_336, 33_550_335, 33_550_333]);

    let maps = queue
        .upload(&[(3, 1), (5, 0), (1, 5)].map(|(scale, shift)| Affine { scale, shift }))
        .unwrap();
    assert_eq!(
        queue.reduce(&maps, Then(!0), Affine { scale: 1, shift: 0 }),
        Ok(Affine { scale: 15, shift: 10 })
    );
}

/// In `f32` each lane's sum would stand still, however many of these it added to its first.
fn small_floats_are_not_lost_after_a_large_one<B: Tested>() {
    let (queue, len) = (B::queue(3), if B::ON_GPU { 1 << 27 } else { 1 << 22 });
    let mut items = vec![0.9_f32; len];
    items[..len >> 7].fill(16_777_216.0);
    let exact: f64 = items.iter().copied().map(f64::from).sum();
    let sum: f32 = queue.sum(&queue.upload(&items).unwrap()).unwrap();
    assert!((f64::from(sum) / exact - 1.0).abs() < 2e-6, "{sum} is not {exact}");
}
