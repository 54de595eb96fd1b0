//! Each kind of input, and the outputs of an evaluation, against plain loops.

use crate::consumers::{len, read};
use warpfold::expr::{
    bitmap, col, field, index, per_segment, scalar, segment_number, segment_position, strided,
};
use warpfold::{Counted, DeviceTransform, Index, Segments};
use warpfold_tests::{Item, Tested, Trial, checks, properties, same};

properties! {
    reads_what_is_not_a_column, 12 cases: checks!(scattered: u8, f64);
    knows_each_rows_segment, 24 cases: checks!(in_segments: i32, u64);
    writes_outputs_of_any_alignment, 16 cases: checks!(outputs: u8, u16, u32, u64);
}

fn scattered<B: Tested, T: Item>(t: &mut Trial<B>) {
    let (len, stride, offset) = (len(t), t.rng.usize(1..5), t.rng.usize(..20));
    let (structs, bytes, (limit, counted)) =
        (t.bits::<[T; 3]>(len), t.bits::<u8>((offset + len).div_ceil(8)), t.limit(len));
    let (items, queue) = (structs.as_flattened(), &t.queue.clone());
    let (of_structs, of_items, of_bytes, one) =
        (t.input(&structs), t.input(items), t.input(&bytes), t.input(&[T::ENDS[0]]));

    let last = queue.evaluate(&field(&Counted::new(&of_structs.view(), &limit), |item| &item[2]));
    same(&read(queue, last), &Vec::from_iter(structs[..counted].iter().map(|item| item[2])));
    same(
        &read(queue, queue.evaluate(&strided(&of_items.view(), stride))),
        &Vec::from_iter(items.iter().copied().step_by(stride)),
    );
    let picked = queue
        .evaluate(&bitmap(&of_bytes.view(), offset, len).if_else(scalar(&one.view()), T::ENDS[1]));
    let bits = (offset..offset + len).map(|bit| bytes[bit / 8] >> (bit % 8) & 1);
    same(&read(queue, picked), &Vec::from_iter(bits.map(|bit| T::ENDS[usize::from(bit == 0)])));
}

fn in_segments<B: Tested, I: Index + Item>(t: &mut Trial<B>) {
    let (len, longest, is_rows) =
        (len(t), [1, 3, 100, 9000][t.rng.usize(..4)], t.case.variant == 0);
    let (width, stride) = (longest, longest + t.rng.usize(..2));
    let next = |&at: &usize| {
        (at + longest < len)
            .then(|| at + t.rng.usize(..=longest) / t.rng.usize(1..9).pow(2).min(longest))
    };
    let offsets = Vec::from_iter(std::iter::successors(Some(len / 9), next));
    let ranges = match is_rows {
        true => (0..len).step_by(stride).map(|start| start..len.min(start + width)).collect(),
        false => warpfold_reference::between(&offsets),
    };
    let ((limit, counted), values, queue) =
        (t.limit(ranges.len()), t.bits::<u16>(ranges.len()), &t.queue.clone());
    let mut expected = (vec![u64::MAX; len], vec![u64::MAX; len], vec![0; len]);
    for (number, range) in ranges[..counted].iter().enumerate() {
        for (position, row) in (0..).zip(range.clone()) {
            (expected.0[row], expected.1[row], expected.2[row]) =
                (number as u64, position, values[number]);
        }
    }

    let (offsets, values) =
        (queue.upload(&I::indices(&offsets)).unwrap(), queue.upload(&values).unwrap());
    macro_rules! evaluated {
        ($segments:expr) => {{
            let segments = $segments.counted(&limit);
            queue.evaluate((
                &index(len),
                &segment_number(segments),
                &segment_position(segments),
                &per_segment(&values, segments),
            ))
        }};
    }
    let got = if is_rows {
        evaluated!(Segments::strided_rows(width, stride))
    } else {
        evaluated!(Segments::offsets(&offsets))
    };
    let (_, numbers, positions, own) = got.unwrap();
    same(&read(queue, Ok(numbers)), &expected.0);
    same(&read(queue, Ok(positions)), &expected.1);
    same(&read(queue, Ok(own)), &expected.2);
}

fn outputs<B: Tested, T: Item + warpfold::expr::Integer + std::ops::Not<Output = T>>(
    t: &mut Trial<B>,
) {
    let (items, (limit, counted)) = (t.bits::<T>(len(t)), t.limit(len(t)));
    let (mut input, mut inverted, mut flags) =
        (t.input(&items), t.output(items.len()), t.output(items.len()));
    let (view, expected) = (input.view(), Vec::from_iter(items.iter().map(|&item| !item)));
    let counted_input = Counted::new(&view, &limit);
    let both = (&!col(&counted_input), &col(&counted_input).lt(!col(&counted_input)));
    let plan = DeviceTransform::evaluate(&t.queue, items.len(), both).unwrap();
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(temp, both, (&mut inverted.view_mut(), &mut flags.view_mut()))
    });
    inverted.expect(&expected[..counted]);
    flags.expect(&Vec::from_iter(items[..counted].iter().map(|&item| u8::from(item < !item))));

    // It is `!x` again, by steps that bytes take four at a time.
    let step = t.bits::<T>(1)[0];
    t.queue
        .evaluate_in_place(&mut input.view_mut(), |x| {
            (!&x & step) + (!&x | step) - ((&x + step - &x) ^ &x ^ &x)
        })
        .unwrap();
    input.expect(&expected);
    t.queue.fill(&mut input.view_mut(), T::ENDS[1]).unwrap();
    input.expect(&vec![T::ENDS[1]; items.len()]);
    same(
        &read(&t.queue, t.queue.iota::<T>(items.len())),
        &T::indices(&Vec::from_iter(0..items.len())),
    );
}
