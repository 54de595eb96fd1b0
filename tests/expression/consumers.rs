//! Each primitive over an expression, against the reference over its values.

use half::{bf16, f16};
use warpfold::expr::{col, index};
use warpfold::{
    Buffer, Counted, CountedMut, DeviceRadixSort, DeviceReduce, Expr, Input, Is, Plus, Queue,
    Result, SumOf,
};
use warpfold_reference::{self as reference, EvenBins, Exact, Value, each_segment, gather};
use warpfold_tests::{
    Cut, Item, Tested, Trial, are_sums, checks, properties, same, same_value, with_segments,
};

properties! {
    reduces, 12 cases: checks!(reductions: i8, f16, f32, u64);
    reduces_with_an_operator, 8 cases: checks!(own_sums: u16, f64);
    selects, 12 cases: checks!(selections: u8, i16, f32, u64);
    scans, 12 cases: checks!(running: i8, u32, i64);
    counts, 12 cases: checks!(histograms: u8, bf16, i32);
    reduces_segments, 16 cases: checks!(of_segments: i8, f32);
    scans_and_sorts_segments, 8 cases: checks!(within_segments: i32);
    sorts, 12 cases: checks!(orders: u8, f32);
    moves, 12 cases: checks!(scatters: u8, i64);
}

/// The rows of an expression that count: the number of each that is kept, and its value.
struct Rows<T> {
    all: Vec<T>,
    numbers: Vec<usize>,
    kept: Vec<T>,
}

/// Gives `test` an expression of `len` rows. It is one column, or picks between two by a third; and it `may_filter` by a fourth.
/// Each has an alignment of its own, and one has a count if `len` may be cut short.
fn with_expression<B: Tested, T: Item>(
    t: &mut Trial<B>,
    (len, may_count): (usize, bool),
    may_filter: bool,
    test: impl FnOnce(&mut Trial<B>, Expr<'_, B, T>, Rows<T>),
) {
    let (a, b, picks, draws) = (
        t.with_one_nan::<T>(len),
        t.with_one_nan::<T>(len),
        t.numbers::<f64>(len),
        t.bits::<u8>(len),
    );
    let (limit, counted) =
        if may_count { t.limit(len) } else { (t.queue.upload(&[u64::MAX]).unwrap(), len) };
    let (guarded, share) = (
        (t.input(&a), t.input(&b), t.input(&picks), t.input(&draws)),
        [0, 1, 128, 255][t.rng.usize(..4)],
    );
    let views = (guarded.0.view(), guarded.1.view(), guarded.2.view(), guarded.3.view());
    let (first, is_single, is_filtered) =
        (Counted::new(&views.0, &limit), t.case.variant < 2, may_filter && t.case.variant % 2 == 1);

    let expression = if is_single {
        col(&first)
    } else {
        col(&views.2).lt(1.0).if_else(col(&first), col(&views.1))
    };
    let all =
        Vec::from_iter((0..counted).map(|i| if is_single || picks[i] < 1.0 { a[i] } else { b[i] }));
    let numbers = Vec::from_iter((0..counted).filter(|&i| !is_filtered || draws[i] < share));
    let rows = Rows { kept: gather(&all, &numbers), all, numbers };
    test(
        t,
        if is_filtered { expression.filter(col(&views.3).lt(share)) } else { expression },
        rows,
    );
}

pub fn len<B: Tested>(t: &Trial<B>) -> usize {
    t.case.len.min(if B::ON_GPU { 1 << 20 } else { 25_000 })
}

#[track_caller]
pub fn read<B: Tested, T: bytemuck::Pod>(queue: &Queue<B>, result: Result<Buffer<B, T>>) -> Vec<T> {
    queue.download(&result.unwrap()).unwrap()
}

fn reductions<B: Tested, T: Item<Wide: Value>>(t: &mut Trial<B>) {
    with_expression::<B, T>(t, (len(t), true), true, |t, x, Rows { numbers, kept, .. }| {
        let ((predicate, passes), (extreme, combine), queue) =
            (t.predicate(&kept), t.extreme::<T>(), &t.queue);
        are_sums(&[queue.sum::<T, T::Wide>(&x).unwrap()], &[reference::sum(&kept, T::zeroed())]);
        same_value(queue.min(&x).unwrap(), reference::min(&kept));
        let ends = queue.min_max(&x).unwrap().unzip();
        same_value(ends.0, reference::min(&kept));
        same_value(ends.1, reference::max(&kept));
        let finite = reference::select_if(&kept, T::is_finite);
        same_value(queue.finite_min_max(&x).unwrap().unzip().1, reference::max(&finite));
        let ((row, value), (place, greatest)) =
            (queue.arg_max(&x).unwrap().unzip(), reference::arg_max(&kept).unzip());
        assert_eq!(row, place.map(|place| numbers[place]));
        same_value(value, greatest);
        assert_eq!(queue.count_if(&x, predicate).unwrap(), reference::count_if(&kept, passes));
        let initial = T::special(&mut t.rng);
        same_value(
            queue.reduce(&x, extreme, initial).ok(),
            Some(kept.into_iter().fold(initial, combine)),
        );
    });
}

/// A plan, on exactly its temp storage.
fn own_sums<B: Tested, T: Item + SumOf<T>>(t: &mut Trial<B>) {
    with_expression::<B, T>(t, (len(t), true), true, |t, x, Rows { kept, .. }| {
        let plan = DeviceReduce::reduce(&t.queue, x.capacity()).unwrap().for_input(&x).unwrap();
        let (mut output, initial) = (t.output(1), T::near(Exact::Int(5)));
        t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
            plan.run(temp, &x, &mut output.view_mut(), Plus, initial)
        });
        are_sums(&output.read(), &[reference::sum(&[kept, vec![initial]].concat(), T::zeroed())]);
    });
}

fn selections<B: Tested, T: Item>(t: &mut Trial<B>) {
    with_expression::<B, T>(t, (len(t), true), true, |t, x, Rows { all, numbers, kept }| {
        let ((predicate, passes), queue) = (t.predicate(&kept), &t.queue.clone());
        same(&read(queue, queue.evaluate(&x)), &kept);
        same(&read(queue, queue.select_if(&x, predicate)), &reference::select_if(&kept, &passes));
        let indices = numbers.iter().filter(|&&row| passes(all[row])).map(|&row| row as u64);
        assert!(indices.eq(read(queue, queue.select_indices(&x, predicate))));

        let (third, flags) = (
            (index(x.capacity()) % 3).eq(0),
            Vec::from_iter((0..x.capacity()).map(|row| u8::from(row % 3 == 0))),
        );
        let (in_memory, expected) =
            (t.input(&flags), reference::flagged_if(&kept, &numbers, |row| row % 3 == 0));
        same(&read(queue, queue.select_flagged(&x, &third)), &expected);
        same(&read(queue, queue.select_flagged(&x, &in_memory.view())), &expected);
        let records = t.bits::<[u8; 5]>(x.capacity());
        let picked = queue.select_flagged(&t.input(&records).view(), &x.gt(T::zeroed()));
        same(
            &read(queue, picked),
            &reference::flagged_if(&gather(&records, &numbers), &kept, |item| item > T::zeroed()),
        );
        if t.case.variant % 2 == 0 {
            let (parts, count) = queue.partition_flagged(&x, &third).unwrap();
            let expected = reference::partition(&all, &flags[..all.len()], |flag| flag != 0);
            same(&queue.download(&parts).unwrap(), &expected.0);
            assert_eq!(count, expected.1);
        }
    });
}

fn running<B: Tested, T: Item<Wide: Value>>(t: &mut Trial<B>) {
    with_expression::<B, T>(t, (len(t), true), true, |t, x, Rows { kept, .. }| {
        let ((extreme, combine), queue, zero) =
            (t.extreme::<T>(), &t.queue, reference::sum(&[], T::zeroed()));
        let mut sums = vec![zero];
        kept.iter().for_each(|&item| sums.push(sums[sums.len() - 1] + reference::Sum::of(item)));
        are_sums(&read(queue, queue.offsets_from_counts::<T, T::Wide>(&x)), &sums);
        let mut extremes = kept;
        (1..extremes.len()).for_each(|i| extremes[i] = combine(extremes[i - 1], extremes[i]));
        same(&read(queue, queue.inclusive_scan(&x, extreme)), &extremes);
    });
}

fn histograms<B: Tested, T: Item>(t: &mut Trial<B>) {
    with_expression::<B, T>(t, (len(t), true), true, |t, x, Rows { kept, .. }| {
        let (edges, bins) =
            ([0, 3, 100].map(|edge| T::near(Exact::Int(edge))), [1, 7, 100][t.rng.usize(..3)]);
        let even = EvenBins { lo: edges[0].exact(), hi: edges[2].exact(), closed: false, bins };
        assert_eq!(
            t.queue.histogram_even(&x, bins, edges[0]..edges[2]).unwrap(),
            reference::histogram_even(&kept, even)
        );
        assert_eq!(
            t.queue.histogram_range(&x, &edges).unwrap(),
            reference::histogram_range(&kept, &edges.map(T::exact))
        );
    });
}

fn of_segments<B: Tested, T: Item<Wide: Value>>(t: &mut Trial<B>) {
    let cut = Cut::<B, u32>::new(t, len(t), len(t));
    with_expression::<B, T>(t, (cut.capacity, false), true, |t, x, Rows { numbers, kept, .. }| {
        let place = |row: usize| numbers.partition_point(|&number| number < row);
        let (queue, among_kept) = (
            &t.queue,
            Vec::from_iter(cut.ranges.iter().map(|range| place(range.start)..place(range.end))),
        );
        let sums = with_segments!(cut, segments => queue.segmented_sum::<T, T::Wide>(&x, segments));
        are_sums(
            &read(queue, sums),
            &each_segment(&kept, &among_kept, |items| reference::sum(items, T::zeroed())),
        );
        let least = read(queue, with_segments!(cut, segments => queue.segmented_min(&x, segments)));
        for (got, items) in least.into_iter().zip(&among_kept) {
            same_value(Some(got), reference::min(&kept[items.clone()]).or(Some(T::ENDS[1])));
        }
        let (places, _) =
            with_segments!(cut, segments => queue.segmented_arg_max::<T, u64>(&x, segments))
                .unwrap();
        let expected = among_kept.iter().zip(&cut.ranges).map(|(items, rows)| {
            reference::arg_max(&kept[items.clone()])
                .map_or(u64::MAX, |(place, _)| (numbers[items.start + place] - rows.start) as u64)
        });
        assert!(expected.eq(queue.download(&places).unwrap()));
    });
}

/// These must give what they give for the same values in memory, which their own tests check.
fn within_segments<B: Tested, T: Item + SumOf<T>>(t: &mut Trial<B>) {
    let cut = Cut::<B, u32>::apart(t, len(t), len(t));
    with_expression::<B, T>(t, (cut.capacity, false), false, |t, x, Rows { all, .. }| {
        let (order, queue) = (t.order().0, &t.queue);
        let plain = queue.upload(&all).unwrap();
        macro_rules! agree {
            ($input:ident => $call:expr) => {{
                let [ours, expected] = [
                    {
                        let $input = &x;
                        $call
                    },
                    {
                        let $input = &plain;
                        $call
                    },
                ];
                same(&read(queue, ours), &read(queue, expected));
            }};
        }
        agree!(input => with_segments!(cut, segments => queue.segmented_exclusive_sum::<T, T>(input, segments)));
        agree!(input => with_segments!(cut, segments => queue.segmented_sort_keys(input, segments, order)));
        agree!(input => with_segments!(cut, segments => queue.segmented_top_k::<T, u32>(input, segments, 2, order).map(|top| top.1)));
        agree!(input => queue.adjacent_difference(input));
        agree!(input => queue.select_unique(input));
        agree!(input => queue.sum_by_key::<T, T, T>(input, input).map(|sums| sums.1));
        agree!(input => queue.inclusive_sum_by_key::<T, T, T>(&plain, input));
        agree!(input => queue.run_length_encode::<T, u32>(input).map(|runs| runs.1));
        agree!(input => queue.partition_three_way(input, Is::less_than(T::zeroed()), Is::finite()).map(|[_, second, _]| second));
    });
}

fn orders<B: Tested, T: Item>(t: &mut Trial<B>) {
    with_expression::<B, T>(
        t,
        (len(t).min(9000), true),
        true,
        |t, x, Rows { all, numbers, kept }| {
            let ((order, plain), queue, k) =
                (t.order(), &t.queue.clone(), [1, 40, 3000][t.rng.usize(..3)]);
            let sorted = gather(&numbers, &reference::argsort(&kept, |a, b| plain.less(a, b)));
            same(&read(queue, queue.sort_keys(&x, order)), &gather(&all, &sorted));
            let values = t.bits::<[u16; 3]>(x.capacity());
            same(
                &read(
                    queue,
                    queue.sort_pairs(&x, &t.input(&values).view(), order).map(|pairs| pairs.1),
                ),
                &gather(&values, &sorted),
            );
            same(
                &read(queue, queue.top_k::<T, u64>(&x, k, order).map(|top| top.1)),
                &u64::indices(&sorted[..k.min(sorted.len())]),
            );
            if let Some(&last) = sorted.last() {
                assert!(
                    queue
                        .nth(&x, &[sorted.len() - 1], order)
                        .unwrap()
                        .iter()
                        .all(|&got| got == all[last] || all[last].is_nan())
                );
            }

            let plan = DeviceRadixSort::argsort::<T, i32>(queue, x.capacity())
                .unwrap()
                .for_input(&x)
                .unwrap();
            let (mut indices, mut count) = (t.output(x.capacity()), t.output(1));
            let is_filtered = t.case.variant % 2 == 1;
            t.with_temp(plan.temp_storage_bytes(), &mut |temp| match is_filtered {
                true => plan.run(
                    temp,
                    &x,
                    &mut CountedMut::new(&mut indices.view_mut(), &mut count.view_mut()),
                    order,
                ),
                false => plan.run(temp, &x, &mut indices.view_mut(), order),
            });
            indices.expect(&i32::indices(&sorted));
            count.expect(&[sorted.len() as u64][..is_filtered.into()]);
        },
    );
}

fn scatters<B: Tested, T: Item + SumOf<T>>(t: &mut Trial<B>) {
    with_expression::<B, T>(t, (len(t), true), true, |t, x, Rows { all, numbers, kept }| {
        let (len, queue) = (x.capacity(), &t.queue.clone());
        let (reversed, mut output, mut totals) =
            (len as u64 - index(len) - 1, queue.alloc(len).unwrap(), queue.alloc(8).unwrap());
        queue.scatter(&x, &reversed, &mut output).unwrap();
        let mut expected = vec![T::zeroed(); len];
        numbers.iter().for_each(|&row| expected[row] = all[row]);
        same(&read(queue, queue.gather(&output, &reversed)), &expected);

        queue.scatter_reduce(&x, &(index(len) % 7).cast::<i32>(), &mut totals, Plus).unwrap();
        let arrived =
            reference::arrivals(8, &Vec::from_iter(numbers.iter().map(|row| row % 7)), &kept);
        are_sums(
            &queue.download(&totals).unwrap(),
            &Vec::from_iter(arrived.iter().map(|items| reference::sum(items, T::zeroed()))),
        );
    });
}
