//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::{Counted, DeviceSelect, Extreme};
use warpfold_tests::kernels::{Divides, even, not_thirds};
use warpfold_tests::{REPEATS, Tested, keep_busy, on_every_backend};

on_every_backend!(selects, relatives, in_place_beside_other_work);

#[test]
fn a_predicate_prints_as_what_it_keeps() {
    use warpfold::Is;
    let printed = [
        format!("{:?}", Is::less_than(7_i8)),
        format!("{:?}", Is::at_least(200_u8)),
        format!("{:?}", Is::not_equal_to(0.0_f32)),
        format!("{:?}", Is::inside(2.0..1.0)),
    ];
    assert_eq!(
        printed,
        [
            "Is::inside(-128..=6)",
            "Is::inside(200..=255)",
            "!Is::inside(-0.0..=0.0)",
            "!Is::inside(..)"
        ]
    );
}

fn selects<B: Tested>() {
    let queue = B::queue(5);
    for repeats in [1, REPEATS] {
        let input = queue.upload(&[1_u32, 3, 5].repeat(repeats)).unwrap();
        assert_eq!(
            queue.download(&queue.select_if(&input, Divides(1000)).unwrap()).unwrap(),
            [1, 5].repeat(repeats)
        );
    }
    // Two predicates named `Keep`, on one queue.
    let input = queue.upload(&[1_u32, 2, 3, 6]).unwrap();
    assert_eq!(queue.download(&queue.select_if(&input, even::Keep).unwrap()).unwrap(), [2, 6]);
    assert_eq!(
        queue.download(&queue.select_if(&input, not_thirds::Keep).unwrap()).unwrap(),
        [1, 2]
    );
}

fn relatives<B: Tested>() {
    let queue = B::queue(6);
    let (of, read) = (
        |items: [i32; 8]| queue.upload(&items).unwrap(),
        |buffer| queue.download(&buffer).unwrap(),
    );
    let (items, flags) =
        (of([1, 2, 3, 4, 5, 6, 7, 8]), queue.upload(&[1, 0, 0, 1, 0, 1, 1, 0]).unwrap());
    assert_eq!(read(queue.select_flagged(&items, &flags).unwrap()), [1, 4, 6, 7]);
    assert_eq!(read(queue.partition_flagged(&items, &flags).unwrap().0), [1, 4, 6, 7, 8, 5, 3, 2]);

    let (keys, values) = (of([0, 2, 2, 9, 5, 5, 5, 8]), of([0, 7, 1, 6, 2, 5, 3, 4]));
    assert_eq!(read(queue.select_unique(&keys).unwrap()), [0, 2, 9, 5, 8]);
    assert_eq!(read(queue.select_unique_by_key(&keys, &values).unwrap().1), [0, 7, 6, 2, 4]);
    assert_eq!(
        read(queue.reduce_by_key(&keys, &values, Extreme::min()).unwrap().1),
        [0, 1, 6, 2, 4]
    );
}

fn in_place_beside_other_work<B: Tested>() {
    let queue = B::queue(7);
    let items: Vec<i16> = (0..5_000_000).map(|i| (i % 1000) as i16).collect();
    let plan = DeviceSelect::r#if(&queue, items.len()).unwrap();
    let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
    let (mut buffer, mut count) = (queue.upload(&items).unwrap(), queue.alloc(1).unwrap());

    keep_busy::<B>(|| {
        plan.run_in_place(&mut temp, &mut buffer, &mut count, not_thirds::Keep).unwrap();
        queue.synchronize().unwrap();
    });
    let kept = queue.download(&Counted::new(&buffer, &count)).unwrap();
    assert_eq!(kept.len(), 3_330_000);
    assert!(kept.into_iter().eq(items.into_iter().filter(|item| item % 3 != 0)));
}
