//! Inputs that have hurt users of such libraries, with answers worked out from the definitions.

use warpfold::Direction::{Ascending, Descending};
use warpfold::{DeviceRadixSort, Index, Number};
use warpfold_reference::{self as reference, NumberOrder};
use warpfold_tests::{Tested, Trial, on_every_backend, refused, same};

on_every_backend!(
    nans_and_zeros,
    rare_ties_keep_their_order,
    one_key_makes_a_digit_vary,
    gaps_between_counted_values,
    ranges_of_bits,
    temp_storage_is_one_copy_and_a_little,
    bad_arguments
);

fn nans_and_zeros<B: Tested>() {
    let queue = B::queue(1);
    // The others are all 3, so in either direction they come in one stretch.
    let argsort = |first: &[f32], len: usize, order: warpfold::SortOrder| {
        let keys = [first, &vec![3.0; len - first.len()]].concat();
        let indices = queue
            .download(&queue.argsort::<_, u32>(&queue.upload(&keys).unwrap(), order).unwrap())
            .unwrap();
        Vec::from_iter(indices.into_iter().filter(|&index| index < 5))
    };
    let (specials, zeros) = (
        [2.0, -f32::NAN, f32::NEG_INFINITY, f32::NAN, f32::INFINITY],
        [0.0, -0.0, -1.0, 0.0, -0.0],
    );
    for len in [5, 33, 129, 100_000] {
        assert_eq!(argsort(&specials, len, Ascending.into()), [2, 0, 4, 1, 3]);
        assert_eq!(argsort(&specials, len, Descending.into()), [4, 0, 2, 1, 3]);
        assert_eq!(argsort(&specials, len, Descending.nan_first()), [1, 3, 4, 0, 2]);
        assert_eq!(argsort(&zeros, len, Ascending.into()), [2, 0, 1, 3, 4]);
    }
    for repeats in [1, 5000] {
        let sorted =
            queue.sort_keys(&queue.upload(&zeros.repeat(repeats)).unwrap(), Ascending).unwrap();
        same(
            &queue.download(&sorted).unwrap(),
            &[vec![-1.0; repeats], [0.0, -0.0].repeat(2 * repeats)].concat(),
        );
    }
}

/// A pass may mix equal keys only if their bits are equal too, however few those are whose bits differ.
fn rare_ties_keep_their_order<B: Tested>() {
    let (mut t, nan) = (Trial::<B>::seeded(3), f32::NAN);
    let ascending = NumberOrder { is_descending: false, nan_first: false };
    for ties in [&[0.0, -0.0][..], &[nan, -nan], &[0.0, -0.0, nan, -nan]] {
        let keys = Vec::from_iter((0..12_000).map(|_| match t.rng.u8(..20) {
            0 => ties[t.rng.usize(..ties.len())],
            1 | 2 => 0.123,
            _ => f32::from_bits(t.rng.u32(..)).max(f32::MIN),
        }));
        let sorted = t.queue.sort_keys(&t.queue.upload(&keys).unwrap(), Ascending).unwrap();
        let expected = reference::sort(&keys, |a, b| ascending.less(a, b));
        same(&t.queue.download(&sorted).unwrap(), &expected);
    }
}

fn one_key_makes_a_digit_vary<B: Tested>() {
    let queue = B::queue(4);
    for digit in 0..4 {
        let mut keys = vec![0_u32; 12_000];
        keys[7] = 1 << (8 * digit);
        let sorted = queue.sort_keys(&queue.upload(&keys).unwrap(), Ascending).unwrap();
        keys.swap(7, 11_999);
        same(&queue.download(&sorted).unwrap(), &keys);
    }
}

/// Bytes are written from their counts, of which most are zero here.
fn gaps_between_counted_values<B: Tested>() {
    let queue = B::queue(0);
    // Fewer keys than fill a vector are written one by one.
    for (gap, len) in (1..10).flat_map(|gap| [(gap, 15), (gap, 256)]) {
        let keys = Vec::from_iter((0..=u8::MAX).step_by(gap).take(len));
        let reversed = Vec::from_iter(keys.iter().copied().rev());
        for (input, order, expected) in
            [(&reversed, Ascending, &keys), (&keys, Descending, &reversed)]
        {
            let sorted = queue.sort_keys(&queue.upload(input).unwrap(), order).unwrap();
            assert_eq!(&queue.download(&sorted).unwrap(), expected);
        }
    }
}

fn ranges_of_bits<B: Tested>() {
    let queue = B::queue(2);
    for repeats in [1, 5000] {
        let (keys, values) =
            ([2, -1, 0, -4, 1].repeat(repeats), Vec::from_iter(0..5 * repeats as u32));
        let sorted = |bits| {
            let plan =
                DeviceRadixSort::sort_pairs(&queue, keys.len()).unwrap().with_bits(bits).unwrap();
            let (mut temp, mut outputs) = (
                queue.temp_storage(plan.temp_storage_bytes()).unwrap(),
                (queue.alloc::<i32>(keys.len()).unwrap(), queue.alloc(keys.len()).unwrap()),
            );
            let inputs = (queue.upload(&keys).unwrap(), queue.upload(&values).unwrap());
            plan.run(&mut temp, &inputs.0, &inputs.1, &mut outputs.0, &mut outputs.1, Ascending)
                .unwrap();
            (queue.download(&outputs.0).unwrap(), queue.download(&outputs.1).unwrap())
        };
        assert!(sorted(0..0) == (keys.clone(), values.clone()));
        assert!(
            sorted(0..2).0
                == [&[0, -4][..], &[1], &[2], &[-1]].map(|part| part.repeat(repeats)).concat()
        );
    }
}

fn temp_storage_is_one_copy_and_a_little<B: Tested>() {
    fn check<B: Tested, K: Number, V: Number, I: Index>(seed: u64) {
        let (queue, mut before) = (B::queue(seed), [0; 4]);
        for len in std::iter::successors(Some(0_usize), |len| Some(len + len / 8 + 1))
            .take_while(|&len| len < 1 << 35)
        {
            let sizes = [
                DeviceRadixSort::sort_keys::<K>(&queue, len).unwrap().temp_storage_bytes(),
                DeviceRadixSort::sort_pairs::<K, V>(&queue, len).unwrap().temp_storage_bytes(),
                DeviceRadixSort::argsort::<K, I>(&queue, len).unwrap().temp_storage_bytes(),
                DeviceRadixSort::sort_pairs::<K, [V; 3]>(&queue, len).unwrap().temp_storage_bytes(),
            ];
            let (key, value, index) =
                (size_of::<K>(), size_of::<V>(), if len > 1 << 32 { 8 } else { 4 });
            let copies = [key, key + value, 2 * key + size_of::<I>(), key + 2 * index + 3 * value];
            for plan in 0..4 {
                assert!(
                    (before[plan]..=copies[plan] * len * 11 / 10 + (1 << 20))
                        .contains(&sizes[plan]),
                    "{plan}: {len}"
                );
            }
            before = sizes;
        }
    }
    for seed in 0..5 {
        check::<B, u8, u8, u64>(seed);
        check::<B, i16, f64, u64>(seed);
        check::<B, f32, u32, i64>(seed);
        check::<B, u64, u8, i64>(seed);
    }
}

fn bad_arguments<B: Tested>() {
    let queue = B::queue(0);
    refused(
        DeviceRadixSort::argsort::<u8, i32>(&queue, 1 << 31),
        "few enough for indices of type i32",
    );
    // One item more would have the index that means "no index".
    DeviceRadixSort::argsort::<u8, u32>(&queue, (1 << 32) - 1).unwrap();
    refused(DeviceRadixSort::argsort::<u8, u32>(&queue, 1 << 32), "use 64 bits");
    refused(DeviceRadixSort::sort_pairs::<u8, [u8; 513]>(&queue, 1), "513 bytes each");
    let plan = DeviceRadixSort::sort_pairs::<u16, u8>(&queue, 3).unwrap();
    refused(
        plan.clone().with_bits(3..17),
        "`bits` is 3..17; it must be a rising range within the key's 0..16",
    );

    let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
    let (mut keys, mut values) =
        (queue.upload(&[3, 2, 1]).unwrap(), queue.upload(&[7, 8]).unwrap());
    refused(
        plan.run_in_place(&mut temp, &mut keys, &mut values, Ascending),
        "`values` is 2 items long",
    );
    refused(
        plan.run_in_place(&mut temp, &mut queue.alloc(4).unwrap(), &mut values, Ascending),
        "the plan is for at most 3",
    );
    assert_eq!(queue.download(&keys).unwrap(), [3, 2, 1]);
}
