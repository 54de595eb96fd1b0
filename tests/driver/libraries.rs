//! The back ends' own buffers.

use crate::guest::hold;
use crate::{alone, start};
use cudarc::driver::{CudaContext, CudaStream};
use cust::memory::{DeviceBox, DeviceBuffer};
use cust::prelude::CopyDestination;
use std::time::Duration;
use warpfold::{DeviceReduce, DeviceSelect, Error, Is, Queue, View, ViewMut};

#[test]
#[ignore = "needs a GPU"]
fn cust_buffers_boxes_and_pool_memory_go_in_as_they_are() {
    alone(|| {
        let (_context, stream, queue) = start();
        let plan = DeviceSelect::r#if(&queue, 4).unwrap();
        let mut temp = DeviceBuffer::from_slice(&vec![0xff_u8; plan.temp_storage_bytes()]).unwrap();
        let (input, mut count) =
            (DeviceBuffer::from_slice(&[9, 2, 8, 4]).unwrap(), DeviceBox::new(&0).unwrap());
        // SAFETY: it is written before it is read, on the stream that allocates it.
        let mut pooled = unsafe { DeviceBuffer::<i32>::uninitialized_async(2, &stream) }.unwrap();

        plan.run(&mut temp, &input, &mut pooled, &mut count, Is::less_than(7)).unwrap();
        let (last, mut first) = (
            View::from(&input).slice(2..3).unwrap(),
            ViewMut::from(&mut pooled).slice(..1).unwrap(),
        );
        plan.run(&mut temp, &last, &mut first, &mut queue.alloc(1).unwrap(), Is::finite()).unwrap();
        stream.synchronize().unwrap();
        let mut selected = 0;
        count.copy_to(&mut selected).unwrap();
        assert_eq!((pooled.as_host_vec().unwrap(), selected), (vec![8, 4], 2));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn cudarc_slices_are_ordered_across_streams_by_their_events() {
    alone(|| {
        let context = CudaContext::new(0).unwrap();
        let [producer, own, consumer] = [(); 3].map(|()| context.new_stream().unwrap());
        let (queue, len) = (Queue::new(own).unwrap(), 1 << 28);
        let plan = DeviceReduce::sum::<u8, u64>(&queue, len).unwrap();
        let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
        let (ones, mut input) = (
            producer.clone_htod(&vec![1_u8; len]).unwrap(),
            producer.alloc_zeros::<u8>(len).unwrap(),
        );
        let mut totals = consumer.alloc_zeros::<u64>(2).unwrap();

        // Without the waits, the sum would run long before the copy.
        (0..100).for_each(|_| producer.memset_zeros(&mut input).unwrap());
        producer.memcpy_dtod(&ones, &mut input).unwrap();
        plan.run(&mut temp, &input.slice(1..), &mut totals.slice_mut(1..)).unwrap();
        assert_eq!(consumer.clone_dtoh(&totals).unwrap(), [0, len as u64 - 1]);

        crate::works(&Queue::new(context.default_stream()).unwrap());
        let foreign = CudaContext::new_non_primary(0, 0)
            .unwrap()
            .default_stream()
            .alloc_zeros::<u8>(1)
            .unwrap();
        assert!(matches!(queue.max(&foreign), Err(Error::ForeignMemory { .. })));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_buffer_is_lent_to_cust() {
    alone(|| {
        let (_context, _, queue) = start();
        let mut sums = queue.inclusive_sum::<i32, i32>(&queue.upload(&[1, 2, 3]).unwrap()).unwrap();
        assert_eq!(sums.as_cust().as_device_ptr().as_raw(), sums.view().address());
        assert_eq!(sums.as_cust().as_host_vec().unwrap(), [1, 3, 6]);
        sums.as_cust_mut().copy_from(&[7, 8, 9]).unwrap();
        assert_eq!(queue.download(&sums).unwrap(), [7, 8, 9]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn views_of_slices_and_buffers_given_to_cudarc_keep_the_order_of_events() {
    alone(|| {
        let context = CudaContext::new(0).unwrap();
        let [other, own] = [(); 2].map(|()| context.new_stream().unwrap());
        let queue = Queue::new(own).unwrap();
        let (source, mut buffer) =
            (other.clone_htod(&[1_u32, 2]).unwrap(), queue.alloc::<u32>(2).unwrap());
        let (mut arena, mut earlier) =
            (other.alloc_zeros::<u8>(16).unwrap(), other.clone_htod(&[9_u8; 16]).unwrap());
        let for_a_while = |stream: &CudaStream| {
            let held = hold(stream.cu_stream().cast());
            std::thread::spawn(|| (std::thread::sleep(Duration::from_millis(100)), drop(held)));
        };

        // A write waits for an earlier reader, and a later reader for the write.
        let (address, mut whole) = (buffer.view().address(), arena.try_clone().unwrap());
        let reader = context.new_stream().unwrap();
        for_a_while(&reader);
        reader.memcpy_dtod(&arena, &mut earlier).unwrap();
        let mut items = ViewMut::from(&mut arena).cast::<u32>().unwrap().split_at(2).unwrap().1;
        queue.copy_into(&View::from(&source), &mut items).unwrap();
        for_a_while(queue.stream());
        queue
            .copy_into(&View::from(&source), &mut ViewMut::from(&mut whole).take(2).unwrap())
            .unwrap();
        assert_eq!(other.clone_dtoh(&whole).unwrap()[..8], [1, 0, 0, 0, 2, 0, 0, 0]);
        assert_eq!(other.clone_dtoh(&arena).unwrap()[8..], [1, 0, 0, 0, 2, 0, 0, 0]);
        assert_eq!(other.clone_dtoh(&earlier).unwrap(), [0; 16]);

        for_a_while(queue.stream());
        queue.copy_into(&source, &mut buffer).unwrap();
        let slice = queue.into_cudarc(buffer).unwrap();
        assert_eq!(
            (View::from(&slice).address(), other.clone_dtoh(&slice).unwrap()),
            (address, vec![1, 2])
        );
        drop((queue, slice));
        assert_eq!(context.synchronize().and_then(|()| context.check_err()), Ok(()));
    });
}
