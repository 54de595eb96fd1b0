//! Selects and partitions.

use crate::both_ways;
use crate::kernels::{Item, Own};
use warpfold::select::{DevicePartition, DeviceSelect};
use warpfold::{Backend, Buffer, Compiled, Counted, Is, Predicate, Queue, Result, kind};

type Small = Is<i32>;

pub fn plans<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let (input, flags, small) =
        (queue.upload(&[1, 5, 5, 2])?, queue.upload(&[1_u8, 0, 0, 1])?, Is::less_than(3));
    let (mut output, mut second, mut indices) =
        (queue.alloc::<i32>(4)?, queue.alloc::<u8>(4)?, queue.alloc(4)?);
    let mut count = queue.alloc(1)?;
    let kept = |items: &Buffer<B, i32>, count: &Buffer<B, u64>| {
        queue.download(&Counted::new(items, count))
    };
    let fresh = || queue.upload(&[1, 5, 5, 2]);

    both_ways!(queue, DeviceSelect::r#if::<i32, Small>(4), |plan, temp| {
        plan.run(temp, &input, &mut output, &mut count, small)?;
        let mut items = fresh()?;
        plan.run_in_place(temp, &mut items, &mut count, small)?;
        assert_eq!([kept(&output, &count)?, kept(&items, &count)?], [[1, 2]; 2]);
    });
    both_ways!(queue, DeviceSelect::flagged::<i32>(4), |plan, temp| {
        plan.run(temp, &input, &flags, &mut output, &mut count)?;
        let mut items = fresh()?;
        plan.run_in_place(temp, &mut items, &flags, &mut count)?;
        assert_eq!([kept(&output, &count)?, kept(&items, &count)?], [[1, 2]; 2]);
    });
    both_ways!(queue, DeviceSelect::flagged_if::<i32, u8, _>(4), |plan, temp| {
        plan.run(temp, &input, &flags, &mut output, &mut count, Is::equal_to(0))?;
        let mut items = fresh()?;
        plan.run_in_place(temp, &mut items, &flags, &mut count, Is::equal_to(0))?;
        assert_eq!([kept(&output, &count)?, kept(&items, &count)?], [[5, 5]; 2]);
    });
    both_ways!(queue, DeviceSelect::indices::<i32, Small>(4), |plan, temp| {
        plan.run(temp, &input, &mut indices, &mut count, small)?;
        assert_eq!(queue.download(&Counted::new(&indices, &count))?, [0, 3]);
    });
    both_ways!(queue, DeviceSelect::unique::<i32>(4), |plan, temp| {
        plan.run(temp, &input, &mut output, &mut count)?;
        let mut items = fresh()?;
        plan.run_in_place(temp, &mut items, &mut count)?;
        assert_eq!([kept(&output, &count)?, kept(&items, &count)?], [[1, 5, 2]; 2]);
    });
    both_ways!(queue, DeviceSelect::unique_by_key::<i32, u8>(4), |plan, temp| {
        plan.run(temp, &input, &flags, &mut output, &mut second, &mut count)?;
        assert_eq!(queue.download(&Counted::new(&second, &count))?, [1, 0, 1]);
    });
    both_ways!(queue, DevicePartition::r#if::<i32, Small>(4), |plan, temp| {
        plan.run(temp, &input, &mut output, &mut count, small)?;
        assert_eq!(queue.download(&output)?, [1, 2, 5, 5]);
    });
    both_ways!(queue, DevicePartition::flagged::<i32>(4), |plan, temp| {
        plan.run(temp, &input, &flags, &mut output, &mut count)?;
        assert_eq!(
            (queue.download(&output)?, queue.download(&count)?),
            (vec![1, 2, 5, 5], vec![2])
        );
    });
    Ok(())
}

/// Generic code names the bounds of a kernel.
fn selected<B: Backend, T: bytemuck::Pod, P>(
    queue: &Queue<B>,
    input: &Buffer<B, T>,
    predicate: P,
) -> Result<usize>
where
    P: Predicate<T> + Compiled<kind::SelectIf, T> + Compiled<kind::PartitionIf, T, ()>,
{
    assert_eq!(
        queue.select_if::<T, P>(input, predicate)?.len(),
        queue.partition_if::<T, P>(input, predicate)?.1
    );
    Ok(queue.select_if(input, predicate)?.len())
}

pub fn one_call<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let (numbers, flags) = (queue.upload(&[1, 5, 5, 2])?, queue.upload(&[1, 0, 0, 1])?);
    let (items, triples) = (queue.upload(&[1, 5, 5, 2].map(Item))?, queue.upload(&[[7_u8; 3]; 4])?);
    let lengths = [
        selected(queue, &items, Own)?,
        selected(queue, &numbers, Is::less_than(3))?,
        queue.partition_if(&items, Own)?.1,
        queue.select_flagged(&items, &flags)?.len(),
        queue.select_flagged::<i32>(&numbers, &flags)?.len(),
        queue.select_flagged_if(&triples, &items, Own)?.len(),
        queue.select_flagged_if::<Item, i32, Small>(&items, &numbers, Is::at_most(2))?.len(),
        queue.select_indices(&items, Own)?.len(),
        queue.select_indices::<i32, _>(&numbers, Is::equal_to(5))?.len(),
        queue.partition_flagged(&items, &flags)?.1,
        queue.partition_flagged::<i32>(&numbers, &flags)?.1,
    ];
    assert_eq!(lengths, [2; 11]);
    let runs = [
        queue.select_unique(&items)?.len(),
        queue.select_unique::<i32>(&numbers)?.len(),
        queue.select_unique_by_key(&items, &triples)?.1.len(),
        queue.select_unique_by_key::<i32, Item>(&numbers, &items)?.0.len(),
    ];
    assert_eq!(runs, [3; 4]);
    Ok(())
}
