//! Struct items, stateful predicates and operators that do not commute.

use bytemuck::Pod;
use warpfold::{Compiled, Counted, DeviceReduce, Predicate, Reducer, Transform, kind};
use warpfold_reference as reference;
use warpfold_tests::kernels::{Affine, HashStep, Point, Then, Within, Xor};
use warpfold_tests::{Tested, Trial, checks, properties, same};

properties! {
    counts_structs, 16 cases: Vec::from([("points", points as fn(&mut Trial<B>))]);
    keeps_the_order_of_an_operator, 40 cases: Vec::from([("in_order", in_order as fn(&mut Trial<B>))]);
    reduces_items_of_any_size, 16 cases: checks!(commutative: [u8; 3], [u32; 20], [u64; 64]);
    keeps_the_order_of_the_largest_items, 8 cases: Vec::from([("largest", largest as fn(&mut Trial<B>))]);
}

fn points<B: Tested>(t: &mut Trial<B>) {
    let (points, within) = (t.points(t.len_of::<Point>()), Within(t.rng.f32() * 9.0));
    let (input, keep) = (t.input(&points), |point| within.test(point));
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

fn largest<B: Tested>(t: &mut Trial<B>) {
    let then = Then(u32::MAX);
    let maps = t.maps::<64>(t.len_of::<[Affine; 64]>() + 1, then);
    let (input, expected) =
        (t.input(&maps[1..]), maps.iter().copied().reduce(|a, b| then.combine(a, b)));
    assert_eq!(t.queue.reduce(&input.view(), then, maps[0]).ok(), expected);
}

fn commutative<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>)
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
