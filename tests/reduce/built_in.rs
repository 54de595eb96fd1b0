//! The built-in reductions against the reference.

use warpfold::reduce::NO_INDEX;
use warpfold::{Counted, DeviceReduce, Extreme, Plus, SumOf};
use warpfold_reference::{self as reference, Value};
use warpfold_tests::{Item, Tested, Trial, checks, properties, same_value};

properties! {
    sums_in_the_item_type, 12 cases: checks!(own_sum: u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);
    sums_in_the_wide_type, 10 cases: checks!(wide_sum);
    finds_extremes, 16 cases: checks!(extremes);
    finds_where_they_are, 16 cases: checks!(arg_extremes);
    counts_what_passes, 8 cases: checks!(count_if);
}

fn sum<B: Tested, T: Item, S: SumOf<T> + Value>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let (max_items, (limit, len)) = (t.max_items(items.len()), t.limit(items.len()));
    let (plan, input, mut output) =
        (DeviceReduce::sum::<T, S>(&t.queue, max_items).unwrap(), t.input(&items), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &Counted::new(&input.view(), &limit), &mut output.view_mut())
    });

    for (got, items) in
        [(output.read()[0], &items[..len]), (t.queue.sum(&input.view()).unwrap(), &items)]
    {
        let expected = reference::sum(items, T::zeroed());
        assert!(expected.matches(got), "{got:?} is not {expected:?}");
    }
}

fn own_sum<B: Tested, T: Item + SumOf<T>>(t: &mut Trial<B>) {
    sum::<B, T, T>(t);
    let items = t.numbers::<T>(t.len_of::<T>() + 1);
    let input = t.input(&items[1..]);
    let got = t.queue.reduce(&input.view(), Plus, items[0]).unwrap();
    assert!(reference::sum(&items, T::zeroed()).matches(got), "{got:?} is not the sum");
}

fn wide_sum<B: Tested, T: Item<Wide: Value>>(t: &mut Trial<B>) {
    sum::<B, T, T::Wide>(t);
}

fn extremes<B: Tested, T: Item>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let (guarded, queue) = (t.input(&items), t.queue.clone());
    let (input, min, max) = (&guarded.view(), reference::min(&items), reference::max(&items));
    match t.case.variant {
        0 => {
            same_value(queue.min(input).unwrap(), min);
            same_value(queue.max(input).unwrap(), max);
        }
        1 => {
            let (plan, mut least, mut greatest) =
                (DeviceReduce::min_max(&queue, items.len()).unwrap(), t.output(1), t.output(1));
            t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
                plan.run(temp, input, &mut least.view_mut(), &mut greatest.view_mut())
            });
            same_value(least.read().pop(), min.or(Some(T::ENDS[1])));
            same_value(greatest.read().pop(), max.or(Some(T::ENDS[0])));
        }
        2 => {
            let (finite, got) = (
                reference::select_if(&items, T::is_finite),
                queue.finite_min_max(input).unwrap().unzip(),
            );
            same_value(got.0, reference::min(&finite));
            same_value(got.1, reference::max(&finite));
        }
        _ => {
            let initial = T::special(&mut t.rng);
            let all = [&items[..], &[initial]].concat();
            same_value(queue.reduce(input, Extreme::min(), initial).ok(), reference::min(&all));
            same_value(queue.reduce(input, Extreme::max(), initial).ok(), reference::max(&all));
        }
    }
}

fn arg_extremes<B: Tested, T: Item>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let input = t.input(&items);
    let (got, expected) =
        (t.queue.arg_min(&input.view()).unwrap().unzip(), reference::arg_min(&items).unzip());
    assert_eq!(got.0, expected.0);
    same_value(got.1, expected.1);

    let (plan, mut index, mut value) =
        (DeviceReduce::arg_max(&t.queue, items.len()).unwrap(), t.output(1), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &input.view(), &mut index.view_mut(), &mut value.view_mut())
    });
    let expected = reference::arg_max(&items).unzip();
    index.expect(&[expected.0.map_or(NO_INDEX, |index| index as u64)]);
    same_value(value.read().pop(), expected.1.or(reference::max(&items)).or(Some(T::ENDS[0])));
}

fn count_if<B: Tested, T: Item>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let ((predicate, keep), input) = (t.predicate(&items), t.input(&items));
    assert_eq!(
        t.queue.count_if(&input.view(), predicate).unwrap(),
        reference::count_if(&items, &*keep)
    );
}
