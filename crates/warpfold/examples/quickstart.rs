//! All three primitives. On a GPU, only the line that makes the queue changes.

use warpfold::{Counted, DeviceSelect, Emulator, Is, Queue};

fn main() -> warpfold::Result<()> {
    let queue = Queue::new(Emulator::new())?;
    let input = queue.upload(&[0, 2, 3, 9, 5, 2, 81, 8])?;

    // Plan once, then run as often as you like: a run neither allocates nor waits.
    let select = DeviceSelect::r#if::<i32, _>(&queue, input.len())?;
    let mut temp = queue.temp_storage(select.temp_storage_bytes())?;
    let (mut output, mut count) = (queue.alloc(input.len())?, queue.alloc(1)?);
    select.run(&mut temp, &input, &mut output, &mut count, Is::less_than(7))?;
    let small = Counted::new(&output, &count);

    // Or get an answer in one call.
    let total: i64 = queue.sum(&small)?;
    let counts = queue.histogram_even(&small, 3, 0..6)?;

    println!("{:?} sum to {total}, with the histogram {counts:?}", queue.download(&small)?);
    assert_eq!((total, counts), (12, vec![1, 3, 1]));
    Ok(())
}
