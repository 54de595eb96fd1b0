//! Sorts of numbers against the reference, with keys that are made to defeat each shortcut.

use bytemuck::Pod;
use half::{bf16, f16};
use warpfold::{Counted, DeviceRadixSort, Index};
use warpfold_reference::{self as reference, Exact, NumberOrder};
use warpfold_tests::{Item, Tested, Trial, checks, properties, same};

properties! {
    sorts_keys, 12 cases: checks!(keys);
    values_go_along, 4 cases: checks!(pairs: i8, u16, bf16, i32, f32, u64, f64; by (u8, i16, f32, u64));
    values_may_have_any_size, 4 cases: checks!(pairs: u8, f32, i64; by ([u8; 3], [f32; 2], [u64; 3], [u32; 128]));
    lists_indices, 5 cases: checks!(argsort: u8, f16, u32, f32, i64; by (u32, i64));
    compares_a_range_of_bits, 6 cases: checks!(bit_range: u8, i16, f16, i32, f32, u64, f64);
    counts_many_keys_of_two_bytes, 1 cases: checks!(many: u16, i16);
    notices_a_group_that_is_too_large, 6 cases: checks!(misleading: u32, f32, i64);
}

/// Keys whose digits vary in all sorts of ways.
pub fn awkward<B: Tested, K: Item>(t: &mut Trial<B>, len: usize) -> Vec<K> {
    let (style, top) = (t.rng.u8(..9), 8 * size_of::<K>() as u32 - 1);
    if style == 0 {
        return t.numbers(len);
    }
    let (rng, few) = (&mut t.rng, 1 + t.case.seed % 40);
    let (base, mask) = (
        rng.u64(..),
        u64::from_le_bytes([(); 8].map(|()| [0, 0, 1, 7, 0x80, 0xff, 0xff][rng.usize(..7)])),
    );
    let mut key = |index: u64| match style {
        1 | 2 => rng.u64(..),
        3 => base ^ rng.u64(..) & mask,
        4 => (0..5).fold(u64::MAX, |bits, _| bits & rng.u64(..)),
        5 => base.wrapping_mul(rng.u64(1..=few)),
        6 => base ^ rng.u64(..2) << [0, top][few as usize % 2],
        7 => base.wrapping_add(
            index.wrapping_mul([1, u64::MAX, 1 << top.saturating_sub(17)][few as usize % 3]),
        ),
        _ => {
            if rng.u64(..few) == 0 {
                base ^ rng.u64(..) >> 48
            } else {
                rng.u64(..)
            }
        }
    };
    // With no NaN, equal floats are alike, and the sort may mix them.
    let plain = |key: K| if style % 2 == 1 && key.is_nan() { K::zeroed() } else { key };
    (0..len as u64).map(|index| plain(K::from_low_bits(key(index)))).collect()
}

fn keys<B: Tested, K: Item>(t: &mut Trial<B>) {
    // Bytes are counted in one launch up to 16 Ki.
    let keys = awkward::<B, K>(t, t.len_of::<K>() * if size_of::<K>() == 1 { 2 } else { 1 });
    sorts(t, &keys);
}

fn many<B: Tested, K: Item>(t: &mut Trial<B>) {
    let mut keys = awkward::<B, K>(t, t.case.len);
    keys.resize((1 << 21) + t.case.len, K::from_low_bits(t.case.seed));
    sorts(t, &keys);
}

/// The two highest digits each have three values, but one fixes the other. Taken for independent, they promise small groups.
fn misleading<B: Tested, K: Item>(t: &mut Trial<B>) {
    let (top, len) = (
        8 * size_of::<K>() - 16,
        20_000 + t.case.len % 7000 + 30_000 * usize::from(t.case.variant == 3),
    );
    // With a digit that never varies, the second try has an odd number of passes and ends in the other buffer.
    let mask = if size_of::<K>() == 8 && t.rng.bool() { !0xff } else { u64::MAX };
    let mut bits =
        || [0x0103, 0x0202, 0x0301][t.rng.usize(..3)] << top | t.rng.u64(..1 << top) & mask;
    let keys = Vec::from_iter((0..len).map(|_| K::from_low_bits(bits())));
    sorts(t, &keys);
    with_values::<B, K, u32>(t, &keys);
}

fn sorts<B: Tested, K: Item>(t: &mut Trial<B>, keys: &[K]) {
    let ((order, expected_order), max_items, (limit, len), variant) =
        (t.order(), t.max_items(keys.len()), t.limit(keys.len()), t.case.variant);
    let counted = &keys[..if variant % 2 == 1 { len } else { keys.len() }];
    let expected = reference::sort(counted, |a, b| expected_order.less(a, b));
    let (mut input, mut output) = (t.input(keys), t.output(keys.len()));
    if variant == 3 {
        let sorted = t.queue.sort_keys(&Counted::new(&input.view(), &limit), order).unwrap();
        return same(&t.queue.download(&sorted).unwrap(), &expected);
    }
    let plan = DeviceRadixSort::sort_keys(&t.queue, max_items).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| match variant {
        0 => plan.run(temp, &input.view(), &mut output.view_mut(), order),
        1 => plan.run(temp, &Counted::new(&input.view(), &limit), &mut output.view_mut(), order),
        _ => plan.run_in_place(temp, &mut input.view_mut(), order),
    });
    input.expect(if variant == 2 { &expected } else { keys });
    output.expect(if variant == 2 { &[] } else { &expected });
}

fn pairs<B: Tested, K: Item, V: Pod + Send + Sync>(t: &mut Trial<B>) {
    let len = t.len_of::<(K, V)>().max(if t.case.variant == 0 { 11_000 } else { 0 });
    let keys = awkward::<B, K>(t, len);
    with_values::<B, K, V>(t, &keys);
}

fn with_values<B: Tested, K: Item, V: Pod + Send + Sync>(t: &mut Trial<B>, keys: &[K]) {
    let (values, (order, expected_order), (limit, len), variant) =
        (t.bits::<V>(keys.len()), t.order(), t.limit(keys.len()), t.case.variant);
    let indices =
        reference::argsort(&keys[..if variant == 1 { len } else { keys.len() }], |a, b| {
            expected_order.less(a, b)
        });
    let (max_items, mut inputs) =
        (t.max_items(keys.len()).min(keys.len() + 20_000), (t.input(keys), t.input(&values)));
    let (plan, mut outputs) = (
        DeviceRadixSort::sort_pairs(&t.queue, max_items).unwrap(),
        (t.output(keys.len()), t.output(keys.len())),
    );
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        let (keys, values) = (&mut outputs.0.view_mut(), &mut outputs.1.view_mut());
        match variant {
            0 => plan.run(temp, &inputs.0.view(), &inputs.1.view(), keys, values, order),
            1 => plan.run(
                temp,
                &inputs.0.view(),
                &Counted::new(&inputs.1.view(), &limit),
                keys,
                values,
                order,
            ),
            _ => plan.run_in_place(temp, &mut inputs.0.view_mut(), &mut inputs.1.view_mut(), order),
        }
    });
    let results = if variant < 2 { outputs } else { inputs };
    results.0.expect(&reference::gather(keys, &indices));
    results.1.expect(&reference::gather(&values, &indices));
}

fn argsort<B: Tested, K: Item, I: Index + Item>(t: &mut Trial<B>) {
    let keys = awkward::<B, K>(t, t.len_of::<K>());
    let ((order, expected_order), max_items, (limit, len)) =
        (t.order(), t.max_items(keys.len()), t.limit(keys.len()));
    let (plan, input, mut output) = (
        DeviceRadixSort::argsort(&t.queue, max_items).unwrap(),
        t.input(&keys),
        t.output::<I>(keys.len()),
    );
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &Counted::new(&input.view(), &limit), &mut output.view_mut(), order)
    });
    output.expect(&I::indices(&reference::argsort(&keys[..len], |a, b| expected_order.less(a, b))));
}

/// The unsigned integer that sorts as `key` does.
fn unsigned<K: Item>(key: K, order: NumberOrder) -> u128 {
    let (all, sign) = ((1 << (8 * size_of::<K>())) - 1, 1 << (8 * size_of::<K>() - 1));
    let bits =
        bytemuck::bytes_of(&key).iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let rising = match (key.exact(), K::ENDS[0].exact()) {
        (Exact::Int(key), Exact::Int(least)) => (key - least) as u128,
        _ if key.is_nan() => return if order.nan_first { 0 } else { all },
        _ if key < K::zeroed() => all - bits,
        _ => bits | sign,
    };
    if order.is_descending { all - rising } else { rising }
}

fn bit_range<B: Tested, K: Item>(t: &mut Trial<B>) {
    let (keys, (order, expected_order)) = (
        awkward::<B, K>(t, t.len_of::<K>().max(11_000 * usize::from(t.case.variant == 0))),
        t.order(),
    );
    let end = t.rng.u32(..=8 * size_of::<K>() as u32);
    let start = t.rng.u32(..=end);
    let part = |key| (unsigned(key, expected_order) % (1 << end)) >> start;
    let plan =
        DeviceRadixSort::sort_keys(&t.queue, keys.len()).unwrap().with_bits(start..end).unwrap();
    let (input, mut output) = (t.input(&keys), t.output(keys.len()));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &input.view(), &mut output.view_mut(), order)
    });
    output.expect(&reference::sort(&keys, |a, b| part(a) < part(b)));
}
