//! Users' comparators, good and bad.

use crate::numbers::{merge, search};
use bytemuck::Pod;
use warpfold::{Comparator, Compiled, Counted, DeviceMergeSort, Predicate, Queue, kind};
use warpfold_reference as reference;
use warpfold_tests::kernels::{Point, Within};
use warpfold_tests::orders::{ByBytes, Careless};
use warpfold_tests::{Tested, Trial, checks, properties, same};

properties! {
    sorts_items_of_any_size, 8 cases: checks!(sort: u8, u32, u64, [u8; 7], [u32; 5], [u64; 64]; by (u32, [u8; 5]));
    merges_and_searches_them, 8 cases: checks!(merge_and_search: [u32; 5], [u64; 64]);
    a_bad_comparator_loses_no_item, 24 cases: Vec::from([("careless", careless as fn(&mut Trial<B>))]);
    finds_a_struct, 8 cases: Vec::from([("points", points as fn(&mut Trial<B>))]);
}

fn sort<B: Tested, K: Pod + Send + Sync, V: Pod + Send + Sync>(t: &mut Trial<B>)
where
    ByBytes: Compiled<kind::MergeSort, K>,
{
    let (keys, by_bytes, variant) =
        (t.bits::<K>(t.len_of::<K>()), ByBytes(t.rng.u16(..) >> t.rng.u32(..16)), t.case.variant);
    let (values, (limit, len), max_items) = (
        t.bits::<V>(keys.len()),
        t.limit(keys.len()),
        t.max_items(keys.len()).min(keys.len() + 9999),
    );
    let expected =
        reference::argsort(&keys[..if variant < 2 { len } else { keys.len() }], |a, b| {
            by_bytes.less(a, b)
        });
    let (mut inputs, mut outputs) =
        ((t.input(&keys), t.input(&values)), (t.output(keys.len()), t.output(keys.len())));
    let (alone, paired) = (
        DeviceMergeSort::sort_keys(&t.queue, max_items).unwrap(),
        DeviceMergeSort::sort_pairs(&t.queue, max_items).unwrap(),
    );
    t.with_temp(
        if variant % 2 == 0 { alone.temp_storage_bytes() } else { paired.temp_storage_bytes() },
        &mut |temp| {
            let (keys, values) = (&mut outputs.0.view_mut(), &mut outputs.1.view_mut());
            match variant {
                0 => alone.run(temp, &Counted::new(&inputs.0.view(), &limit), keys, by_bytes),
                1 => paired.run(
                    temp,
                    &Counted::new(&inputs.0.view(), &limit),
                    &inputs.1.view(),
                    keys,
                    values,
                    by_bytes,
                ),
                2 => alone.run_in_place(temp, &mut inputs.0.view_mut(), by_bytes),
                _ => paired.run_in_place(
                    temp,
                    &mut inputs.0.view_mut(),
                    &mut inputs.1.view_mut(),
                    by_bytes,
                ),
            }
        },
    );
    let results = if variant < 2 { outputs } else { inputs };
    results.0.expect(&reference::gather(&keys, &expected));
    if variant % 2 == 1 {
        results.1.expect(&reference::gather(&values, &expected));
    }
}

fn merge_and_search<B: Tested, K: Pod + Send + Sync>(t: &mut Trial<B>)
where
    ByBytes: Compiled<kind::Merge, K> + Compiled<kind::Search, K>,
{
    let (keys, others, by_bytes) =
        (t.bits::<K>(t.len_of::<K>()), t.bits::<K>(9), ByBytes(t.rng.u16(..)));
    merge::<B, K, u16, _>(t, &keys, by_bytes, &|a, b| by_bytes.less(a, b));
    search::<B, K, u32, _>(t, (&keys, &others), by_bytes, &|a, b| by_bytes.less(a, b));
}

fn careless<B: Tested>(t: &mut Trial<B>) {
    // With few NaNs, tiles are sorted well and only a later merge goes wrong.
    let (careless, nans) = (Careless(t.case.variant.into()), [7, 5000, 30_000][t.rng.usize(..3)]);
    let keys = Vec::from_iter(
        (1..=t.len_of::<f32>())
            .map(|i| if i % nans == 0 { f32::NAN } else { t.rng.i16(..).into() }),
    );
    let (mut sorted, mut indices) = (t.input(&keys), t.input(&Vec::from_iter(0..keys.len())));
    let plan = DeviceMergeSort::sort_pairs(&t.queue, keys.len()).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run_in_place(temp, &mut sorted.view_mut(), &mut indices.view_mut(), careless)
    });
    let mut indices = indices.read();
    sorted.expect(&reference::gather(&keys, &indices));
    indices.sort();
    assert!(indices.into_iter().eq(0..keys.len()));

    loses_no_key(&t.queue, &keys, careless);
}

/// Sorts `keys`, and asserts that the same ones come out, in whatever order.
pub fn loses_no_key<B: Tested>(queue: &Queue<B>, keys: &[f32], careless: Careless) {
    let bits = |keys: &[f32]| {
        let mut bits = bytemuck::cast_slice::<_, u32>(keys).to_vec();
        bits.sort();
        bits
    };
    let sorted = queue.sort_by(&queue.upload(keys).unwrap(), careless).unwrap();
    same(&bits(&queue.download(&sorted).unwrap()), &bits(keys));
}

fn points<B: Tested>(t: &mut Trial<B>) {
    let (points, within) = (t.points(t.len_of::<Point>()), Within(t.rng.f32() * 3.0));
    let input = t.input(&points);
    assert_eq!(
        t.queue.find_if(&input.view(), within),
        Ok(reference::find_if(&points, |point| within.test(point)))
    );
}
