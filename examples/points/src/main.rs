//! Selects the points above a height and finds their bounding box, with every buffer cut from one arena.

mod kernels;

use kernels::{Above, Bounds, Merge, Point, ToBounds};
use std::error::Error;
use warpfold::{Backend, Counted, DeviceReduce, DeviceSelect, Queue, Reducer, Transform};

#[cfg(feature = "cust")]
fn main() -> Result<(), Box<dyn Error>> {
    let _context = cust::quick_init()?;
    let stream = cust::stream::Stream::new(cust::stream::StreamFlags::DEFAULT, None)?;
    Ok(run(&Queue::new(stream)?, "the GPU", 15_000_000)?)
}

#[cfg(not(feature = "cust"))]
fn main() -> Result<(), Box<dyn Error>> {
    Ok(run(&Queue::new(warpfold::Emulator::new())?, "the emulator", 300_000)?)
}

fn run<B: Backend>(queue: &Queue<B>, device: &str, len: usize) -> warpfold::Result<()> {
    let spiral =
        |t: f32| Point { x: t.sqrt() * t.cos(), y: t.sqrt() * t.sin(), z: (0.37 * t).sin() };
    let points: Vec<Point> = (0..len).map(|i| spiral(i as f32)).collect();

    let select = DeviceSelect::r#if(queue, len)?;
    let reduce = DeviceReduce::transform_reduce(queue, len)?;
    let temp_bytes = select.temp_storage_bytes().max(reduce.temp_storage_bytes());

    // The spare bytes are for the two scalars and for alignment.
    let mut memory = queue.alloc::<u8>(2 * size_of_val(&*points) + temp_bytes + 64)?;
    let mut arena = memory.view_mut();
    let (mut input, mut kept, mut temp) =
        (arena.take(len)?, arena.take(len)?, arena.take(temp_bytes)?);
    let (mut count, mut bounds) = (arena.take(1)?, arena.take(1)?);

    queue.upload_into(&points, &mut input)?;
    select.run(&mut temp, &input, &mut kept, &mut count, Above(0.5))?;
    let kept = Counted::new(&kept, &count);
    reduce.run(&mut temp, &kept, &mut bounds, ToBounds, Merge, Bounds::EMPTY)?;
    let (kept, bounds) = (queue.download(&kept)?, queue.download(&bounds)?[0]);

    assert!(kept.iter().eq(points.iter().filter(|point| point.z > 0.5)));
    assert_eq!(
        bounds,
        kept.iter().fold(Bounds::EMPTY, |all, &point| Merge.combine(all, ToBounds.apply(point)))
    );
    println!(
        "On {device}, {} of {len} points are above 0.5, within {bounds:?}. The host agrees.",
        kept.len()
    );
    Ok(())
}
