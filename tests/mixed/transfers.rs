//! Copies, events and downloads that do not wait.

use warpfold::expr::{col, lookup};
use warpfold::{Counted, DeviceReduce, Error};
use warpfold_tests::{Tested, block_on, on_every_backend, refused};

on_every_backend!(
    buffers_are_copied,
    unzeroed_memory_is_overwritten_like_any_other,
    a_download_has_the_items_of_its_moment,
    a_download_reports_bad_data_once,
    events_time_work,
    debug_shows_the_type_and_the_length
);

fn buffers_are_copied<B: Tested>() {
    let queue = B::queue(0);
    let (input, two) = (queue.upload(&[1, 2, 3]).unwrap(), queue.upload(&[2]).unwrap());
    let read = |copy: warpfold::Result<_>| queue.download(&copy.unwrap()).unwrap();
    assert_eq!(read(queue.copy(&input)), [1, 2, 3]);
    assert_eq!(read(queue.copy(&Counted::new(&input, &two))), [1, 2]);
    assert_eq!(read(queue.copy(&col(&input).filter(col(&input).ne(2)))), [1, 3]);
    assert_eq!(read(queue.copy(&input.view().slice(3..).unwrap())), []);

    let mut output = queue.upload(&[9; 5]).unwrap();
    queue.copy_into(&input, &mut output.view_mut().slice(1..4).unwrap()).unwrap();
    refused(queue.copy_into(&input, &mut output), "`output` has 5 items; it must have 3");
    let mut first = output.view_mut().slice(..3).unwrap();
    refused(
        queue.copy_into(&Counted::new(&input, &two), &mut first),
        "`input` has its count on the device",
    );
    refused(queue.copy_into(&col(&input), &mut first), "`input` is an expression");
    assert_eq!(read(Ok(output)), [9, 1, 2, 3, 9]);
}

fn unzeroed_memory_is_overwritten_like_any_other<B: Tested>() {
    let queue = B::queue(0);
    let mut buffer = queue.alloc_unzeroed::<u16>(3).unwrap();
    assert!(B::ON_GPU || !queue.download(&buffer).unwrap().contains(&0));
    queue.upload_into(&[4, 5, 6], &mut buffer).unwrap();
    assert_eq!(queue.download(&buffer).unwrap(), [4, 5, 6]);
    assert!(matches!(queue.alloc_unzeroed::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
}

fn a_download_has_the_items_of_its_moment<B: Tested>() {
    let queue = B::new_queue(0);
    for len in [0, 1, 1023, 300_000] {
        let (ones, two) = (queue.upload(&vec![1_u32; len]).unwrap(), queue.upload(&[2]).unwrap());
        let mut items = queue.iota::<u32>(len).unwrap();
        drop(queue.start_download(&ones).unwrap());
        let (before, counted) = (
            queue.start_download(&items).unwrap(),
            queue.start_download(&Counted::new(&items, &two)).unwrap(),
        );
        queue.copy_into(&ones, &mut items).unwrap();
        let after = queue.start_download(&items).unwrap();
        drop(items);

        assert!(block_on(after).unwrap() == vec![1; len]);
        assert!(before.is_done().unwrap());
        assert!(before.wait().unwrap().into_iter().eq(0..len as u32));
        queue.release_memory().unwrap();
        assert_eq!(counted.wait().unwrap(), [0, 1][..len.min(2)]);
    }
    assert_eq!(
        queue.start_download(&queue.alloc::<()>(3).unwrap()).unwrap().wait(),
        Ok(vec![(); 3])
    );
}

fn a_download_reports_bad_data_once<B: Tested>() {
    let queue = B::new_queue(0);
    let (table, mut max) = (queue.upload(&[0, 5]).unwrap(), queue.alloc(1).unwrap());
    let bad = lookup(&table, col(&table));
    let plan = DeviceReduce::max::<i32>(&queue, 2).unwrap().for_input(&bad).unwrap();
    plan.run(&mut queue.temp_storage(plan.temp_storage_bytes()).unwrap(), &bad, &mut max).unwrap();
    refused(queue.start_download(&max).unwrap().wait(), "`indices` has 5 at position 1");
    assert_eq!(queue.synchronize(), Ok(()));
}

fn events_time_work<B: Tested>() {
    let queue = B::queue(0);
    let (input, mut output) = (queue.alloc::<u8>(1 << 24).unwrap(), queue.alloc(1 << 24).unwrap());
    let start = queue.record().unwrap();
    queue.copy_into(&input, &mut output).unwrap();
    let end = queue.record().unwrap();
    assert!(!end.since(&start).unwrap().is_zero() && start.since(&end).unwrap().is_zero());
    assert_eq!((start.is_done(), end.is_done(), end.wait()), (Ok(true), Ok(true), Ok(())));
    assert_eq!(B::new_queue(1).wait_for(&end), Ok(()));
    if !B::ON_GPU {
        refused(
            B::new_queue(1).record().unwrap().since(&end),
            "`earlier` belongs to another context",
        );
    }
}

fn debug_shows_the_type_and_the_length<B: Tested>() {
    let queue = B::queue(0);
    let mut buffer = queue.alloc::<[f32; 2]>(3).unwrap();
    assert_eq!(format!("{buffer:?}"), "Buffer<[f32; 2]> { len: 3 }");
    assert_eq!(format!("{:?}", buffer.view().cast::<u8>().unwrap()), "View<u8> { len: 24 }");
    assert_eq!(format!("{:?}", buffer.view_mut()), "ViewMut<[f32; 2]> { len: 3 }");
    assert_eq!(format!("{:?}", queue.temp_storage(10).unwrap()), "TempStorage { bytes: 10 }");
}
