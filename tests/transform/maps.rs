//! Users' maps and the differences, against plain loops.

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};
use std::num::Wrapping;
use warpfold::{Compiled, Counted, DeviceTransform, Predicate, Transform, kind};
use warpfold_tests::maps::{Between, Mix, Scale};
use warpfold_tests::{Item, Tested, Trial, checks, properties, same, same_value};

properties! {
    subtracts_neighbours, 16 cases: checks!(differences: u8, i16, u32, i64, f16, bf16, f32, f64);
    maps_one_input, 24 cases: checks!(one_input: u32);
    maps_two_inputs, 16 cases: checks!(two_inputs: (u8, u8, Mix<1>), (u8, f64, Mix<3>), ([u8; 3], [u32; 5], Mix<40>));
    maps_more_inputs, 16 cases: checks!(more_inputs: u8);
}

trait Subtracts: Item {
    fn minus(self, other: Self) -> Self;
}

macro_rules! subtracts {
    ($($ty:ty),* => $minus:expr) => {$(
        impl Subtracts for $ty {
            fn minus(self, other: Self) -> Self {
                ($minus as fn(Self, Self) -> Self)(self, other)
            }
        }
    )*};
}
subtracts!(u8, i16, u32, i64 => |a, b| (Wrapping(a) - Wrapping(b)).0);
subtracts!(f16, bf16, f32, f64 => |a, b| a - b);

fn differences<B: Tested, T: Subtracts>(t: &mut Trial<B>) {
    let items = t.numbers::<T>(t.len_of::<T>());
    let ((limit, len), max_items) = (t.limit(items.len()), t.max_items(items.len()));
    let plan = DeviceTransform::adjacent_difference(&t.queue, max_items).unwrap();
    let (input, mut output) = (t.input(&items), t.output(items.len()));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, &Counted::new(&input.view(), &limit), &mut output.view_mut())
    });
    for (i, got) in output.first(len).into_iter().enumerate() {
        same_value(Some(got), Some(if i == 0 { items[0] } else { items[i].minus(items[i - 1]) }));
    }
}

fn one_input<B: Tested, T>(t: &mut Trial<B>) {
    let (items, scale) = (
        Vec::from_iter(t.bits::<u32>(t.len_of::<T>()).iter().map(|item| item >> 1)),
        Scale(t.rng.u32(..)),
    );
    let (mut input, expected) =
        (t.input(&items), Vec::from_iter(items.iter().map(|&item| scale.apply(item))));
    same(&t.queue.download(&t.queue.map(&input.view(), scale).unwrap()).unwrap(), &expected);
    let plan = DeviceTransform::map(&t.queue, items.len()).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run_in_place(temp, &mut input.view_mut(), scale)
    });
    input.expect(&expected);
}

/// Two item types and a transform of both.
trait Pair {
    type A: Pod;
    type B: Pod;
    type X: Transform<(Self::A, Self::B)> + Compiled<kind::Map, (Self::A, Self::B)>;
}

impl<A: Pod, B: Pod, X: Transform<(A, B)> + Compiled<kind::Map, (A, B)>> Pair for (A, B, X) {
    type A = A;
    type B = B;
    type X = X;
}

fn two_inputs<B: Tested, P: Pair>(t: &mut Trial<B>) {
    let len = t.len_of::<(P::B, <P::X as Transform<(P::A, P::B)>>::Output)>();
    let (a, b, (limit, counted)) = (t.bits::<P::A>(len), t.bits::<P::B>(len), t.limit(len));
    let (plan, transform) =
        (DeviceTransform::map::<(P::A, P::B), P::X>(&t.queue, len).unwrap(), P::X::zeroed());
    let (first, second, mut output) = (t.input(&a), t.input(&b), t.output(len));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(
            temp,
            (&first.view(), &Counted::new(&second.view(), &limit)),
            &mut output.view_mut(),
            transform,
        )
    });
    output.expect(&Vec::from_iter((0..counted).map(|i| transform.apply((a[i], b[i])))));
}

fn more_inputs<B: Tested, T: Pod>(t: &mut Trial<B>) {
    let len = t.len_of::<[T; 16]>();
    let (a, b, c, d) =
        (t.bits::<u8>(len), t.bits::<u16>(len), t.bits::<u64>(len), t.bits::<[f32; 3]>(len));
    let (inputs, (limit, counted), mix) =
        ((t.input(&a), t.input(&b), t.input(&c), t.input(&d)), t.limit(len), Mix::<1>::zeroed());
    let last = inputs.3.view();
    let got = t
        .queue
        .map(
            (&inputs.0.view(), &inputs.1.view(), &inputs.2.view(), &Counted::new(&last, &limit)),
            mix,
        )
        .unwrap();
    same(
        &t.queue.download(&got).unwrap(),
        &Vec::from_iter((0..counted).map(|i| mix.apply((a[i], b[i], c[i], d[i])))),
    );

    let (items, highs) = (t.numbers::<f32>(len), t.numbers::<i64>(len));
    let (middle, high) = (t.input(&items), t.input(&highs));
    let flags = t.queue.flag((&inputs.0.view(), &middle.view(), &high.view()), Between).unwrap();
    same(
        &t.queue.download(&flags).unwrap(),
        &Vec::from_iter((0..len).map(|i| u8::from(Between.test((a[i], items[i], highs[i]))))),
    );
}
