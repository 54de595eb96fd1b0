//! The GPU back ends, and their libraries' own buffers.

use crate::everything;
use crate::kernels::{Item, Own};
use cudarc::driver::CudaContext;
use cust::memory::{DeviceBox, DeviceBuffer};
use cust::stream::StreamFlags;
use std::sync::Arc;
use warpfold::backend::{self, Cudarc, Cust, Raw, RawStream, Stream};
use warpfold::{DeviceReduce, Queue, View, ViewMut};

fn open<S: Stream>(stream: S) -> warpfold::Result<Queue<S::Backend>> {
    Queue::new(stream)
}

pub fn every_backend() -> Result<(), Box<dyn std::error::Error>> {
    backend::check_driver()?;
    let _context = cust::quick_init()?;
    let new_stream = || cust::stream::Stream::new(StreamFlags::DEFAULT, None);
    let stream = Arc::new(new_stream()?);
    everything(&open(new_stream()?)?)?;
    // SAFETY: the stream outlives the queue.
    everything::<Raw>(&Queue::new(unsafe { RawStream::new(stream.as_inner().cast()) })?)?;

    let queue: Queue<Cust> = Queue::new(stream)?;
    let (items, mut count) = (DeviceBuffer::from_slice(&[Item(1), Item(5)])?, DeviceBox::new(&0)?);
    let (plan, mut temp) = (DeviceReduce::count_if(&queue, 2)?, DeviceBuffer::<u8>::zeroed(4096)?);
    plan.run(&mut temp, &items, &mut count, Own)?;
    plan.run(
        &mut ViewMut::from(&mut temp),
        &View::from(&items),
        &mut ViewMut::from(&mut count),
        Own,
    )?;
    assert_eq!(queue.download(&View::from(&count))?, [1]);

    let stream = CudaContext::new(0)?.new_stream()?;
    let queue: Queue<Cudarc> = Queue::new(Arc::clone(&stream))?;
    everything(&queue)?;
    let (items, mut count) = (stream.clone_htod(&[Item(1), Item(5)])?, stream.alloc_zeros(1)?);
    let (plan, mut temp) = (DeviceReduce::count_if(&queue, 2)?, stream.alloc_zeros::<u8>(4096)?);
    plan.run(&mut temp, &items, &mut count, Own)?;
    plan.run(&mut temp.slice_mut(..), &items.slice(..), &mut count.slice_mut(..), Own)?;
    assert_eq!(queue.download(&count)?, [1]);
    Ok(())
}
