//! Runs to lengths and back, and the offsets of groups, against the reference.

use bytemuck::Pod;
use half::f16;
use warpfold::{Compiled, Counted, DeviceRunLength, Index, Key, kind};
use warpfold_reference::{self as reference, Exact};
use warpfold_tests::{Item, Tested, Trial, checks, properties, same};

properties! {
    finds_runs, 24 cases: [checks!(number_runs: i8, f16, f32, u64; by (u32, i64)), checks!(point_runs: i32)].concat();
    repeats_values, 16 cases: checks!(decode: u8, [u8; 3], u16, f32, u64, [u64; 5]; by (i32, u64));
    finds_groups, 16 cases: checks!(groups: i8, u8, u16, i32, i64, u64);
}

fn number_runs<B: Tested, K: Item, I: Index + Item>(t: &mut Trial<B>) {
    let keys = t.numbers::<K>(t.len_of::<K>());
    runs::<B, K, I>(t, &keys);
}

fn point_runs<B: Tested, I: Index + Item>(t: &mut Trial<B>) {
    let points = t.points(t.len_of::<[f32; 3]>());
    runs::<B, _, I>(t, &points);
}

fn runs<B: Tested, K: Key + Sync + Compiled<kind::RunLength, K>, I: Index + Item>(
    t: &mut Trial<B>,
    keys: &[K],
) {
    let ((limit, len), guarded, max_items) =
        (t.limit(keys.len()), t.input(keys), t.max_items(keys.len()));
    let (view, queue, mut runs) = (guarded.view(), t.queue.clone(), reference::runs(&keys[..len]));
    let (input, is_encode) = (&Counted::new(&view, &limit), t.case.variant.is_multiple_of(2));
    runs.retain(|run| is_encode || run.len() > 1);
    let (firsts, lengths): (Vec<_>, Vec<_>) = runs.iter().map(|run| (run.start, run.len())).unzip();
    let (heads, firsts, lengths) = (
        Vec::from_iter(firsts.iter().map(|&first| keys[first])),
        I::indices(&firsts),
        I::indices(&lengths),
    );

    let rooms = [0; 2].map(|_| t.room_for(runs.len()));
    let (mut got_heads, mut got_firsts, mut got_lengths, mut count) =
        (t.output(rooms[0]), t.output(rooms[0]), t.output(rooms[1]), t.output(1));
    match t.case.variant {
        0 => {
            let plan = DeviceRunLength::encode(&queue, max_items).unwrap();
            t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
                plan.run(
                    temp,
                    input,
                    &mut got_heads.view_mut(),
                    &mut got_lengths.view_mut(),
                    &mut count.view_mut(),
                )
            });
            got_heads.expect(&heads);
        }
        1 => {
            let plan = DeviceRunLength::non_trivial_runs(&queue, max_items).unwrap();
            t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
                plan.run(
                    temp,
                    input,
                    &mut got_firsts.view_mut(),
                    &mut got_lengths.view_mut(),
                    &mut count.view_mut(),
                )
            });
            got_firsts.expect(&firsts);
        }
        2 => {
            let got = queue.run_length_encode::<K, I>(input).unwrap();
            same(&queue.download(&got.0).unwrap(), &heads);
            return same(&queue.download(&got.1).unwrap(), &lengths);
        }
        _ => {
            let got = queue.non_trivial_runs::<K, I>(input).unwrap();
            same(&queue.download(&got.0).unwrap(), &firsts);
            return same(&queue.download(&got.1).unwrap(), &lengths);
        }
    }
    got_lengths.expect(&lengths);
    count.expect(&[runs.len() as u64]);
}

fn decode<B: Tested, T: Pod + Send + Sync, I: Index + Item>(t: &mut Trial<B>) {
    let most = t.len_of::<T>();
    // The runs of random keys, with empty ones among them.
    let (runs, empty) =
        (reference::runs(&t.numbers::<i8>(t.len_of::<T>())), t.rng.choice([0, 0, 1, 40]).unwrap());
    let lengths = Vec::from_iter(
        runs.iter()
            .flat_map(|run| [run.len()].into_iter().chain(vec![0; t.rng.usize(..=empty)]))
            .take(most),
    );
    let (values, (limit, len)) = (t.bits::<T>(lengths.len()), t.limit(lengths.len()));
    let expected = reference::repeat(&values[..len], &lengths[..len]);
    let (values, lengths) = (t.input(&values), t.input(&I::indices(&lengths)));
    let (values, lengths) = (&values.view(), &lengths.view());
    if t.case.variant == 3 {
        return same(
            &t.queue
                .download(
                    &t.queue.run_length_decode(&Counted::new(values, &limit), lengths).unwrap(),
                )
                .unwrap(),
            &expected,
        );
    }
    let (plan, room) =
        (DeviceRunLength::decode(&t.queue, values.len()).unwrap(), t.room_for(expected.len()));
    let (mut output, mut count) = (t.output(room), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        plan.run(
            temp,
            values,
            &Counted::new(lengths, &limit),
            &mut output.view_mut(),
            &mut count.view_mut(),
        )
    });
    output.expect(&expected);
    count.expect(&[expected.len() as u64]);
}

fn groups<B: Tested, K: Item + Ord>(t: &mut Trial<B>) {
    let mut keys = t.numbers::<K>(t.len_of::<K>());
    keys.sort();
    let ((limit, len), input, groups) = (
        t.limit(keys.len()),
        t.input(&keys),
        [0, 5, 300, t.case.len / 8][usize::from(t.case.variant)],
    );
    let offsets =
        t.queue.group_offsets::<K, i64>(&Counted::new(&input.view(), &limit), groups).unwrap();
    let expected = (0..=groups as i128).map(|group| {
        keys[..len].partition_point(|key| matches!(key.exact(), Exact::Int(key) if key < group))
            as i64
    });
    same(&t.queue.download(&offsets).unwrap(), &Vec::from_iter(expected));
}
