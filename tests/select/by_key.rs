//! Runs of equal keys against the reference.

use bytemuck::Pod;
use warpfold::{Compiled, Counted, DeviceReduce, DeviceSelect, Key, Plus, Reducer, SumOf, kind};
use warpfold_reference::{self as reference, Exact, Value};
use warpfold_tests::{Combine, Item, Tested, Trial, checks, properties, same};

properties! {
    keeps_the_first_of_each_run, 12 cases: checks!(unique_numbers);
    keeps_its_value_too, 4 cases:
        checks!(unique_by_number: u8, half::bf16, i32, f64; by (i8, u16, [u8; 4], u64, [f32; 3], [u32; 4], [u8; 5], [u32; 32]));
    sums_each_run, 5 cases: checks!(sum_by_number: i8, u16, f32, i64; by (u8, i16, i32, u64, f32, f64));
    widens_the_sum_of_each_run, 3 cases:
        checks!(wide_sum_by_number: u8, half::f16, i32, f64; by (u8, i8, u16, i16, u32, i32, half::f16, half::bf16, f32));
    finds_the_extreme_of_each_run, 5 cases: checks!(extreme_by_number: u8, half::f16, u32, f64; by (i8, half::bf16, f32, i64));
}

fn unique_numbers<B: Tested, K: Item>(t: &mut Trial<B>) {
    let keys = t.numbers::<K>(t.len_of::<K>());
    unique(t, &keys);
}

pub fn unique<B: Tested, K: Key + Send + Sync + Compiled<kind::SelectUnique, K>>(
    t: &mut Trial<B>,
    keys: &[K],
) {
    let (expected, in_place) = (reference::unique_by_key(keys, keys).0, t.case.variant >= 2);
    let (plan, room) =
        (DeviceSelect::unique(&t.queue, keys.len()).unwrap(), t.room_for(expected.len()));
    let (mut input, mut output, mut count) = (t.input(keys), t.output(room), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| match in_place {
        true => plan.run_in_place(temp, &mut input.view_mut(), &mut count.view_mut()),
        false => plan.run(temp, &input.view(), &mut output.view_mut(), &mut count.view_mut()),
    });
    count.expect(&[expected.len() as u64]);
    if in_place {
        same(&input.read()[..expected.len()], &expected)
    } else {
        output.expect(&expected)
    }
}

fn unique_by_number<B: Tested, K: Item, V: Pod + Send + Sync>(t: &mut Trial<B>) {
    let keys = t.numbers::<K>(t.len_of::<(K, V)>());
    unique_by_key::<B, K, V>(t, &keys);
}

pub fn unique_by_key<B: Tested, K, V: Pod + Send + Sync>(t: &mut Trial<B>, keys: &[K])
where
    K: Key + Send + Sync + Compiled<kind::SelectUniqueByKey, K, V>,
{
    let values = t.bits::<V>(keys.len());
    let expected = reference::unique_by_key(keys, &values);
    let (plan, room) =
        (DeviceSelect::unique_by_key(&t.queue, keys.len()).unwrap(), t.room_for(expected.0.len()));
    let (keys, values, mut count) = (t.input(keys), t.input(&values), t.output(1));
    let (mut first_keys, mut first_values) = (t.output(room), t.output(expected.0.len()));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(
            temp,
            &keys.view(),
            &values.view(),
            &mut first_keys.view_mut(),
            &mut first_values.view_mut(),
            &mut count.view_mut(),
        )
    });
    count.expect(&[expected.0.len() as u64]);
    first_keys.expect(&expected.0);
    first_values.expect(&expected.1);
}

fn sum_by_number<B: Tested, K: Item, V: Item + SumOf<V>>(t: &mut Trial<B>) {
    let keys = t.numbers::<K>(t.len_of::<(K, V)>());
    // Small whole numbers, so that floats sum exactly in any order.
    let values: Vec<V> = keys.iter().map(|_| V::near(Exact::Int(t.rng.i128(1..4)))).collect();
    let add = |a: V, b: V| match (a.exact(), b.exact()) {
        (Exact::Int(a), Exact::Int(b)) => V::from_low_bits((a + b) as u64),
        (a, b) => V::near(Exact::Float(a.to_f64() + b.to_f64())),
    };
    reduce_by_key(t, &keys, &values, Plus, &add);
}

fn wide_sum_by_number<B: Tested, K: Item, V: Item<Wide: Value>>(t: &mut Trial<B>) {
    let keys = t.numbers::<K>(t.len_of::<(K, V)>());
    wide_sums::<B, K, V>(t, &keys);
}

pub fn wide_sums<B: Tested, K, V: Item<Wide: Value>>(t: &mut Trial<B>, keys: &[K])
where
    K: Key + Send + Sync + Compiled<kind::SumByKey, V, V::Wide>,
{
    let values = t.numbers::<V>(keys.len());
    let (input, addends) = (t.input(keys), t.input(&values));
    let (first_keys, sums) =
        t.queue.sum_by_key::<K, V, V::Wide>(&input.view(), &addends.view()).unwrap();
    let (expected_keys, lens) = reference::reduce_by_key(keys, &vec![1; keys.len()], |a, b| a + b);
    same(&t.queue.download(&first_keys).unwrap(), &expected_keys);
    let mut rest = &values[..];
    for (got, len) in t.queue.download(&sums).unwrap().into_iter().zip(lens) {
        let run = rest.split_off(..len).unwrap();
        assert!(
            reference::sum(run, V::zeroed()).matches(got),
            "{got:?} is not the sum of {len} values"
        );
    }
    assert!(rest.is_empty());
}

fn extreme_by_number<B: Tested, K: Item, V: Item>(t: &mut Trial<B>) {
    let keys = t.numbers::<K>(t.len_of::<(K, V)>());
    let (values, (op, pick)) = (t.with_one_nan::<V>(keys.len()), t.extreme());
    reduce_by_key(t, &keys, &values, op, &*pick);
}

pub fn reduce_by_key<B: Tested, K, V, R>(
    t: &mut Trial<B>,
    keys: &[K],
    values: &[V],
    reducer: R,
    combine: Combine<'_, V>,
) where
    K: Key + Send + Sync,
    V: Pod + Send + Sync,
    R: Reducer<V> + Compiled<kind::ReduceByKey, K, V>,
{
    let (max_items, (limit, len)) = (t.max_items(keys.len()), t.limit(keys.len()));
    let expected = reference::reduce_by_key(&keys[..len], &values[..len], combine);
    let (plan, room) =
        (DeviceReduce::reduce_by_key(&t.queue, max_items).unwrap(), t.room_for(expected.0.len()));
    let (keys, values, mut count) = (t.input(keys), t.input(values), t.output(1));
    let (mut first_keys, mut totals) = (t.output(expected.0.len()), t.output(room));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        let (first_keys, totals) = (&mut first_keys.view_mut(), &mut totals.view_mut());
        plan.run(
            temp,
            &Counted::new(&keys.view(), &limit),
            &values.view(),
            first_keys,
            totals,
            &mut count.view_mut(),
            reducer,
        )
    });
    count.expect(&[expected.0.len() as u64]);
    first_keys.expect(&expected.0);
    totals.expect(&expected.1);
}
