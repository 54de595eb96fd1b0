//! Every call against the reference over the whole input.

use crate::rank::{Check, Rank, on_threads, run};
use half::{bf16, f16};
use warpfold::expr::{col, constant};
use warpfold::histogram::Layout;
use warpfold::{Counted, Extreme, Is, Plus, SumOf};
use warpfold_reference::{self as reference, EvenBins, Exact, Scan, Sum, Value};
use warpfold_tests::kernels::{Affine, HashStep, Point, Then};
use warpfold_tests::{Combine, Item, Tested, are_sums, on_every_backend, same, same_value};

/// Declares tests of the listed checks, and `all` of those.
macro_rules! properties {
    ($($name:ident, $cases:literal cases: $($check:ident $(<$($ty:ty),*>)?),*;)*) => {
        mod checks {
            use super::*;
            $(pub fn $name<B: Tested>() -> Vec<Check<B>> {
                vec![$((stringify!($check $(<$($ty),*>)?), $check::<B, $($($ty),*)?> as fn(&mut Rank<'_, B>))),*]
            })*
        }
        $(fn $name<B: Tested>() {
            for ranks in [1, 2, 3, 4, 7, 16] {
                on_threads::<B, _>(ranks, |mut group| run(&mut group, &checks::$name(), $cases));
            }
        })*
        on_every_backend!($($name),*);

        #[cfg(feature = "cudarc")]
        pub fn all<B: Tested>() -> Vec<Check<B>> {
            [$(checks::$name()),*].concat()
        }
    };
}

properties! {
    reductions, 6 cases: sums<i8, i8>, sums<u32, u64>, sums<f32, f32>, sums<bf16, f32>, extremes<i16>, extremes<f32>, extremes<f16>;
    scans, 6 cases: running_sums<u8, u8>, running_sums<i32, i64>, running_sums<f32, f32>, running_extremes<f64>;
    operators_that_do_not_commute, 8 cases: in_order;
    histograms, 3 cases: bins, weights;
    selections, 5 cases: selects<u8>, selects<f32>;
    runs_across_shards, 12 cases: runs<u8>, runs<f32>, runs_of_own_types;
    the_largest_few, 6 cases: top_k<u8>, top_k<f32>, nth<i16>, nth<f16>, nth<f64>, nth<u64>;
    sorts, 5 cases: sort<i8>, sort<u16>, sort<bf16>, sort<i32>, sort<f32>, sort<i64>, sort<u64>, sort<f64>;
    counts_and_filters, 4 cases: counted_and_filtered;
}

fn scan<'a, A: Copy + Send + Sync>(
    items: &'a [A],
    combine: Combine<'a, A>,
    initial: Option<A>,
    is_exclusive: bool,
) -> Vec<A> {
    let scan = Scan {
        len: items.len(),
        item: &|index| items[index],
        begins_run: &|_| false,
        combine,
        initial,
    };
    if is_exclusive { scan.exclusive() } else { scan.inclusive() }
}

fn sums_of<T: Item>(items: &[T], is_exclusive: bool) -> Vec<Sum> {
    scan(
        &Vec::from_iter(items.iter().copied().map(Sum::of)),
        &|a, b| a + b,
        Some(Sum::of(T::zeroed())),
        is_exclusive,
    )
}

fn sums<B: Tested, T: Item, S: SumOf<T> + Value>(r: &mut Rank<'_, B>) {
    let items = r.t.numbers::<T>(r.len);
    let (input, (predicate, keep)) = (r.shard(&items), r.t.predicate(&items));
    are_sums(
        &[r.group.sum::<T, S>(&input.view()).unwrap()],
        &[reference::sum(&items, T::zeroed())],
    );
    assert_eq!(r.group.count_if(&input.view(), predicate), Ok(reference::count_if(&items, keep)));
}

fn extremes<B: Tested, T: Item>(r: &mut Rank<'_, B>) {
    let items = r.t.numbers::<T>(r.len);
    let (input, finite) = (r.shard(&items), reference::select_if(&items, T::is_finite));
    let (input, ends) = (&input.view(), |items| [reference::min(items), reference::max(items)]);
    let found = [
        (r.group.min(input).unwrap(), r.group.max(input).unwrap()),
        r.group.min_max(input).unwrap().unzip(),
        r.group.finite_min_max(input).unwrap().unzip(),
    ];
    for ((min, max), expected) in found.into_iter().zip([ends(&items), ends(&items), ends(&finite)])
    {
        same_value(min, expected[0]);
        same_value(max, expected[1]);
    }
    assert_eq!(r.group.arg_min(input), Ok(reference::arg_min(&items)));
    assert_eq!(r.group.arg_max(input), Ok(reference::arg_max(&items)));
}

fn running_sums<B: Tested, T: Item, S: SumOf<T> + Value>(r: &mut Rank<'_, B>) {
    let items = r.t.numbers::<T>(r.len);
    let input = r.shard(&items);
    let found =
        [r.group.inclusive_sum::<T, S>(&input.view()), r.group.exclusive_sum(&input.view())];
    for (found, is_exclusive) in found.into_iter().zip([false, true]) {
        are_sums(&r.read(&found.unwrap()), &sums_of(&items, is_exclusive)[r.own.clone()]);
    }
}

fn running_extremes<B: Tested, T: Item>(r: &mut Rank<'_, B>) {
    let items = r.t.with_one_nan::<T>(r.len);
    let (input, (extreme, pick)) = (r.shard(&items), r.t.extreme());
    let found = r.group.inclusive_scan(&input.view(), extreme).unwrap();
    let expected = scan(&items, &pick, None, false);
    assert_eq!(found.len(), r.own.len());
    r.read(&found)
        .into_iter()
        .zip(&expected[r.own.clone()])
        .for_each(|(a, &b)| same_value(Some(a), Some(b)));
}

/// An initial value that was applied twice, or a shard out of turn, would show.
fn in_order<B: Tested>(r: &mut Rank<'_, B>) {
    use warpfold::{Reducer, Transform};
    let (then, step) = (Then(u32::MAX), HashStep(31));
    let (maps, bytes, initial) =
        (r.t.maps::<1>(r.len, then), r.t.bits::<u8>(r.len), r.t.maps::<1>(1, then)[0]);
    let (input, byte_input, combine) = (r.shard(&maps), r.shard(&bytes), |a, b| then.combine(a, b));

    let total = r.group.reduce(&input.view().cast::<Affine>().unwrap(), then, initial[0]);
    assert_eq!(total, Ok(reference::reduce(&maps, |map| map, combine, initial)[0]));
    let hash = r.group.transform_reduce(&byte_input.view(), step, then, initial[0]);
    assert_eq!(hash, Ok(reference::reduce(&bytes, |byte| [step.apply(byte)], combine, initial)[0]));

    let found = r.group.inclusive_scan(&input.view(), then).unwrap();
    same(&r.read(&found), &scan(&maps, &combine, None, false)[r.own.clone()]);
    let found = r.group.exclusive_scan(&input.view(), then, initial).unwrap();
    same(&r.read(&found), &scan(&maps, &combine, Some(initial), true)[r.own.clone()]);
}

fn even(bins: usize) -> EvenBins {
    EvenBins { lo: Exact::Int(-20), hi: Exact::Int(30), closed: false, bins }
}

fn bins<B: Tested>(r: &mut Rank<'_, B>) {
    let pixels = r.t.bits::<[i8; 2]>(r.len);
    let (input, samples, bins) = (r.shard(&pixels), pixels.as_flattened(), r.t.rng.usize(1..200));
    let (input, edges) = (&input.view().cast::<i8>().unwrap(), [-100, -3, 0, 50]);
    let in_range = |samples: &[i8], edges: &[i32]| {
        reference::histogram_range(samples, &Vec::from_iter(edges.iter().map(|edge| edge.exact())))
    };
    assert_eq!(
        r.group.histogram_even(input, bins, -20..30),
        Ok(reference::histogram_even(samples, even(bins)))
    );
    assert_eq!(r.group.histogram_range(input, &edges), Ok(in_range(samples, &edges)));

    let [x, y] = [0, 1].map(|channel| Vec::from_iter(pixels.iter().map(|pixel| pixel[channel])));
    let found = r.group.multi_histogram_even::<_, 2, 2>(
        input,
        Layout::Packed,
        [bins, 3],
        [-20..30, -20..30],
    );
    assert_eq!(
        found,
        Ok([reference::histogram_even(&x, even(bins)), reference::histogram_even(&y, even(3))])
    );
    let found =
        r.group.multi_histogram_range::<_, 2, 2>(input, Layout::Packed, [&edges, &edges[1..]]);
    assert_eq!(found, Ok([in_range(&x, &edges), in_range(&y, &edges[1..])]));
}

fn weights<B: Tested>(r: &mut Rank<'_, B>) {
    let (samples, integers, floats) =
        (r.t.bits::<i8>(r.len), r.t.numbers::<i64>(r.len), r.t.numbers::<f32>(r.len));
    let inputs = (r.shard(&samples), r.shard(&integers), r.shard(&floats));
    let (input, integer_input, float_input) = (&inputs.0.view(), inputs.1.view(), inputs.2.view());

    let found =
        r.group.weighted_histogram(input, &[col(&integer_input), constant(1)], 7, -20..30).unwrap();
    are_sums(&found[0], &reference::weighted_histogram(&samples, (&integers, 0), even(7)));
    same(bytemuck::cast_slice(&found[1]), &reference::histogram_even(&samples, even(7)));
    let found = r.group.weighted_histogram(input, &[col(&float_input)], 7, -20..30).unwrap();
    are_sums(&found[0], &reference::weighted_histogram(&samples, (&floats, 0.0), even(7)));
}

fn selects<B: Tested, T: Item>(r: &mut Rank<'_, B>) {
    let items = r.t.numbers::<T>(r.len);
    let (input, (predicate, keep)) = (r.shard(&items), r.t.predicate(&items));
    let flags = r.shard(&Vec::from_iter(items.iter().map(|&item| u8::from(keep(item)))));
    let (input, indices, kept) =
        (&input.view(), reference::indices(&items, &keep), reference::select_if(&items, &keep));
    let part = r.part_from(indices.iter().map(|&index| index as usize));

    let found = [
        r.group.select_if(input, predicate),
        r.group.select_flagged(input, &flags.view()),
        r.group.select_flagged_if(input, &flags.view(), Is::equal_to(1)),
    ];
    for found in found {
        same(&r.read(&r.placed(found.unwrap(), &part, kept.len())), &kept[part.clone()]);
    }
    let found = r.group.select_indices(input, predicate).unwrap();
    same(&r.read(&r.placed(found, &part, kept.len())), &indices[part]);
}

/// The runs that end in this rank's shard.
fn own_runs<B: Tested, K: PartialEq + Sync>(r: &Rank<'_, B>, keys: &[K]) -> std::ops::Range<usize> {
    r.part_from(reference::runs(keys).into_iter().map(|run| run.end - 1))
}

fn runs<B: Tested, K: Item>(r: &mut Rank<'_, B>) {
    let (keys, values) = (r.t.numbers::<K>(r.len), r.t.bits::<i32>(r.len));
    let (inputs, part) = ((r.shard(&keys), r.shard(&values)), own_runs(r, &keys));
    let (key_input, value_input) = (&inputs.0.view(), &inputs.1.view());
    let (heads, firsts) = reference::unique_by_key(&keys, &values);
    let wide = Vec::from_iter(values.iter().map(|&value| i64::from(value)));

    let found = r.group.select_unique(key_input).unwrap();
    same(&r.read(&r.placed(found, &part, heads.len())), &heads[part.clone()]);
    let found = r.group.select_unique_by_key(key_input, value_input).unwrap();
    let found = r.placed(found, &part, heads.len());
    same(&r.read(&found.0), &heads[part.clone()]);
    same(&r.read(&found.1), &firsts[part.clone()]);
    let found = r.group.sum_by_key::<_, _, i64>(key_input, value_input).unwrap();
    let found = r.placed(found, &part, heads.len());
    same(&r.read(&found.0), &heads[part.clone()]);
    same(&r.read(&found.1), &reference::reduce_by_key(&keys, &wide, |a, b| a + b).1[part]);
}

/// The totals are too large for a header.
fn runs_of_own_types<B: Tested>(r: &mut Rank<'_, B>) {
    use warpfold::Reducer;
    let then = Then(u32::MAX);
    let (keys, maps, points) =
        (r.t.numbers::<u16>(r.len), r.t.maps::<16>(r.len, then), r.t.points(r.len));
    let (inputs, part) = ((r.shard(&keys), r.shard(&maps), r.shard(&points)), own_runs(r, &keys));
    let (_, totals) = reference::reduce_by_key(&keys, &maps, |a, b| then.combine(a, b));
    let found = r.group.reduce_by_key(&inputs.0.view(), &inputs.1.view(), then).unwrap();
    same(&r.read(&r.placed(found, &part, totals.len()).1), &totals[part]);

    let (part, (heads, _)) = (own_runs(r, &points), reference::unique_by_key(&points, &keys));
    let found = r.group.select_unique::<Point>(&inputs.2.view()).unwrap();
    same(&r.read(&r.placed(found, &part, heads.len())), &heads[part]);
}

fn top_k<B: Tested, K: Item>(r: &mut Rank<'_, B>) {
    let (keys, names) = (r.t.numbers::<K>(r.len), r.t.bits::<[u8; 3]>(r.len));
    let (inputs, (order, plain), k) =
        ((r.shard(&keys), r.shard(&names)), r.t.order(), [0, 1, 5, 70, 2500][r.t.rng.usize(..5)]);
    let mut expected = reference::argsort(&keys, |a, b| plain.less(a, b));
    expected.truncate(k);
    let (best, indices) = r.group.top_k::<_, i32>(&inputs.0.view(), k, order).unwrap();
    same(&r.read(&best), &reference::gather(&keys, &expected));
    same(&r.read(&indices), &i32::indices(&expected));
    let found = r.group.gather(&inputs.1.view(), &indices).unwrap();
    same(&r.read(&found), &reference::gather(&names, &expected));
}

fn nth<B: Tested, K: Item>(r: &mut Rank<'_, B>) {
    let keys = r.t.numbers::<K>(r.len);
    let (input, (order, plain), count) =
        (r.shard(&keys), r.t.order(), [0, 1, 5, 300][r.t.rng.usize(..4)]);
    let mut ranks = Vec::from_iter((0..count.min(r.len)).map(|_| r.t.rng.usize(..r.len)));
    ranks.extend([r.len.wrapping_sub(1), 0].into_iter().filter(|_| r.len != 0));
    let (found, sorted) = (
        r.group.nth(&input.view(), &ranks, order).unwrap(),
        reference::sort(&keys, |a, b| plain.less(a, b)),
    );
    assert_eq!(found.len(), ranks.len());
    for (found, expected) in found.into_iter().zip(reference::gather(&sorted, &ranks)) {
        assert!(
            !plain.less(found, expected) && !plain.less(expected, found),
            "{found:?} is not {expected:?}"
        );
        assert!(
            keys.iter().any(|key| bytemuck::bytes_of(key) == bytemuck::bytes_of(&found)),
            "no key is {found:?}"
        );
    }
}

fn sort<B: Tested, K: Item>(r: &mut Rank<'_, B>) {
    let (keys, places) =
        (r.t.numbers::<K>(r.len), Vec::from_iter((0..r.len as u32).map(|place| [place; 3])));
    let (inputs, (order, plain), part) =
        ((r.shard(&keys), r.shard(&places)), r.t.order(), r.even_part(r.len));
    let expected = &reference::argsort(&keys, |a, b| plain.less(a, b))[part.clone()];
    let sorted = if r.t.rng.bool() {
        let found = r.group.sort_keys(&inputs.0.view(), order).unwrap();
        r.placed(found, &part, r.len)
    } else {
        let found = r.group.sort_pairs(&inputs.0.view(), &inputs.1.view(), order).unwrap();
        let (sorted, moved) = r.placed(found, &part, r.len);
        same(&r.read(&moved), &reference::gather(&places, expected));
        sorted
    };
    same(&r.read(&sorted), &reference::gather(&keys, expected));
    inputs.0.expect(&keys[r.own.clone()]);
}

/// Indices count the rows that a filter drops, but not the items past a count.
fn counted_and_filtered<B: Tested>(r: &mut Rank<'_, B>) {
    use warpfold::Direction::Descending;
    let items = Vec::from_iter(r.t.bits::<i8>(r.len).into_iter().map(i32::from));
    let padded = r.t.input(&[&items[r.own.clone()], &[1000; 5]].concat());
    let (padded, count, floor) =
        (padded.view(), r.t.queue.upload(&[r.own.len() as u64]).unwrap(), r.t.rng.i32(-128..130));
    let counted = Counted::new(&padded, &count);
    let (input, rows) = (
        &col(&counted).filter(col(&counted).ge(floor)),
        Vec::from_iter((0..r.len).filter(|&row| items[row] >= floor)),
    );
    let (kept, part) = (reference::gather(&items, &rows), r.part_from(rows.iter().copied()));

    assert_eq!(r.group.reduce(input, Plus, 7), Ok(7 + kept.iter().sum::<i32>()));
    assert_eq!(
        r.group.reduce(input, Extreme::min(), 200),
        Ok(kept.iter().copied().min().unwrap_or(200))
    );
    assert_eq!(
        r.group.arg_min(input),
        Ok(reference::arg_min(&kept).map(|(place, least)| (rows[place], least)))
    );
    let found = r.group.gather(&counted, &r.t.queue.upload(&u64::indices(&rows)).unwrap()).unwrap();
    same(&r.read(&found), &kept);
    let sums = r.group.inclusive_sum::<_, i64>(input).unwrap();
    are_sums(&r.read(&sums), &sums_of(&kept, false)[part.clone()]);
    let sums = r.group.exclusive_scan(input, Plus, 0).unwrap();
    are_sums(&r.read(&sums), &sums_of(&kept, true)[part.clone()]);
    let indices = r.group.select_indices(input, Is::inside(..)).unwrap();
    same(&r.read(&r.placed(indices, &part, kept.len())), &u64::indices(&rows[part]));

    let (order, part) = (reference::argsort(&kept, |a, b| a > b), r.even_part(kept.len()));
    let (_, best) = r.group.top_k::<_, u32>(input, 9, Descending).unwrap();
    same(&r.read(&best), &u32::indices(&reference::gather(&rows, &order[..order.len().min(9)])));
    let sorted = r.group.sort_keys(input, Descending).unwrap();
    same(&r.read(&r.placed(sorted, &part, kept.len())), &reference::gather(&kept, &order[part]));
}

#[cfg(feature = "emulator")]
#[test]
fn many_partials_of_f32_keep_the_accuracy() {
    // In `f32`, each of the small ones would vanish beside the first.
    let items = Vec::from_iter((0..100).map(|rank| if rank == 0 { 1.0_f32 } else { 5.9e-8 }));
    on_threads::<warpfold::Emulator, _>(items.len(), |mut group| {
        let input = group.queue().upload(&[items[group.rank()]]).unwrap();
        are_sums(&[group.sum::<_, f32>(&input).unwrap()], &[reference::sum(&items, 0.0)]);
    });
}
