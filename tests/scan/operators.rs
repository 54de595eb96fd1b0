//! Scans with other operators against the reference: extremes, and users' own over items of any size.

use bytemuck::Pod;
use warpfold::{Compiled, Counted, DeviceScan, Extreme, Reducer, kind};
use warpfold_reference::Scan;
use warpfold_tests::kernels::{Affine, Then, Xor};
use warpfold_tests::{Combine, Item, Tested, Trial, checks, properties, same};

properties! {
    runs_extremes, 12 cases: checks!(extremes: u8, i8, i16, half::f16, half::bf16, u32, f32, i64, f64);
    keeps_the_order_of_an_operator, 40 cases:
        Vec::from([("narrow", in_order::<B, 1> as fn(&mut Trial<B>)), ("wide", in_order::<B, 16>)]);
    scans_items_of_any_size, 16 cases: checks!(any_size: [u8; 3], [u32; 5], [u64; 64]);
}

fn extremes<B: Tested, T: Item>(t: &mut Trial<B>) {
    let (items, (op, pick)): (_, (Extreme<T>, _)) =
        (t.with_one_nan::<T>(t.len_of::<T>() + 1), t.extreme());
    every_form(t, &items, op, &*pick);
}

fn in_order<B: Tested, const N: usize>(t: &mut Trial<B>)
where
    Then: Compiled<kind::Scan, [Affine; N]>,
{
    let then = Then(u32::MAX >> t.rng.u32(..9));
    let maps = t.maps::<N>(t.len_of::<[Affine; N]>() + 1, then);
    every_form(t, &maps, then, &|left, right| then.combine(left, right));
}

fn any_size<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>)
where
    Xor: Compiled<kind::Scan, T>,
{
    let items = t.bits::<T>(t.len_of::<T>() + 1);
    every_form(t, &items, Xor, &|left, right| Xor.combine(left, right));
}

/// Scans all of `values` but the first, which is the initial value where the form takes one.
fn every_form<B: Tested, T: Pod + Send + Sync, R>(
    t: &mut Trial<B>,
    values: &[T],
    op: R,
    combine: Combine<'_, T>,
) where
    R: Reducer<T> + Compiled<kind::Scan, T>,
{
    let (initial, items, variant, is_exclusive) =
        (values[0], &values[1..], t.case.variant, t.rng.bool());
    let (max_items, (limit, counted)) = (t.max_items(items.len()), t.limit(items.len()));
    let len = if variant == 2 { items.len() } else { counted };
    // The initial value, then the result through each item.
    let from = |skip: usize| {
        let item = &|index| values[skip + index];
        Scan { len: len + 1 - skip, item, begins_run: &|_| false, combine, initial: None }
            .inclusive()
    };
    let (plain, seeded) = (from(1), from(0));
    let expected = if is_exclusive {
        &seeded[..len]
    } else if variant == 1 {
        &seeded[1..]
    } else {
        &plain
    };

    let (mut input, mut output, mut total) = (t.input(items), t.output(items.len()), t.output(1));
    if variant == 3 {
        let (view, queue) = (input.view(), &t.queue);
        let input = &Counted::new(&view, &limit);
        let got = if is_exclusive {
            queue.exclusive_scan(input, op, initial)
        } else {
            queue.inclusive_scan(input, op)
        };
        return same(&queue.download(&got.unwrap()).unwrap(), expected);
    }
    let (through, before) = (
        DeviceScan::inclusive_scan(&t.queue, max_items).unwrap(),
        DeviceScan::exclusive_scan(&t.queue, max_items).unwrap(),
    );
    t.with_temp(through.temp_storage_bytes(), &mut |temp| {
        let (items, output) = (&mut input.view_mut(), &mut output.view_mut());
        match (variant, is_exclusive) {
            (0, false) => through.run(temp, &Counted::new(items, &limit), output, op),
            (0, true) => before.run(temp, &Counted::new(items, &limit), output, op, initial),
            (1, false) => {
                through.run_with_initial(temp, &Counted::new(items, &limit), output, op, initial)
            }
            (1, true) => before.run_with_total(
                temp,
                &Counted::new(items, &limit),
                output,
                &mut total.view_mut(),
                op,
                initial,
            ),
            (_, false) => through.run_in_place(temp, items, op),
            (_, true) => before.run_in_place(temp, items, op, initial),
        }
    });
    if variant == 2 {
        input.expect(expected)
    } else {
        output.expect(expected)
    }
    total.expect(if variant == 1 && is_exclusive { &seeded[len..] } else { &[] });
}
