//! Merges and searches of numbers against the reference.

use bytemuck::Pod;
use half::{bf16, f16};
use warpfold::reduce::NO_INDEX;
use warpfold::{Comparator, Compiled, Counted, DeviceFind, DeviceMerge, Index, KeyOrder, kind};
use warpfold_reference as reference;
use warpfold_tests::{Item, Less, Tested, Trial, checks, properties};

properties! {
    merges, 8 cases: checks!(merge_numbers: u8, i16, bf16, i32, f32, u64, f64; by (u32, [u8; 3]));
    values_may_have_any_size, 6 cases: checks!(merge_numbers: u32; by (u8, i16, u64, [f32; 5], [u64; 64]));
    finds_bounds, 8 cases: checks!(search_numbers: i8, u16, f16, u32, f32, i64, f64; by (i32, u64));
    finds_the_first_that_passes, 10 cases: checks!(find_if);
}

fn merge_numbers<B: Tested, K: Item, V: Pod + Send + Sync>(t: &mut Trial<B>) {
    let (keys, (order, expected)) = (t.numbers::<K>(t.len_of::<(K, V)>()), t.order());
    merge::<B, K, V, _>(t, &keys, KeyOrder::from(order), &|a, b| expected.less(a, b));
}

/// Cuts `keys` in two, sorts each part and merges them.
pub fn merge<B: Tested, K, V, C>(t: &mut Trial<B>, keys: &[K], comparator: C, less: Less<'_, K>)
where
    K: Pod + Send + Sync,
    V: Pod + Send + Sync,
    C: Comparator<K> + Compiled<kind::Merge, K>,
{
    let middle =
        [0, keys.len(), keys.len() / 2, t.rng.usize(..=keys.len()), t.rng.usize(..=keys.len())]
            [t.rng.usize(..5)];
    let [first, second] =
        [&keys[..middle], &keys[middle..]].map(|part| reference::sort(part, less));
    let (values, (limit, len), max_items) =
        (t.bits::<V>(keys.len()), t.limit(middle), t.max_items(keys.len()));
    let expected = reference::merge(&first[..len], &second, less);

    let (inputs, mut outputs) =
        ((t.input(&first), t.input(&second)), (t.output(keys.len()), t.output(keys.len())));
    let (a, b) = (inputs.0.view(), inputs.1.view());
    if t.case.variant < 2 {
        let plan = DeviceMerge::merge_keys_by::<K, C>(&t.queue, max_items).unwrap();
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            plan.run(temp, &Counted::new(&a, &limit), &b, &mut outputs.0.view_mut(), comparator)
        });
    } else {
        let (plan, x, y) = (
            DeviceMerge::merge_pairs_by::<K, V, C>(&t.queue, max_items).unwrap(),
            t.input(&values[..middle]),
            t.input(&values[middle..]),
        );
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            let (keys, values) = (&mut outputs.0.view_mut(), &mut outputs.1.view_mut());
            plan.run(
                temp,
                (&a, &Counted::new(&x.view(), &limit)),
                (&b, &y.view()),
                keys,
                values,
                comparator,
            )
        });
        outputs
            .1
            .expect(&reference::gather(&[&values[..len], &values[middle..]].concat(), &expected));
    }
    outputs.0.expect(&reference::gather(&[&first[..len], &second].concat(), &expected));
}

fn search_numbers<B: Tested, K: Item, I: Index + Item>(t: &mut Trial<B>) {
    let (keys, others, (order, expected)) =
        (t.numbers::<K>(t.len_of::<K>()), t.numbers::<K>(99), t.order());
    search::<B, K, I, _>(t, (&keys, &others), KeyOrder::from(order), &|a, b| expected.less(a, b));
}

/// Sorts `keys`, and searches for some of them and for `others`.
pub fn search<B: Tested, K, I: Index + Item, C>(
    t: &mut Trial<B>,
    (keys, others): (&[K], &[K]),
    comparator: C,
    less: Less<'_, K>,
) where
    K: Pod + Send + Sync,
    C: Comparator<K> + Compiled<kind::Search, K>,
{
    let (sorted, all) = (reference::sort(keys, less), [keys, others].concat());
    let needles = Vec::from_iter(
        (0..t.rng.usize(..20_000) >> t.rng.u32(..12))
            .map(|i| if i < others.len() { others[i] } else { all[t.rng.usize(..all.len())] }),
    );
    let ((limit, len), (wanted, count)) = (t.limit(keys.len()), t.limit(needles.len()));
    let (inputs, mut output, is_upper) = (
        (t.input(&sorted), t.input(&needles)),
        t.output::<I>(needles.len()),
        t.case.variant % 2 == 1,
    );
    let (lower, upper) = (
        DeviceFind::lower_bound_by::<K, I, C>(&t.queue, keys.len()).unwrap(),
        DeviceFind::upper_bound_by::<K, I, C>(&t.queue, keys.len()).unwrap(),
    );
    t.with_temp(0, &mut |temp| {
        let views = (inputs.0.view(), inputs.1.view());
        let (sorted, needles) = (Counted::new(&views.0, &limit), Counted::new(&views.1, &wanted));
        match is_upper {
            true => upper.run(temp, &sorted, &needles, &mut output.view_mut(), comparator),
            false => lower.run(temp, &sorted, &needles, &mut output.view_mut(), comparator),
        }
    });
    let before = |key, needle| if is_upper { !less(needle, key) } else { less(key, needle) };
    output.expect(&I::indices(&reference::bounds(&sorted[..len], &needles[..count], before)));
}

fn find_if<B: Tested, T: Item>(t: &mut Trial<B>) {
    let mut items = t.numbers::<T>(t.len_of::<T>());
    let ((predicate, keep), (limit, len)) = (t.predicate(&items), t.limit(items.len()));
    // The first that passes would else nearly always be among the first few.
    let late = t.rng.usize(..=items.len());
    items[..late].sort_by_key(|&item| keep(item));
    let (plan, input, mut index) =
        (DeviceFind::find_if(&t.queue, items.len()).unwrap(), t.input(&items), t.output(1));
    t.with_temp(0, &mut |temp| {
        plan.run(temp, &Counted::new(&input.view(), &limit), &mut index.view_mut(), predicate)
    });
    index.expect(&[
        reference::find_if(&items[..len], &*keep).map_or(NO_INDEX, |index| index as u64)
    ]);
}
