//! Structs by the keys that a function gives them.

use warpfold::{Compiled, Counted, DeviceRadixSort, KeyOf, kind};
use warpfold_reference::{self as reference, NumberOrder};
use warpfold_tests::kernels::Point;
use warpfold_tests::orders::{Depth, Ranked, Row, Wide};
use warpfold_tests::{Item, Tested, Trial, properties};

properties! {
    sorts_by_a_function, 8 cases:
        Vec::from([("depth", depth as fn(&mut Trial<B>)), ("ranked", ranked::<B>), ("wide", wide::<B>)]);
}

fn depth<B: Tested>(t: &mut Trial<B>) {
    let points = Vec::from_iter(
        t.numbers(t.len_of::<Point>()).into_iter().zip(0_u16..=u16::MAX).map(|(z, x)| Point {
            x: x.into(),
            y: 0.0,
            z,
        }),
    );
    check(t, &points, Depth, |order, a, b| order.less(a.z, b.z));
}

fn rows<B: Tested>(t: &mut Trial<B>) -> Vec<Row> {
    let len = t.len_of::<Row>();
    let (days, prices, ids) =
        (t.numbers::<i16>(len), t.numbers::<f64>(len), crate::numbers::awkward::<B, u32>(t, len));
    (0..len)
        .map(|i| Row { price: prices[i], id: ids[i], day: days[i] % 5, tag: i as u16 })
        .collect()
}

fn ranked<B: Tested>(t: &mut Trial<B>) {
    let rows = rows(t);
    check(t, &rows, Ranked, |order, a, b| {
        let reversed = NumberOrder { is_descending: !order.is_descending, ..order };
        let fields = |a: Row, b: Row| {
            [order.less(a.day, b.day), reversed.less(a.price, b.price), order.less(a.id, b.id)]
        };
        fields(a, b) > fields(b, a)
    });
}

fn wide<B: Tested>(t: &mut Trial<B>) {
    let (rows, wide) = (rows(t), Wide(t.rng.u64(..)));
    check(t, &rows, wide, |order, a, b| order.less(wide.key(a), wide.key(b)));
}

fn check<B: Tested, T, F>(
    t: &mut Trial<B>,
    items: &[T],
    key_of: F,
    less: impl Fn(NumberOrder, T, T) -> bool + Sync,
) where
    T: bytemuck::Pod + Send + Sync,
    F: KeyOf<T> + Compiled<kind::SortByKey, T>,
{
    let ((order, expected_order), (limit, len), variant) =
        (t.order(), t.limit(items.len()), t.case.variant);
    let expected =
        reference::argsort(&items[..if variant < 2 { len } else { items.len() }], |a, b| {
            less(expected_order, a, b)
        });
    let (mut input, mut output, mut indices) =
        (t.input(items), t.output(items.len()), t.output::<u64>(items.len()));
    if variant % 2 == 1 {
        let (plan, len) = (
            DeviceRadixSort::argsort_by_key(&t.queue, items.len()).unwrap(),
            t.queue.upload(&[expected.len() as u64]).unwrap(),
        );
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            plan.run(
                temp,
                &Counted::new(&input.view(), &len),
                &mut indices.view_mut(),
                key_of,
                order,
            )
        });
        return indices.expect(&u64::indices(&expected));
    }
    let plan = DeviceRadixSort::sort_by_key(&t.queue, items.len()).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| match variant {
        0 => plan.run(
            temp,
            &Counted::new(&input.view(), &limit),
            &mut output.view_mut(),
            key_of,
            order,
        ),
        _ => plan.run_in_place(temp, &mut input.view_mut(), key_of, order),
    });
    if variant == 0 { output } else { input }.expect(&reference::gather(items, &expected));
}
