//! Running sums against the reference.

use warpfold::{Counted, DeviceScan, SumOf};
use warpfold_reference::{Scan, Sum, Value};
use warpfold_tests::{Item, Tested, Trial, are_sums, checks, properties};

properties! {
    sums_in_the_item_type, 16 cases: checks!(own_sums: u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);
    sums_in_the_wide_type, 12 cases: checks!(wide_sums);
}

/// The sum before or through each item. `heads` are empty if there is one run.
pub fn expected<T: Item>(items: &[T], heads: &[bool], is_exclusive: bool) -> Vec<Sum> {
    let scan = Scan {
        len: items.len(),
        item: &|index| Sum::of(items[index]),
        begins_run: &|index| heads.get(index) == Some(&true),
        combine: &|a, b| a + b,
        initial: Some(Sum::of(T::zeroed())),
    };
    if is_exclusive { scan.exclusive() } else { scan.inclusive() }
}

/// Every form that has an output, each with a length on the device.
fn into_output<B: Tested, T: Item, S: SumOf<T> + Value>(t: &mut Trial<B>) {
    let all = t.numbers::<T>(t.len_of::<S>());
    let (max_items, (limit, len), guarded) =
        (t.max_items(all.len()), t.limit(all.len()), t.input(&all));
    let (view, items) = (guarded.view(), &all[..len]);
    let input = &Counted::new(&view, &limit);
    let inclusive = expected(items, &[], false);
    let offsets = [&[Sum::of(T::zeroed())], &inclusive[..]].concat();

    if t.case.variant == 3 {
        let (got, expected) = match t.rng.u8(..3) {
            0 => (t.queue.inclusive_sum::<T, S>(input), &inclusive[..]),
            1 => (t.queue.exclusive_sum(input), &offsets[..len]),
            _ => (t.queue.offsets_from_counts(input), &offsets[..]),
        };
        return are_sums(&t.queue.download(&got.unwrap()).unwrap(), expected);
    }
    let (form, mut total) = (t.rng.usize(..4), t.output::<S>(1));
    let mut output = t.output::<S>(all.len() + usize::from(form == 3));
    let (through, before) = (
        DeviceScan::inclusive_sum(&t.queue, max_items).unwrap(),
        DeviceScan::exclusive_sum(&t.queue, max_items).unwrap(),
    );
    t.with_temp(
        if form == 0 { through.temp_storage_bytes() } else { before.temp_storage_bytes() },
        &mut |temp| match form {
            0 => through.run(temp, input, &mut output.view_mut()),
            1 => before.run(temp, input, &mut output.view_mut()),
            2 => before.run_with_total(temp, input, &mut output.view_mut(), &mut total.view_mut()),
            _ => before.run_offsets(temp, input, &mut output.view_mut()),
        },
    );
    let expected = [&inclusive[..], &offsets[..len], &offsets[..len], &offsets][form];
    are_sums(&output.first(expected.len()), expected);
    are_sums(&total.first((form == 2).into()), if form == 2 { &offsets[len..] } else { &[] });
}

fn own_sums<B: Tested, T: Item + SumOf<T>>(t: &mut Trial<B>) {
    if t.case.variant != 2 {
        return into_output::<B, T, T>(t);
    }
    let (items, is_exclusive) = (t.numbers::<T>(t.len_of::<T>()), t.rng.bool());
    let (mut memory, queue) = (t.input(&items), &t.queue);
    let (through, before) = (
        DeviceScan::inclusive_sum(queue, items.len()).unwrap(),
        DeviceScan::exclusive_sum(queue, items.len()).unwrap(),
    );
    t.with_temp(through.temp_storage_bytes(), &mut |temp| match is_exclusive {
        false => through.run_in_place(temp, &mut memory.view_mut()),
        true => before.run_in_place(temp, &mut memory.view_mut()),
    });
    are_sums(&memory.read(), &expected(&items, &[], is_exclusive));
}

fn wide_sums<B: Tested, T: Item<Wide: Value>>(t: &mut Trial<B>) {
    into_output::<B, T, T::Wide>(t);
}
