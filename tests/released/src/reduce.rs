//! Reductions.

use crate::both_ways;
use crate::kernels::{Item, Own};
use warpfold::reduce::{DeviceReduce, NO_INDEX};
use warpfold::{Backend, Extreme, Is, Plus, Queue, Result};

pub fn plans<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let (input, items) = (queue.upload(&[1, 5, 5, 2])?, queue.upload(&[1, 5, 5, 2].map(Item))?);
    let (mut value, mut other, mut wide) =
        (queue.alloc::<i32>(1)?, queue.alloc::<i32>(1)?, queue.alloc::<i64>(1)?);
    let (mut index, mut keys, mut totals) = (queue.alloc(1)?, queue.alloc(3)?, queue.alloc(3)?);

    both_ways!(queue, DeviceReduce::sum::<i32, i64>(4), |plan, temp| {
        plan.run(temp, &input, &mut wide)?;
        assert_eq!(queue.download(&wide)?, [13]);
    });
    both_ways!(queue, DeviceReduce::min::<i32>(4), |plan, temp| {
        plan.run(temp, &input, &mut value)?;
        assert_eq!(queue.download(&value)?, [1]);
    });
    both_ways!(queue, DeviceReduce::max::<i32>(4), |plan, temp| {
        plan.run(temp, &input, &mut value)?;
        assert_eq!(queue.download(&value)?, [5]);
    });
    both_ways!(queue, DeviceReduce::min_max::<i32>(4), |plan, temp| {
        plan.run(temp, &input, &mut value, &mut other)?;
        assert_eq!([queue.download(&value)?, queue.download(&other)?], [[1], [5]]);
        plan.run_finite(temp, &input, &mut other, &mut value)?;
        assert_eq!([queue.download(&value)?, queue.download(&other)?], [[5], [1]]);
    });
    both_ways!(queue, DeviceReduce::arg_min::<i32>(4), |plan, temp| {
        plan.run(temp, &input.view().slice(..0)?, &mut index, &mut value)?;
        assert_eq!(queue.download(&index)?, [NO_INDEX]);
    });
    both_ways!(queue, DeviceReduce::arg_max::<i32>(4), |plan, temp| {
        plan.run(temp, &input, &mut index, &mut value)?;
        assert_eq!(queue.download(&index)?, [1]);
    });
    both_ways!(queue, DeviceReduce::count_if::<i32, _>(4), |plan, temp| {
        plan.run(temp, &input, &mut index, Is::less_than(3))?;
        assert_eq!(queue.download(&index)?, [2]);
    });
    both_ways!(queue, DeviceReduce::reduce::<i32, Plus>(4), |plan, temp| {
        plan.run(temp, &input, &mut value, Plus, 100)?;
        assert_eq!(queue.download(&value)?, [113]);
    });
    both_ways!(queue, DeviceReduce::transform_reduce::<Item, Own, Plus>(4), |plan, temp| {
        plan.run(temp, &items, &mut wide, Own, Plus, 0)?;
        assert_eq!(queue.download(&wide)?, [55]);
    });
    both_ways!(queue, DeviceReduce::reduce_by_key::<i32, i32, Plus>(4), |plan, temp| {
        plan.run(temp, &input, &input, &mut keys, &mut totals, &mut index, Plus)?;
        assert_eq!(queue.download(&totals)?, [1, 10, 2]);
    });
    Ok(())
}

pub fn one_call<B: Backend>(queue: &Queue<B>) -> Result<()> {
    let (input, items) = (&queue.upload(&[1, 5, 5, 2])?, &queue.upload(&[1, 5, 5, 2].map(Item))?);
    let inferred: i64 = queue.sum(input)?;
    assert_eq!(
        (inferred, queue.sum::<i32, i32>(input)?, queue.sum::<_, i64>(input)?),
        (13, 13, 13)
    );
    assert_eq!([queue.min(input)?, queue.min::<i32>(input)?], [Some(1); 2]);
    assert_eq!([queue.max(input)?, queue.max::<i32>(input)?], [Some(5); 2]);
    assert_eq!([queue.min_max(input)?, queue.min_max::<i32>(input)?], [Some((1, 5)); 2]);
    assert_eq!(
        [queue.finite_min_max(input)?, queue.finite_min_max::<i32>(input)?],
        [Some((1, 5)); 2]
    );
    assert_eq!([queue.arg_min(input)?, queue.arg_min::<i32>(input)?], [Some((0_usize, 1)); 2]);
    assert_eq!([queue.arg_max(input)?, queue.arg_max::<i32>(input)?], [Some((1_usize, 5)); 2]);
    assert_eq!(
        [queue.count_if(items, Own)?, queue.count_if::<i32, Is<i32>>(input, Is::at_most(2))?],
        [2_usize; 2]
    );

    assert_eq!(queue.reduce(items, Own, Item(0))?, Item(2));
    assert_eq!(queue.reduce::<u8, Own>(&queue.upload(&[1, 4])?, Own, 8)?, 13);
    let squares = queue.transform_reduce::<Item, Own, Plus>(items, Own, Plus, 1)?;
    assert_eq!([squares, queue.transform_reduce(items, Own, Plus, 1)?], [56; 2]);
    assert_eq!(queue.download(&queue.reduce_by_key(items, items, Own)?.1)?, [1, 5, 2].map(Item));
    let (keys, _) = queue.reduce_by_key::<i32, i32, Extreme<i32>>(input, input, Extreme::max())?;
    assert_eq!(queue.download(&keys)?, [1, 5, 2]);
    Ok(())
}
