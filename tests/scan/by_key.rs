//! Scans within runs of equal keys against the reference. One built-in kernel serves keys of every size, so a case's
//! variant picks the type of its keys.

use crate::sums::expected;
use bytemuck::Pod;
use half::f16;
use warpfold::{Compiled, Counted, DeviceScan, Key, Reducer, SumOf, kind};
use warpfold_reference::{Scan, Value};
use warpfold_tests::kernels::{Affine, Point, Then};
use warpfold_tests::{Combine, Item, Tested, Trial, are_sums, checks, properties, same};

properties! {
    sums_in_the_item_type, 8 cases: checks!(own_sums: i8, u16, i32, u64, f32, f64);
    sums_in_the_wide_type, 6 cases: checks!(wide_sums: u8, i8, u16, i16, u32, i32, half::f16, half::bf16, f32);
    runs_extremes, 8 cases: checks!(extremes: i8, half::bf16, f32, u64);
    takes_own_keys_and_operators, 24 cases: Vec::from([("points", own_types as fn(&mut Trial<B>))]);
}

/// Calls `$check` with keys for `$values`, of the type that the variant picks.
macro_rules! with_keys {
    ($t:ident, $values:ident, |$keys:ident| $check:expr) => {
        with_keys!($t, $values, |$keys| $check, 0 => f32, 1 => i8, 2 => f64, _ => f16)
    };
    ($t:ident, $values:ident, |$keys:ident| $check:expr, $($variant:pat => $ty:ty),*) => {
        match $t.case.variant {
            $($variant => {
                let $keys = &$t.numbers::<$ty>($values.len());
                $check
            })*
        }
    };
}

fn heads<K: Key>(keys: &[K]) -> Vec<bool> {
    (0..keys.len()).map(|index| index == 0 || keys[index] != keys[index - 1]).collect()
}

fn own_sums<B: Tested, V: Item + SumOf<V>>(t: &mut Trial<B>) {
    let values = t.numbers::<V>(t.len_of::<(u64, V)>());
    with_keys!(t, values, |keys| sums::<B, _, V, V>(t, keys, &values));

    let (keys, is_exclusive) = (t.numbers::<u32>(values.len()), t.rng.bool());
    let (key_memory, mut memory, queue) = (t.input(&keys), t.input(&values), &t.queue);
    let through = DeviceScan::inclusive_sum_by_key(queue, keys.len()).unwrap();
    let before = DeviceScan::exclusive_sum_by_key(queue, keys.len()).unwrap();
    t.with_temp(through.temp_storage_bytes(), &mut |temp| match is_exclusive {
        false => through.run_in_place(temp, &key_memory.view(), &mut memory.view_mut()),
        true => before.run_in_place(temp, &key_memory.view(), &mut memory.view_mut()),
    });
    are_sums(&memory.read(), &expected(&values, &heads(&keys), is_exclusive));
}

fn wide_sums<B: Tested, V: Item<Wide: Value>>(t: &mut Trial<B>) {
    let values = t.numbers::<V>(t.len_of::<(u64, V::Wide)>());
    with_keys!(t, values, |keys| sums::<B, _, V, V::Wide>(t, keys, &values));
}

fn sums<B: Tested, K, V: Item, S: SumOf<V> + Value>(t: &mut Trial<B>, keys: &[K], values: &[V])
where
    K: Key + Compiled<kind::ScanSumByKey, V, S>,
{
    let (max_items, (limit, len), is_exclusive) =
        (t.max_items(keys.len()), t.limit(keys.len()), t.rng.bool());
    let expected = expected(&values[..len], &heads(keys), is_exclusive);
    let (keys, values, mut output) = (t.input(keys), t.input(values), t.output(keys.len()));
    let (keys, values, queue) = (keys.view(), &values.view(), &t.queue);
    let keys = &Counted::new(&keys, &limit);
    if t.rng.u8(..4) == 0 {
        let got = if is_exclusive {
            queue.exclusive_sum_by_key(keys, values)
        } else {
            queue.inclusive_sum_by_key(keys, values)
        };
        return are_sums::<S>(&queue.download(&got.unwrap()).unwrap(), &expected);
    }
    let through = DeviceScan::inclusive_sum_by_key(queue, max_items).unwrap();
    let before = DeviceScan::exclusive_sum_by_key(queue, max_items).unwrap();
    t.with_temp(through.temp_storage_bytes(), &mut |temp| match is_exclusive {
        false => through.run(temp, keys, values, &mut output.view_mut()),
        true => before.run(temp, keys, values, &mut output.view_mut()),
    });
    are_sums::<S>(&output.first(len), &expected);
}

fn extremes<B: Tested, V: Item>(t: &mut Trial<B>) {
    let (values, (op, pick)) = (t.with_one_nan::<V>(t.len_of::<(u64, V)>()), t.extreme::<V>());
    let initial = t.with_one_nan(1)[0];
    with_keys!(t, values, |keys| scans(t, (keys, &values), (op, &*pick), initial));
}

fn own_types<B: Tested>(t: &mut Trial<B>) {
    let (points, then) = (t.points(t.len_of::<Point>()), Then(u32::MAX));
    let (maps, initial) = (t.maps::<1>(points.len(), then), t.maps(1, then)[0]);
    let combine = |left: [Affine; 1], right| then.combine(left, right);
    scans(t, (&points, &maps), (then, &combine), initial);

    let (keys, values) = (t.numbers::<u16>(points.len()), t.numbers::<i16>(points.len()));
    scans(t, (&keys, &maps), (then, &combine), initial);
    sums::<B, _, _, i64>(t, &points, &values);
}

fn scans<B: Tested, K: Key, V: Pod + Send + Sync, R>(
    t: &mut Trial<B>,
    (keys, values): (&[K], &[V]),
    (op, combine): (R, Combine<'_, V>),
    initial: V,
) where
    R: Reducer<V> + Compiled<kind::ScanByKey, K, V>,
{
    let (heads, (limit, len), is_exclusive) = (heads(keys), t.limit(keys.len()), t.rng.bool());
    let scan = Scan {
        len,
        item: &|index| values[index],
        begins_run: &|index| heads[index],
        combine,
        initial: None,
    };
    let expected = if is_exclusive {
        Scan { initial: Some(initial), ..scan }.exclusive()
    } else {
        scan.inclusive()
    };

    let (key_memory, mut memory, mut output) =
        (t.input(keys), t.input(values), t.output(keys.len()));
    let (way, keys, queue) = (t.rng.u8(..3), &key_memory.view(), &t.queue);
    if way == 0 {
        let view = memory.view();
        let values = &Counted::new(&view, &limit);
        let got = match is_exclusive {
            false => queue.inclusive_scan_by_key(keys, values, op),
            true => queue.exclusive_scan_by_key(keys, values, op, initial),
        };
        return same(&queue.download(&got.unwrap()).unwrap(), &expected);
    }
    let through = DeviceScan::inclusive_scan_by_key(queue, keys.len()).unwrap();
    let before = DeviceScan::exclusive_scan_by_key(queue, keys.len()).unwrap();
    t.with_temp(through.temp_storage_bytes(), &mut |temp| {
        let (values, output) = (&mut memory.view_mut(), &mut output.view_mut());
        match (way, is_exclusive) {
            (1, false) => through.run(temp, keys, &Counted::new(values, &limit), output, op),
            (1, true) => before.run(temp, keys, &Counted::new(values, &limit), output, op, initial),
            (_, false) => through.run_in_place(temp, &Counted::new(keys, &limit), values, op),
            (_, true) => {
                before.run_in_place(temp, &Counted::new(keys, &limit), values, op, initial)
            }
        }
    });
    if way == 1 {
        output.expect(&expected)
    } else {
        memory.expect(&[&expected, &values[len..]].concat())
    }
}
