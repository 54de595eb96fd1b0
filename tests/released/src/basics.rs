//! Memory, the built-in functions, errors, and types that are named in users' own items.

use half::{bf16, f16};
use std::fmt::Debug;
use warpfold::histogram::{self, BinEdges};
use warpfold::{
    Backend, Buffer, Counted, DeviceReduce, Error, Extreme, Input, Is, Number, Output, Plus,
    Predicate, Queue, Reducer, Result, SumOf, Temp, TempStorage, View, ViewMut,
};
use warpfold::{reduce, select};

/// Plans need no bounds to be held, and have defaults for their last parameters.
#[expect(dead_code)]
#[derive(Clone, Debug)]
struct Plans<B, T, P> {
    selects:
        (select::SelectIf<B, T, P>, select::SelectIndices<B, T, P>, select::PartitionIf<B, T, P>),
    flagged: (
        select::SelectFlagged<B, T>,
        select::SelectFlaggedIf<B, T, T, P>,
        select::PartitionFlagged<B, T>,
    ),
    unique: (select::SelectUnique<B, T>, select::SelectUniqueByKey<B, T, T>),
    own: (
        reduce::Reduce<B, T, P>,
        reduce::TransformReduce<B, T, P, P>,
        reduce::ReduceByKey<B, T, T, P>,
    ),
    extremes: (reduce::Min<B, T>, reduce::Max<B, T>, reduce::MinMax<B, T>),
    indices: (reduce::ArgMin<B, T>, reduce::ArgMax<B, T>),
    totals: (reduce::Sum<B, T>, reduce::CountIf<B, T, P>),
    histograms: (histogram::HistogramEven<B, T>, histogram::HistogramRange<B, T>),
    images: (
        histogram::MultiHistogramEven<B, T, u32, 4, 3>,
        histogram::MultiHistogramRange<B, T, u64, 2, 2>,
    ),
    with_is: (select::SelectIf<B, u8>, select::SelectIndices<B, u8>, select::PartitionIf<B, u8>),
    more_with_is: (select::SelectFlaggedIf<B, T, u8>, reduce::CountIf<B, u8>),
}

fn is_shareable<T: Send + Sync + Debug + 'static>() {}

fn wide_sum<B: Backend, T: Number>(queue: &Queue<B>, input: &impl Input<B, T>) -> Result<T::Wide> {
    queue.sum(input)
}

fn sum_into<B: Backend, T: Number, S: SumOf<T>>(
    queue: &Queue<B>,
    mut temp: &mut dyn Temp<B>,
    input: &impl Input<B, T>,
    output: &mut impl Output<B, S>,
) -> Result<()> {
    DeviceReduce::sum(queue, input.capacity())?.run(&mut temp, input, output)
}

pub fn memory<B: Backend>(queue: &Queue<B>) -> Result<()> {
    is_shareable::<(
        Plans<B, u8, Plus>,
        Queue<B>,
        Buffer<B, u8>,
        TempStorage<B>,
        BinEdges<B, f32>,
        Error,
    )>();
    let (mut buffer, mut arena): (Buffer<B, u32>, _) =
        (queue.clone().alloc(4)?, queue.alloc::<u8>(4096)?);
    queue.upload_into(&[1, 2, 3, 4], &mut buffer)?;
    queue.upload_into::<u32>(&[9], &mut buffer.view_mut().slice(3..)?)?;
    assert_eq!((buffer.len(), buffer.is_empty()), (4, false));

    let view: View<'_, B, u32> = buffer.view().slice(1..=3)?;
    assert_eq!(
        (view.len(), view.is_empty(), view.address() - buffer.view().address()),
        (3, false, 4)
    );
    assert_eq!(queue.download::<u16>(&view.cast()?)?, queue.download(&view.cast::<u16>()?)?);
    // SAFETY: the buffer outlives the view, and nothing writes to it meanwhile.
    let raw = unsafe { View::<B, u32>::from_raw(view.address(), 2) };
    assert_eq!(wide_sum(queue, &raw)?, 5);

    let mut rest: ViewMut<'_, B, u8> = arena.view_mut();
    let (mut total, pair) = (rest.take(1)?, rest.take::<i32>(2)?);
    let (mut first, second) = pair.cast::<u32>()?.split_at(1)?;
    assert_eq!((first.len(), second.is_empty(), second.view().len()), (1, false, 1));
    let count = queue.upload::<u64>(&[2])?;
    sum_into::<_, _, u64>(queue, &mut rest, &Counted::new(&view, &count), &mut total)?;
    assert_eq!(queue.download(&total)?, [5]);

    let mut temp: TempStorage<B> = queue.temp_storage(4096)?;
    // SAFETY: the arena outlives the view, and `first` is not used while it lives.
    let mut raw = unsafe { ViewMut::from_raw(first.view_mut().address(), 1) };
    sum_into::<_, _, u32>(queue, &mut temp, &buffer, &mut raw)?;
    queue.synchronize()?;
    assert_eq!((queue.download(&first.cast()?)?, temp.bytes()), (vec![15_u32], 4096));

    assert_eq!(wide_sum(queue, &queue.upload(&[f16::ONE; 3])?)?, 3.0);
    assert_eq!(queue.max(&queue.upload(&[bf16::ONE, bf16::ZERO])?)?, Some(bf16::ONE));
    Ok(())
}

pub fn functions<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let input = queue.upload(&[1.0, 2.0, 3.0, f64::NAN])?;
    let predicates = [
        (Is::less_than(2.0), 1),
        (Is::<f64>::at_most(2.0), 2),
        (Is::greater_than(2.0), 1),
        (Is::at_least(2.0), 2),
        (Is::equal_to(2.0), 1),
        (Is::not_equal_to(2.0), 3),
        (Is::inside(2.0..=3.0), 2),
        (Is::outside(..2.0), 3),
        (!Is::nan(), 3),
        (Is::finite(), 3),
    ];
    for (predicate, count) in predicates {
        assert_eq!(queue.count_if(&input, predicate)?, count, "{predicate:?}");
    }
    assert!(Is::less_than(2).test(1) && bytemuck::bytes_of(&Plus).is_empty());
    assert_eq!(
        [Plus.combine(1, 2), Extreme::min().combine(1, 2), Extreme::<i32>::max().combine(1, 2)],
        [3, 1, 2]
    );
    Ok(())
}

pub fn errors<B: Backend>(queue: &Queue<B>) -> Result<(), Error> {
    let detail = |error: Error| match error {
        Error::InvalidArgument { argument, value, needed, .. } => {
            format!("{argument} {value} {needed}")
        }
        Error::TooManyItems { argument, len, max_items, .. } => {
            format!("{argument} {len} {max_items}")
        }
        Error::WrongLength { argument, len, needed, .. } => format!("{argument} {len} {needed}"),
        Error::TempTooSmall { bytes, needed, .. } => format!("{bytes} {}", needed > bytes),
        Error::Overlap { first, second, .. } => format!("{first} {second}"),
        Error::Misaligned { argument, address, align, .. } => {
            format!("{argument} {} {align}", address % 4)
        }
        Error::ForeignMemory { argument, problem, .. } => format!("{argument} {problem}"),
        Error::OutOfMemory { bytes, .. } => bytes.to_string(),
        Error::Unsupported { reason, .. } => reason,
        Error::KernelLoad { kernel, cause, ptx_version, driver_version, log, .. } => {
            format!("{kernel} {cause} {ptx_version} {driver_version} {log}")
        }
        Error::EarlierFault { cause, .. } | Error::NoDriver { cause, .. } => cause,
        Error::Driver { call, code, name, .. } => format!("{call} {code} {name}"),
        Error::ContextDestroyed => String::new(),
        other => other.to_string(),
    };
    let (plan, mut temp) = (DeviceReduce::min::<u8>(queue, 1)?, queue.temp_storage(4096)?);
    let (one, two) = (queue.alloc(1)?, queue.alloc(2)?);
    let errors = [
        (plan.run(&mut temp, &two, &mut queue.alloc(1)?).err(), "input 2 1"),
        (plan.run(&mut temp, &one, &mut queue.alloc(2)?).err(), "output 2 1"),
        (plan.run(&mut queue.alloc(0)?, &one, &mut queue.alloc(1)?).err(), "0 true"),
        (two.view().slice(1..)?.cast::<u32>().err(), "view 1 4"),
        (queue.alloc::<u8>(1 << 50).err(), "1125899906842624"),
    ];
    for (error, expected) in errors {
        assert_eq!(error.map(detail).as_deref(), Some(expected));
    }
    Ok(())
}
