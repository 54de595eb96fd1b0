//! Select and partition against the reference.

use bytemuck::Pod;
use warpfold::{Compiled, Counted, DevicePartition, DeviceSelect, Predicate, kind};
use warpfold_reference as reference;
use warpfold_tests::{Item, Keep, Tested, Trial, checks, properties, same};

properties! {
    keeps_what_passes, 24 cases: checks!(select_numbers);
    lists_indices, 8 cases: checks!(index_numbers);
    partitions_by_predicate, 8 cases: checks!(partition_numbers);
    flags_of_any_type_decide, 6 cases:
        checks!(flagged_if_numbers: i8, half::f16, f32, u64; by (u8, [u8; 2], f32, [u16; 4], [u32; 3], [u8; 16], [f64; 3], [u8; 7]));
    flags_of_any_type_partition, 4 cases:
        checks!(partition_by_numbers: i8, half::f16, f32, u64; by (u8, [u8; 2], f32, [u16; 4], [u32; 3], [u8; 16], [u8; 7]));
    byte_flags_decide, 10 cases: checks!(flagged: u8, i16, [u8; 4], f64, [u8; 12], [u64; 2], [u8; 3], [f64; 3], [u16; 33], [u64; 64]);
}

fn select_numbers<B: Tested, T: Item>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let (predicate, keep) = t.predicate(&items);
    select_if(t, &items, predicate, &*keep);
}

/// Every form of `if`: planned, with a length on the device, in place and in one call.
pub fn select_if<B: Tested, T: Pod + Send + Sync, P>(
    t: &mut Trial<B>,
    items: &[T],
    predicate: P,
    keep: Keep<'_, T>,
) where
    P: Predicate<T> + Compiled<kind::SelectIf, T>,
{
    let max_items = t.max_items(items.len());
    let plan = DeviceSelect::r#if(&t.queue, max_items).unwrap();
    let (limit, len) = t.limit(items.len());
    let expected =
        reference::select_if(if t.case.variant == 1 { &items[..len] } else { items }, keep);
    let room = t.room_for(expected.len());
    let (mut input, mut output, mut count) = (t.input(items), t.output(room), t.output(1));

    let variant = t.case.variant;
    if variant == 3 {
        return same(
            &t.queue.download(&t.queue.select_if(&input.view(), predicate).unwrap()).unwrap(),
            &expected,
        );
    }
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| match variant {
        0 => {
            plan.run(temp, &input.view(), &mut output.view_mut(), &mut count.view_mut(), predicate)
        }
        1 => plan.run(
            temp,
            &Counted::new(&input.view(), &limit),
            &mut output.view_mut(),
            &mut count.view_mut(),
            predicate,
        ),
        _ => plan.run_in_place(temp, &mut input.view_mut(), &mut count.view_mut(), predicate),
    });
    count.expect(&[expected.len() as u64]);
    if variant == 2 {
        input.expect(&[&expected, &items[expected.len()..]].concat());
    } else {
        output.expect(&expected);
    }
}

fn index_numbers<B: Tested, T: Item>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let (predicate, keep) = t.predicate(&items);
    indices(t, &items, predicate, &*keep);
}

pub fn indices<B: Tested, T: Pod + Sync, P>(
    t: &mut Trial<B>,
    items: &[T],
    predicate: P,
    keep: Keep<'_, T>,
) where
    P: Predicate<T> + Compiled<kind::SelectIndices, T>,
{
    let (input, expected) = (t.input(items), reference::indices(items, keep));
    if t.case.variant == 3 {
        return same(
            &t.queue.download(&t.queue.select_indices(&input.view(), predicate).unwrap()).unwrap(),
            &expected,
        );
    }
    let (plan, room) =
        (DeviceSelect::indices(&t.queue, items.len()).unwrap(), t.room_for(expected.len()));
    let (mut output, mut count) = (t.output(room), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &input.view(), &mut output.view_mut(), &mut count.view_mut(), predicate)
    });
    count.expect(&[expected.len() as u64]);
    output.expect(&expected);

    let (plan, mut narrow) =
        (DeviceSelect::indices_as::<T, i32, P>(&t.queue, items.len()).unwrap(), t.output(room));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &input.view(), &mut narrow.view_mut(), &mut count.view_mut(), predicate)
    });
    narrow.expect(&Vec::from_iter(expected.iter().map(|&index| index as i32)));
}

fn partition_numbers<B: Tested, T: Item>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let (predicate, keep) = t.predicate(&items);
    partition_if(t, &items, predicate, &*keep);
}

pub fn partition_if<B: Tested, T: Pod + Send + Sync, P>(
    t: &mut Trial<B>,
    items: &[T],
    predicate: P,
    keep: Keep<'_, T>,
) where
    P: Predicate<T> + Compiled<kind::PartitionIf, T>,
{
    let (input, (limit, len)) = (t.input(items), t.limit(items.len()));
    let (view, (expected, selected)) =
        (input.view(), reference::partition(&items[..len], &items[..len], keep));
    let counted = Counted::new(&view, &limit);
    if t.case.variant == 3 {
        let (parts, count) = t.queue.partition_if(&counted, predicate).unwrap();
        assert_eq!(count, selected);
        return same(&t.queue.download(&parts).unwrap(), &expected);
    }
    let plan = DevicePartition::r#if(&t.queue, items.len()).unwrap();
    let (mut output, mut count) = (t.output(items.len()), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &counted, &mut output.view_mut(), &mut count.view_mut(), predicate)
    });
    count.expect(&[selected as u64]);
    output.expect(&expected);
}

fn partition_by_numbers<B: Tested, F: Item, T: Pod + Send + Sync>(t: &mut Trial<B>) {
    let flags = t.numbers::<F>(t.len_of::<(F, T)>());
    let (predicate, keep) = t.predicate(&flags);
    partition_flagged_if::<B, T, F, _>(t, &flags, predicate, &*keep);
}

pub fn partition_flagged_if<B: Tested, T: Pod + Send + Sync, F: Pod + Sync, P>(
    t: &mut Trial<B>,
    flags: &[F],
    predicate: P,
    keep: Keep<'_, F>,
) where
    P: Predicate<F> + Compiled<kind::PartitionFlaggedIf, T, F>,
{
    let (items, (limit, len)) = (t.bits::<T>(flags.len()), t.limit(flags.len()));
    let (expected, selected) = reference::partition(&items[..len], &flags[..len], keep);
    let plan = DevicePartition::flagged_if(&t.queue, items.len()).unwrap();
    let (input, flags, mut output, mut count) =
        (t.input(&items), t.input(flags), t.output(items.len()), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(
            temp,
            &input.view(),
            &Counted::new(&flags.view(), &limit),
            &mut output.view_mut(),
            &mut count.view_mut(),
            predicate,
        )
    });
    count.expect(&[selected as u64]);
    output.expect(&expected);
}

fn flagged_if_numbers<B: Tested, F: Item, T: Pod + Send + Sync>(t: &mut Trial<B>) {
    let flags = t.numbers::<F>(t.len_of::<(F, T)>());
    let (predicate, keep) = t.predicate(&flags);
    flagged_if::<B, T, F, _>(t, &flags, predicate, &*keep);
}

pub fn flagged_if<B: Tested, T: Pod + Send + Sync, F: Pod + Sync, P>(
    t: &mut Trial<B>,
    flags: &[F],
    predicate: P,
    keep: Keep<'_, F>,
) where
    P: Predicate<F> + Compiled<kind::SelectFlaggedIf, T, F>,
{
    let (items, in_place) = (t.bits::<T>(flags.len()), t.case.variant >= 2);
    let (limit, len) = t.limit(items.len());
    let expected = reference::flagged_if(&items[..len], &flags[..len], keep);
    let (plan, room) =
        (DeviceSelect::flagged_if(&t.queue, items.len()).unwrap(), t.room_for(expected.len()));
    let (mut input, flags, mut output, mut count) =
        (t.input(&items), t.input(flags), t.output(room), t.output(1));

    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        let (flags, count) = (flags.view(), &mut count.view_mut());
        match in_place {
            true => plan.run_in_place(
                temp,
                &mut input.view_mut(),
                &Counted::new(&flags, &limit),
                count,
                predicate,
            ),
            false => plan.run(
                temp,
                &Counted::new(&input.view(), &limit),
                &flags,
                &mut output.view_mut(),
                count,
                predicate,
            ),
        }
    });
    count.expect(&[expected.len() as u64]);
    if in_place {
        input.expect(&[&expected, &items[expected.len()..]].concat())
    } else {
        output.expect(&expected)
    }
}

/// Select and partition by byte flags.
fn flagged<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>) {
    let (items, flags) = (t.bits::<T>(t.len_of::<T>()), t.numbers::<u8>(t.len_of::<T>()));
    let (parts, selected) =
        reference::partition(&items, &flags, &(|flag: u8| flag != 0) as Keep<'_, u8>);
    let (mut input, flags, mut output, mut count) =
        (t.input(&items), t.input(&flags), t.output(items.len()), t.output(1));
    let (select, partition) = (
        DeviceSelect::flagged(&t.queue, items.len()).unwrap(),
        DevicePartition::flagged(&t.queue, items.len()).unwrap(),
    );

    let variant = t.case.variant;
    t.with_temp(
        if variant < 2 { partition.temp_storage_bytes() } else { select.temp_storage_bytes() },
        &mut |temp| match variant {
            0 | 1 => partition.run(
                temp,
                &input.view(),
                &flags.view(),
                &mut output.view_mut(),
                &mut count.view_mut(),
            ),
            2 => select.run(
                temp,
                &input.view(),
                &flags.view(),
                &mut output.view_mut(),
                &mut count.view_mut(),
            ),
            _ => select.run_in_place(
                temp,
                &mut input.view_mut(),
                &flags.view(),
                &mut count.view_mut(),
            ),
        },
    );
    count.expect(&[selected as u64]);
    match variant {
        0 | 1 => output.expect(&parts),
        2 => output.expect(&parts[..selected]),
        _ => input.expect(&[&parts[..selected], &items[selected..]].concat()),
    }
}
