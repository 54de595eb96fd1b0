//! Events and downloads while a stream is held up.

use crate::guest::hold;
use crate::{alone, refused, start};
use cust::prelude::{Stream, StreamFlags};
use std::pin::Pin;
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;
use warpfold::Queue;
use warpfold_tests::block_on;
use warpfold_tests::capture;

#[test]
#[ignore = "needs a GPU"]
fn an_event_holds_up_another_queue_and_not_the_host() {
    alone(|| {
        let (_context, stream, producer) = start();
        let consumer = Queue::new(Stream::new(StreamFlags::DEFAULT, None).unwrap()).unwrap();
        let (input, mut copy) = (producer.upload(&[1, 2, 3]).unwrap(), producer.alloc(3).unwrap());
        // New page-locked memory may wait for the device.
        drop(consumer.start_download(&copy).unwrap());

        let held = hold(producer.stream().as_inner());
        producer.copy_into(&input, &mut copy).unwrap();
        let copied = producer.record().unwrap();
        consumer.wait_for(&copied).unwrap();
        let mut download = consumer.start_download(&copy).unwrap();
        // The task that polls last is the one that must be woken.
        assert!(Pin::new(&mut download).poll(&mut Context::from_waker(Waker::noop())).is_pending());
        thread::sleep(Duration::from_millis(50));
        assert_eq!((copied.is_done(), download.is_done()), (Ok(false), Ok(false)));

        let waiting = thread::spawn(|| block_on(download));
        thread::sleep(Duration::from_millis(50));
        drop(held);
        assert_eq!(waiting.join().unwrap(), Ok(vec![1, 2, 3]));
        assert_eq!(producer.stream().as_inner(), stream.as_inner());
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_copy_is_captured_and_events_are_refused() {
    alone(|| {
        let (_context, stream, queue) = start();
        let (mut input, mut copy, event) =
            (queue.alloc(2).unwrap(), queue.alloc(2).unwrap(), queue.record().unwrap());
        let download = queue.start_download(&input).unwrap();
        let replay = capture(stream.as_inner(), || {
            queue.copy_into(&input, &mut copy).unwrap();
            refused(queue.record(), "capturing");
            refused(queue.wait_for(&event), "capturing");
            refused(queue.start_download(&input), "capturing");
            assert_eq!(download.wait(), Ok(vec![0, 0]));
        });
        queue.upload_into(&[4, 5], &mut input).unwrap();
        replay();
        assert_eq!(queue.download(&copy), Ok(vec![4, 5]));
    });
}
