//! Struct items, stateful predicates and operators that do not commute.

use crate::kernels::{Affine, HashStep, Point, Table, Then, Within, Xor};
use crate::support::{Tested, Trial, same};
use crate::{by_key, select};
use bytemuck::Pod;
use warpfold::{Compiled, Counted, DeviceReduce, Plus, Predicate, Reducer, Transform, kind};
use warpfold_reference as reference;

properties! {
    selects_items_of_any_size, 12 cases:
        checks!(any_size: u8, [u8; 3], [u16; 3], [u8; 7], [u32; 2], [u32; 5], [u8; 33], [u64; 16], [u8; 255], [u32; 64], [u64; 64]);
    every_select_takes_a_struct, 16 cases: Vec::from([("points", points as fn(&mut Trial<B>))]);
    keeps_the_order_of_an_operator, 40 cases: Vec::from([("in_order", in_order as fn(&mut Trial<B>))]);
    keeps_it_within_each_run_of_keys, 24 cases:
        Vec::from([("narrow", maps_by_key::<B, 1> as fn(&mut Trial<B>)), ("wide", maps_by_key::<B, 16>)]);
    reduces_items_of_any_size, 16 cases: checks!(commutative: [u8; 3], [u32; 20]);
}

fn any_size<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>)
where
    Table: Compiled<kind::SelectIf, T>,
{
    let (items, table) = (t.bits::<T>(t.len_of::<T>()), t.bits::<Table>(1)[0]);
    select::select_if(t, &items, table, &|item| table.test(item));
}

fn points<B: Tested>(t: &mut Trial<B>) {
    let point = |x: i8| Point { x: f32::from(x) / 8.0, y: f32::from(x % 7), z: 1.0 };
    let points: Vec<_> = t.numbers::<i8>(t.len_of::<Point>()).into_iter().map(point).collect();
    let within = Within(t.rng.f32() * 9.0);
    let keep = |point| within.test(point);

    select::select_if(t, &points, within, &keep);
    select::indices(t, &points, within, &keep);
    select::partition_if(t, &points, within, &keep);
    select::flagged_if::<B, [u32; 5], _, _>(t, &points, within, &keep);
    by_key::unique(t, &points);
    by_key::unique_by_key::<B, _, [u8; 3]>(t, &points);
    let (values, input) = (t.bits::<i32>(points.len()), t.input(&points));
    by_key::reduce_by_key(t, &points, &values, Plus, &i32::wrapping_add);
    assert_eq!(
        t.queue.count_if(&input.view(), within).unwrap(),
        reference::count_if(&points, keep)
    );
}

fn in_order<B: Tested>(t: &mut Trial<B>) {
    let then = Then(u32::MAX >> t.rng.u32(..9));
    let combine = |left, right| then.combine(left, right);
    let odd = |map| then.admit(map);
    let maps: Vec<_> = t.bits::<Affine>(t.len_of::<Affine>()).into_iter().map(odd).collect();
    let (initial, (limit, len)) = (odd(t.bits(1)[0]), t.limit(maps.len()));

    let (plan, input, mut output) =
        (DeviceReduce::reduce(&t.queue, maps.len()).unwrap(), t.input(&maps), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &Counted::new(&input.view(), &limit), &mut output.view_mut(), then, initial)
    });
    output.expect(&[reference::reduce(&maps[..len], |map| map, combine, initial)]);

    let (bytes, step) = (t.bits::<u8>(t.len_of::<u8>()), HashStep(31));
    let input = t.input(&bytes);
    let hash = t.queue.transform_reduce(&input.view(), step, then, initial).unwrap();
    assert_eq!(hash, reference::reduce(&bytes, |byte| step.apply(byte), combine, initial));
}

pub fn random_maps<B: Tested, const N: usize>(
    t: &mut Trial<B>,
    len: usize,
    then: Then,
) -> Vec<[Affine; N]> {
    t.bits::<[Affine; N]>(len).into_iter().map(|maps| maps.map(|map| then.admit(map))).collect()
}

pub fn maps_by_key<B: Tested, const N: usize>(t: &mut Trial<B>)
where
    Then: Compiled<kind::ReduceByKey, u16, [Affine; N]>,
{
    let (then, keys) = (Then(u32::MAX), t.numbers::<u16>(t.len_of::<[Affine; N]>()));
    let maps = random_maps(t, keys.len(), then);
    by_key::reduce_by_key(t, &keys, &maps, then, &|left, right| then.combine(left, right));
}

pub fn commutative<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>)
where
    Xor: Compiled<kind::Reduce, T>,
{
    let (items, initial) = (t.bits::<T>(t.len_of::<T>()), t.bits::<T>(1)[0]);
    let input = t.input(&items);
    let expected =
        reference::reduce(&items, |item| item, |left, right| Xor.combine(left, right), initial);
    let (plan, mut output) = (DeviceReduce::reduce(&t.queue, items.len()).unwrap(), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &input.view(), &mut output.view_mut(), Xor, initial)
    });
    output.expect(&[expected]);
    same(&[t.queue.reduce(&input.view(), Xor, initial).unwrap()], &[expected]);
}
