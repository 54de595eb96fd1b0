//! Top-k and nth against the reference.

use half::{bf16, f16};
use warpfold::{Counted, DeviceTopK, Index};
use warpfold_reference::{self as reference, NumberOrder};
use warpfold_tests::{Cut, Item, Tested, Trial, checks, properties, same, with_segments};

properties! {
    finds_the_first_k, 20 cases: [checks!(flat: u8, i16, i32, u64, bf16, f32, f64; by (u32)), checks!(flat: f32; by (i64))].concat();
    finds_those_of_each_segment, 24 cases: [checks!(segmented: i8, u16, u32, f16, f32, f64; by (i32)), checks!(segmented: i64; by (u64))].concat();
    finds_keys_by_rank, 20 cases: checks!(nth: i8, u16, f16, u32, f32, i64, f64);
}

/// A k around each limit of the kernels. The second variant always gets one that takes a sort.
fn any_k<B: Tested>(t: &mut Trial<B>) -> usize {
    if t.case.variant == 1 {
        t.rng.choice([2049, 5000])
    } else {
        t.rng.choice([1, 2, 8, 32, 50, 129, 700, 2048])
    }
    .unwrap()
}

/// Checks the k `values` and `indices` of one segment of `keys`.
#[track_caller]
fn check<K: Item, I: Item>(
    (values, indices): (&[K], &[I]),
    keys: &[K],
    model: NumberOrder,
    is_sorted: bool,
) {
    let (expected, last) = (
        reference::top_k(keys, values.len(), |a, b| model.less(a, b)),
        K::ENDS[usize::from(!model.is_descending)],
    );
    let with_values = |indices: Vec<I>, values: &[K]| {
        let mut pairs = Vec::from_iter(indices.into_iter().zip(values.iter().copied()));
        if !is_sorted {
            pairs[..keys.len().min(values.len())].sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
        }
        pairs.into_iter().unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let expected_values =
        Vec::from_iter(expected.iter().map(|&index| keys.get(index).copied().unwrap_or(last)));
    let (got, expected) = (
        with_values(indices.to_vec(), values),
        with_values(I::indices(&expected), &expected_values),
    );
    same(&got.0, &expected.0);
    same(&got.1, &expected.1);
}

fn flat<B: Tested, K: Item, I: Index + Item>(t: &mut Trial<B>) {
    let (keys, k, (order, model)) = (t.numbers::<K>(t.len_of::<K>()), any_k(t), t.order());
    let (guarded, (limit, len), max_items) =
        (t.input(&keys), t.limit(keys.len()), t.max_items(keys.len()));
    let (view, is_sorted) = (guarded.view(), t.case.variant != 2);
    let input = &Counted::new(&view, &limit);
    if t.case.variant == 3 {
        let (values, indices) = t.queue.top_k::<K, I>(input, k, order).unwrap();
        assert_eq!(values.len(), k.min(len));
        return check(
            (&t.queue.download(&values).unwrap(), &t.queue.download(&indices).unwrap()),
            &keys[..len],
            model,
            true,
        );
    }
    let plan = DeviceTopK::top_k::<K, I>(&t.queue, max_items, k).unwrap();
    let (plan, mut values, mut indices) =
        (if is_sorted { plan } else { plan.unsorted() }, t.output(k), t.output(k));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, input, &mut values.view_mut(), &mut indices.view_mut(), order)
    });
    check((&values.read(), &indices.read()), &keys[..len], model, is_sorted);
}

fn segmented<B: Tested, K: Item, I: Index + Item>(t: &mut Trial<B>) {
    let (k, (order, model), most_results) =
        (any_k(t), t.order(), if B::ON_GPU { 1 << 23 } else { 1 << 17 });
    let mut wanted = t.len_of::<K>();
    let (cut, limit) = loop {
        let (limit, len) = t.limit(wanted);
        let cut =
            if k > 2048 { Cut::<B, I>::apart(t, wanted, len) } else { Cut::new(t, wanted, len) };
        if cut.most * k <= most_results {
            break (cut, limit);
        }
        wanted = wanted * 3 / 4;
    };
    let (keys, limits) =
        (t.numbers::<K>(cut.capacity), [cut.capacity, cut.most].map(|len| t.max_items(len)));
    let (guarded, is_sorted, results) = (t.input(&keys), t.case.variant != 2, cut.ranges.len() * k);
    let view = guarded.view();
    let input = &Counted::new(&view, &limit);
    let (values, indices) = if t.case.variant == 3 {
        let (values, indices) = with_segments!(cut, segments => t.queue.segmented_top_k::<K, I>(input, segments, k, order)).unwrap();
        (t.queue.download(&values).unwrap(), t.queue.download(&indices).unwrap())
    } else {
        let plan = DeviceTopK::segmented_top_k::<K, I>(&t.queue, limits[0], limits[1], k).unwrap();
        let (plan, mut values, mut indices) = (
            if is_sorted { plan } else { plan.unsorted() },
            t.output(cut.most * k),
            t.output(cut.most * k),
        );
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            with_segments!(cut, segments => plan.run(temp, input, segments, &mut values.view_mut(), &mut indices.view_mut(), order))
        });
        (values.first(results), indices.first(results))
    };
    assert_eq!([values.len(), indices.len()], [results; 2]);
    for (got, segment) in values.chunks(k).zip(indices.chunks(k)).zip(&cut.ranges) {
        check(got, &keys[segment.clone()], model, is_sorted);
    }
}

fn nth<B: Tested, K: Item>(t: &mut Trial<B>) {
    let (keys, (order, model)) = (t.numbers::<K>(t.len_of::<u64>() / 2 + 1), t.order());
    let (len, count) = (
        t.rng.usize(keys.len().div_ceil(2)..=keys.len()),
        t.rng.choice([0, 1, 1, 2, 3, 5, 100, 1024]).unwrap(),
    );
    let count = if B::ON_GPU || count < 1024 || keys.len() < 99 { count } else { 9 };
    let ranks = Vec::from_iter(
        (0..count).map(|_| [0, len - 1, t.rng.usize(..len), t.rng.usize(..len)][t.rng.usize(..4)]),
    );
    let (guarded, limit) = (t.input(&keys), t.queue.upload(&[len as u64]).unwrap());
    let view = guarded.view();
    let input = &Counted::new(&view, &limit);
    let got = if t.case.variant == 3 {
        t.queue.nth(input, &ranks, order).unwrap()
    } else {
        let (plan, on_device, mut values, (limit, count)) = (
            DeviceTopK::nth(&t.queue, keys.len()).unwrap(),
            t.input(&i32::indices(&ranks)),
            t.output(count),
            t.limit(count),
        );
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            plan.run(
                temp,
                input,
                &Counted::new(&on_device.view(), &limit),
                &mut values.view_mut(),
                order,
            )
        });
        values.first(count)
    };
    let sorted = reference::sort(&keys[..len], |a, b| model.less(a, b));
    assert!(t.case.variant != 3 || got.len() == count);
    for (got, rank) in got.into_iter().zip(ranks) {
        let equal = &sorted[sorted.partition_point(|&key| model.less(key, sorted[rank]))..];
        let mut equal = equal.iter().take_while(|&&key| !model.less(sorted[rank], key));
        assert!(
            equal.any(|key| bytemuck::bytes_of(key) == bytemuck::bytes_of(&got)),
            "rank {rank} is {:?}, not {got:?}",
            sorted[rank]
        );
    }
}
