//! The three-way partition against the reference.

use bytemuck::Pod;
use half::bf16;
use warpfold::{Compiled, Counted, DevicePartition, Predicate, kind};
use warpfold_reference as reference;
use warpfold_tests::kernels::{Table, Within};
use warpfold_tests::{Item, Keep, Tested, Trial, checks, properties, same};

properties! {
    makes_three_parts, 32 cases: checks!(numbers: u8, bf16, i32, f64);
    takes_users_predicates, 12 cases: [("own_types", own_types::<B> as fn(&mut Trial<B>))];
}

fn numbers<B: Tested, T: Item>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let (first, second) = (t.predicate(&items), t.predicate(&items));
    three_way(t, &items, (first.0, &*first.1), (second.0, &*second.1));
}

fn own_types<B: Tested>(t: &mut Trial<B>) {
    let (points, records) =
        (t.points(t.len_of::<[f32; 3]>()), t.bits::<[u64; 64]>(t.len_of::<[u64; 64]>()));
    let (near, [first, second]) = (Within(3.0), t.bits::<[Table; 2]>(1)[0]);
    three_way(t, &points, (near, &|point| near.test(point)), (second, &|point| second.test(point)));
    three_way(
        t,
        &records,
        (first, &|record| first.test(record)),
        (second, &|record| second.test(record)),
    );
}

fn three_way<B: Tested, T: Pod + Send + Sync, P, Q: Predicate<T>>(
    t: &mut Trial<B>,
    items: &[T],
    first: (P, Keep<'_, T>),
    second: (Q, Keep<'_, T>),
) where
    P: Predicate<T> + Compiled<kind::PartitionThreeWay, T, Q>,
{
    let (guarded, (limit, len), max_items) =
        (t.input(items), t.limit(items.len()), t.max_items(items.len()));
    let (view, expected) = (guarded.view(), reference::three_way(&items[..len], first.1, second.1));
    let input = &Counted::new(&view, &limit);
    if t.case.variant == 3 {
        let parts = t.queue.partition_three_way(input, first.0, second.0).unwrap();
        return parts
            .iter()
            .zip(expected)
            .for_each(|(part, expected)| same(&t.queue.download(part).unwrap(), &expected));
    }
    let (plan, rooms) = (
        DevicePartition::three_way(&t.queue, max_items).unwrap(),
        expected.each_ref().map(|part| t.room_for(part.len())),
    );
    let (mut parts, mut counts) = (rooms.map(|room| t.output(room)), t.output(3));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(
            temp,
            input,
            parts.each_mut().map(|part| part.view_mut()).each_mut(),
            &mut counts.view_mut(),
            first.0,
            second.0,
        )
    });
    counts.expect(&expected.each_ref().map(|part| part.len() as u64));
    parts.iter().zip(expected).for_each(|(part, expected)| part.expect(&expected));
}
