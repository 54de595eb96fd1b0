//! Expressions, beside CUB on the same fused iterator.

use super::{Cell, LARGE, Line, check};
use crate::cub::Args;
use crate::data::{Item, generate, random, uniform};
use crate::rig::{Rig, Timing, Traffic};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpfold::backend::Cust;
use warpfold::expr::{col, constant, lookup, per_segment};
use warpfold::{
    Buffer, DeviceHistogram, DeviceReduce, DeviceScan, DeviceSelect, DeviceTransform, Input, Is,
    Segments, SumOf, View,
};
use warpfold_reference::{self as reference, Sum, Value};

pub fn cells() -> Vec<Cell> {
    fn line<T: Item>(name: &'static str, items: usize) -> Line {
        Line::new::<T>("expression", items).extra(name)
    }
    fn one_column<T: Item + SumOf<T>>() -> [Cell; 4] {
        ["sum_plus", "select_plus", "histogram_plus", "scan_plus"]
            .map(|name| line::<T>(name, LARGE).cell(plus::<T>))
    }
    let mut cells =
        Vec::from_iter([1 << 16, 1 << 22, 1 << 27].map(|items| line::<f32>("q6", items).cell(q6)));
    cells.extend([1 << 16, 1 << 22, LARGE].map(|items| line::<f32>("axpy", items).cell(axpy)));
    cells.extend(
        [one_column::<i8>(), one_column::<i32>(), one_column::<f64>()].into_iter().flatten(),
    );
    cells.extend([
        line::<i8>("count_rises", LARGE).cell(count_rises::<i8>),
        line::<f32>("count_rises", LARGE).cell(count_rises::<f32>),
        line::<f64>("count_rises", 1 << 27).cell(count_rises::<f64>),
        line::<f32>("select_where", 1 << 27).cell(select_where),
        line::<f32>("lookup", 1 << 27).cell(look_up),
        line::<f32>("fill", LARGE).cell(fill),
    ]);
    cells.extend(
        ["per_row", "per_segment"].map(|name| line::<f32>(name, 1 << 26).cell(scale_segments)),
    );
    cells
}

fn method(line: &Line) -> String {
    format!("{}_{}", line.extra.unwrap_or_default(), line.item)
}

/// So many columns of one buffer, each of the cell's length.
fn columns<'a, const N: usize>(
    line: &Line,
    all: &'a Buffer<Cust, f32>,
) -> [View<'a, Cust, f32>; N] {
    std::array::from_fn(|index| {
        all.view().slice(index * line.items..(index + 1) * line.items).expect("it has them all")
    })
}

/// Times the sum of an `input` that reads so many bytes of a `buffer`.
fn sum<T: Item, S: SumOf<T> + Value>(
    rig: &Rig,
    line: Line,
    input: &impl Input<Cust, T>,
    (buffer, read): (u64, usize),
    expected: Sum,
) -> Result<Timing> {
    let plan = DeviceReduce::sum::<T, S>(&rig.queue, line.items)?.for_input(input)?;
    let (mut temp, mut total) =
        (rig.queue.temp_storage(plan.temp_storage_bytes())?, rig.queue.alloc(1)?);
    let args = Args { input: buffer, ..line.args(&total, &total) };
    let timing = rig.race(&method(&line), args, Traffic { read, written: 0 }, || {
        plan.run(&mut temp, input, &mut total)
    })?;
    ensure!(expected.matches(rig.queue.download(&total)?[0]), "the sum differs from the reference");
    Ok(timing)
}

fn q6(rig: &Rig, line: Line) -> Result<Timing> {
    let rows = line.items;
    let host = generate(4 * rows, |i| match i as usize / rows {
        0 => f32::from_bits(uniform(i, 2557.0)),
        column => uniform(i, [50.0, 1e5, 0.1][column - 1]),
    });
    let all = rig.queue.upload(&host)?;
    let [date, quantity, price, discount] = columns(&line, &all);
    let date = date.cast::<i32>()?;
    let wanted =
        col(&date).inside(365..730) & col(&discount).inside(0.05..=0.07) & col(&quantity).lt(24.0);
    let revenue = |row: usize| {
        let [date, quantity, price, discount] =
            [0, 1, 2, 3].map(|column| host[column * rows + row]);
        ((365..730).contains(&date.to_bits())
            && (0.05..=0.07).contains(&discount)
            && quantity < 24.0)
            .then_some(price * discount)
    };
    let expected =
        reference::sum(&(0..rows).into_par_iter().filter_map(revenue).collect::<Vec<_>>(), 0.0);
    sum::<f32, f64>(
        rig,
        line,
        &(col(&price) * col(&discount)).filter(wanted),
        (all.view().address(), 16 * rows),
        expected,
    )
}

/// Wide columns under a narrow result, one of them misaligned.
fn count_rises<T: Item>(rig: &Rig, line: Line) -> Result<Timing> {
    let host = generate(line.items + 1, |i| uniform::<T>(i, 100.0));
    let (all, expected) =
        (rig.queue.upload(&host)?, host.par_windows(2).filter(|pair| pair[0] < pair[1]).count());
    let (earlier, later) = (all.view().slice(..line.items)?, all.view().slice(1..)?);
    sum::<u8, u64>(
        rig,
        line,
        &col(&earlier).lt(col(&later)),
        (all.view().address(), size_of_val(&host[1..])),
        Sum::of(expected as u64),
    )
}

fn look_up(rig: &Rig, line: Line) -> Result<Timing> {
    let (rows, prices) = (line.items, 1000);
    let host = generate(rows + prices, |i| {
        if i < rows as u64 { f32::from_bits(uniform(i, prices as f64)) } else { uniform(i, 9.0) }
    });
    let all = rig.queue.upload(&host)?;
    let (codes, table) = (all.view().slice(..rows)?.cast::<u32>()?, all.view().slice(rows..)?);
    let expected = reference::sum(
        &generate(rows, |row| host[rows + host[row as usize].to_bits() as usize]),
        0.0,
    );
    sum::<f32, f64>(
        rig,
        line,
        &lookup(&table, col(&codes)),
        (all.view().address(), 4 * rows),
        expected,
    )
}

/// Times the evaluation of an expression that reads so many bytes.
fn evaluate(
    rig: &Rig,
    (line, method): (Line, &str),
    (input, read): (&Buffer<Cust, f32>, usize),
    expression: &warpfold::Expr<'_, Cust, f32>,
    expected: &[f32],
) -> Result<Timing> {
    let plan = DeviceTransform::evaluate(&rig.queue, line.items, expression)?;
    let (mut temp, mut output) =
        (rig.queue.temp_storage(plan.temp_storage_bytes())?, rig.queue.alloc(line.items)?);
    let (args, traffic) = (line.args(input, &output), Traffic { read, written: 4 * line.items });
    let timing =
        rig.race(method, args, traffic, || plan.run(&mut temp, expression, &mut output))?;
    check(rig, &output, expected).map(|()| timing)
}

fn axpy(rig: &Rig, line: Line) -> Result<Timing> {
    let host = generate(2 * line.items, |i| uniform::<f32>(i, 1.0));
    let (all, expected) = (
        rig.queue.upload(&host)?,
        generate(line.items, |i| 2.0 * host[i as usize] + host[line.items + i as usize]),
    );
    let [x, y] = columns(&line, &all);
    evaluate(
        rig,
        (line, &method(&line)),
        (&all, 8 * line.items),
        &(2.0 * col(&x) + col(&y)),
        &expected,
    )
}

fn fill(rig: &Rig, line: Line) -> Result<Timing> {
    evaluate(rig, (line, ""), (&rig.queue.alloc(0)?, 0), &constant(1.5), &vec![1.5; line.items])
}

/// Each item times a value of its row of 100, or of its segment by a power law.
fn scale_segments(rig: &Rig, line: Line) -> Result<Timing> {
    let (is_rows, rows) = (line.extra == Some("per_row"), line.items as u64);
    let len = |segment: u64| if is_rows { 100 } else { u64::MAX / random(segment).max(1) - 1 };
    let next = |&(segment, begin): &(u64, u64)| {
        (begin < rows).then(|| (segment + 1, begin + len(segment).min(rows - begin)))
    };
    let offsets =
        Vec::from_iter(std::iter::successors(Some((0, 0)), next).map(|(_, begin)| begin as u32));
    let ((host, input, _), factors) = (
        line.input(rig, |i| uniform::<f32>(i, 1.0))?,
        generate(offsets.len() - 1, |i| uniform::<f32>(i, 9.0)),
    );
    let expected = generate(line.items, |i| {
        host[i as usize] * factors[offsets.partition_point(|&begin| u64::from(begin) <= i) - 1]
    });
    let (read, offsets, factors) = (
        4 * (line.items + factors.len()),
        rig.queue.upload(&offsets)?,
        rig.queue.upload(&factors)?,
    );
    let segments = if is_rows { Segments::rows(100) } else { Segments::offsets(&offsets) };
    evaluate(
        rig,
        (line, ""),
        (&input, read),
        &(col(&input) * per_segment(&factors, segments)),
        &expected,
    )
}

fn select_where(rig: &Rig, line: Line) -> Result<Timing> {
    let host = generate(2 * line.items, |i| uniform::<f32>(i, 1.0));
    let (all, expected) = (
        rig.queue.upload(&host)?,
        reference::flagged_if(&host[line.items..], &host[..line.items], |key| key * key < 0.25),
    );
    let [keys, values] = columns(&line, &all);
    let is_wanted = (col(&keys) * col(&keys)).lt(0.25);
    let plan = DeviceSelect::flagged(&rig.queue, line.items)?.for_inputs(&values, &is_wanted)?;
    let (mut temp, mut output, mut count) = (
        rig.queue.temp_storage(plan.temp_storage_bytes())?,
        rig.queue.alloc(expected.len())?,
        rig.queue.alloc(1)?,
    );
    let (args, traffic) = (
        Args { count: count.view().address(), ..line.args(&all, &output) },
        Traffic { read: 8 * line.items, written: 4 * expected.len() },
    );
    let timing = rig.race(&method(&line), args, traffic, || {
        plan.run(&mut temp, &values, &is_wanted, &mut output, &mut count)
    })?;
    check(rig, &output, &expected).map(|()| timing)
}

/// One column plus a constant, beside the same call on an array of those sums. The two must give the same bits.
fn plus<T: Item + SumOf<T>>(rig: &Rig, line: Line) -> Result<Timing> {
    let [column, sums] = [0.0, 1.0].map(|more| {
        rig.queue.upload(&generate(line.items, |i| T::from_f64((random(i) % 100) as f64 + more)))
    });
    let column = column?;
    let (plain, expected) = consume(rig, (line, ""), &column, &sums?)?;
    let (timing, got) =
        consume(rig, (line, &method(&line)), &column, &(col(&column) + T::from_f64(1.0)))?;
    rig.check_against_cub(&got, &expected).map(|()| Timing { plain_us: Some(plain.us), ..timing })
}

/// Times the cell's primitive on an `input` whose values are 1 to 100, and returns its output. CUB is given the `column`.
fn consume<T: Item + SumOf<T>>(
    rig: &Rig,
    (line, method): (Line, &str),
    column: &Buffer<Cust, T>,
    input: &impl Input<Cust, T>,
) -> Result<(Timing, Buffer<Cust, u8>)> {
    let (queue, items, bytes) = (&rig.queue, line.items, line.items * size_of::<T>());
    let (mut output, mut count, mut temp) =
        (queue.alloc::<u8>(bytes)?, queue.alloc(1)?, queue.temp_storage(16 << 20)?);
    let theirs = queue.alloc::<u8>(bytes)?;
    let args = Args {
        count: count.view().address(),
        threshold: 51.0,
        bins: 128,
        lo: 0.0,
        hi: 128.0,
        ..line.args(column, &theirs)
    };
    let race = |written, ours: &mut dyn FnMut() -> warpfold::Result<()>| {
        rig.race(method, args, Traffic { read: bytes, written }, ours)
    };
    let timing = match line.extra {
        Some("sum_plus") => {
            let (plan, mut total) = (
                DeviceReduce::sum::<T, T>(queue, items)?.for_input(input)?,
                output.view_mut().take(1)?,
            );
            race(0, &mut || plan.run(&mut temp, input, &mut total))
        }
        Some("select_plus") => {
            let (plan, mut kept) = (
                DeviceSelect::r#if(queue, items)?.for_input(input)?,
                output.view_mut().take(items)?,
            );
            race(bytes / 2, &mut || {
                plan.run(&mut temp, input, &mut kept, &mut count, Is::less_than(T::from_f64(51.0)))
            })
        }
        Some("scan_plus") => {
            let (plan, mut sums) = (
                DeviceScan::inclusive_sum::<T, T>(queue, items)?.for_input(input)?,
                output.view_mut().take(items)?,
            );
            race(bytes, &mut || plan.run(&mut temp, input, &mut sums))
        }
        _ => {
            let (plan, mut counts) = (
                DeviceHistogram::histogram_even::<T, u32>(queue, items, 128)?.for_input(input)?,
                output.view_mut().take(128)?,
            );
            race(0, &mut || plan.run(&mut temp, input, &mut counts, T::edge(0.0)..T::edge(128.0)))
        }
    }?;
    Ok((timing, output))
}
