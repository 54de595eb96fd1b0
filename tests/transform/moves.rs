//! Gather and scatter against the reference.

use bytemuck::{Pod, bytes_of};
use half::f16;
use warpfold::{Counted, DeviceTransform, Index, Plus, SumOf};
use warpfold_reference::{self as reference, arrivals};
use warpfold_tests::{Item, Tested, Trial, are_sums, checks, properties, same_value};

properties! {
    gathers, 16 cases: checks!(gather: u8, u16, f32, u64, u128, [u8; 3], [u32; 3], [u64; 64]; by (i32, u64));
    scatters, 12 cases: checks!(scatter: u8, u16, f32, u64, u128, [u8; 3], [f32; 2], [u64; 9]; by (u32, i64));
    adds_up, 12 cases: checks!(scatter_plus: i8, u16, i32, u64, f32, f64; by (i32, u64));
    keeps_extremes, 12 cases: checks!(scatter_extreme: u8, f16, f32, i64; by (u32, i64));
}

/// So many places, and `len` indices of those: uniform, in order, or mostly one.
fn indices<B: Tested>(t: &mut Trial<B>, len: usize) -> (usize, Vec<usize>) {
    let (places, kind) = ([1, 3, 100, len + 1][t.rng.usize(..4)], t.rng.u32(..3));
    let index = |i| match kind {
        0 => i * places / len,
        1 if t.rng.u32(..8) != 0 => places / 2,
        _ => t.rng.usize(..places),
    };
    (places, (0..len).map(index).collect())
}

fn gather<B: Tested, T: Pod + Send + Sync, I: Index + Item>(t: &mut Trial<B>) {
    let width = if t.case.variant < 2 { 1 } else { [2, 3, 4, 16, 100, 2500][t.rng.usize(..6)] };
    let (places, mut indices) = indices(t, t.len_of::<T>() / width);
    let places = places.min(t.len_of::<T>() / width + 1);
    let (mut rows, default) =
        (t.bits::<T>(places * width), Some(t.bits::<T>(1)[0]).filter(|_| t.case.variant % 2 == 1));
    indices.iter_mut().for_each(|index| {
        *index = if default.is_some() && t.rng.u32(..4) == 0 { usize::MAX } else { *index % places }
    });
    let ((limit, len), max_items) = (t.limit(indices.len()), t.max_items(indices.len()));
    let plan = DeviceTransform::gather_rows::<T, I>(&t.queue, max_items, width).unwrap();
    let (table, input, mut output) =
        (t.input(&rows), t.input(&I::indices(&indices)), t.output(indices.len() * width));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        let (table, input, output) = (&table.view(), &input.view(), &mut output.view_mut());
        match default {
            Some(default) => {
                plan.run_or(temp, table, &Counted::new(input, &limit), output, default)
            }
            None => plan.run(temp, table, &Counted::new(input, &limit), output),
        }
    });
    rows.extend(default.into_iter().cycle().take(width));
    let items = indices[..len]
        .iter()
        .flat_map(|&index| (0..width).map(move |i| index.min(places) * width + i));
    output.expect(&reference::gather(&rows, &Vec::from_iter(items)));
}

fn scatter<B: Tested, T: Pod, I: Index + Item>(t: &mut Trial<B>) {
    let ((mut places, mut indices), is_unique) = (indices(t, t.len_of::<T>()), t.case.variant == 0);
    if is_unique {
        (places, indices) = (indices.len() + 2, Vec::from_iter(1..=indices.len()));
        t.rng.shuffle(&mut indices);
    }
    let (values, before, (limit, len)) =
        (t.bits::<T>(indices.len()), t.bits::<T>(places), t.limit(indices.len()));
    let plan = match is_unique {
        true => DeviceTransform::scatter_unique::<T, I>(&t.queue, indices.len()),
        false => DeviceTransform::scatter(&t.queue, indices.len(), places),
    };
    let (plan, input, targets, mut output) =
        (plan.unwrap(), t.input(&values), t.input(&I::indices(&indices)), t.input(&before));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(
            temp,
            &Counted::new(&input.view(), &limit),
            &targets.view(),
            &mut output.view_mut(),
        )
    });
    for (place, (got, arrived)) in
        output.read().iter().zip(arrivals(places, &indices[..len], &values)).enumerate()
    {
        let allowed = if arrived.is_empty() { &before[place..=place] } else { &arrived };
        assert!(
            allowed.iter().any(|value| bytes_of(value) == bytes_of(got)),
            "place {place} has none of its values whole"
        );
    }
}

/// Scatters with a `reducer`, and returns the output and, for each place, what it had and then what went there.
fn combined<B: Tested, T: Item, I: Index + Item>(
    t: &mut Trial<B>,
    numbers: impl Fn(&mut Trial<B>, usize) -> Vec<T>,
    reducer: impl warpfold::transform::Combiner<T>,
) -> (Vec<T>, Vec<Vec<T>>) {
    let (places, indices) = indices(t, t.len_of::<u64>());
    let (values, before, (limit, len)) =
        (numbers(t, indices.len()), numbers(t, places), t.limit(indices.len()));
    let plan = DeviceTransform::scatter_reduce::<T, I, _>(&t.queue, indices.len()).unwrap();
    let (input, targets, mut output) =
        (t.input(&values), t.input(&I::indices(&indices)), t.input(&before));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(
            temp,
            &input.view(),
            &Counted::new(&targets.view(), &limit),
            &mut output.view_mut(),
            reducer,
        )
    });
    let all = Vec::from_iter((0..places).chain(indices[..len].iter().copied()));
    (output.read(), arrivals(places, &all, &[before, values].concat()))
}

fn scatter_plus<B: Tested, T: Item + SumOf<T>, I: Index + Item>(t: &mut Trial<B>) {
    // Sums of these floats are exact in any order.
    let small = |t: &mut Trial<B>, len| match T::ENDS[1].is_finite() {
        true => t.bits(len),
        false => (0..len).map(|_| T::near(reference::Exact::Int(t.rng.i128(-3..=3)))).collect(),
    };
    let (got, arrived) = combined::<B, T, I>(t, small, Plus);
    are_sums(
        &got,
        &Vec::from_iter(arrived.iter().map(|values| reference::sum(values, T::zeroed()))),
    );
}

fn scatter_extreme<B: Tested, T: Item, I: Index + Item>(t: &mut Trial<B>) {
    let (extreme, combine) = t.extreme::<T>();
    let (got, arrived) = combined::<B, T, I>(t, Trial::numbers, extreme);
    got.into_iter()
        .zip(arrived)
        .for_each(|(got, values)| same_value(Some(got), values.into_iter().reduce(&combine)));
}
