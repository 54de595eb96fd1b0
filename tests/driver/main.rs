//! What only a real driver shows: contexts, faults, graphs, the libraries' own buffers and huge inputs.

mod contexts;
mod epochs;
mod events;
mod expressions;
mod graphs;
mod guest;
mod huge;
mod huge_segments;
mod libraries;

use cust::prelude::{Context, Stream, StreamFlags};
use std::sync::{Arc, Mutex};
use warpfold::backend::Cust;
use warpfold::{Backend, Is, Queue};
use warpfold_tests::{ok, refused};

/// Runs a test in a process of its own, and one at a time: some take much of the card's memory, and others measure what is free.
fn alone(test: impl FnOnce()) {
    static CARD: Mutex<()> = Mutex::new(());
    let _turn = CARD.lock();
    warpfold_tests::alone(test);
}

fn start() -> (Context, Arc<Stream>, Queue<Cust>) {
    let context = cust::quick_init().unwrap();
    let stream = Arc::new(Stream::new(StreamFlags::DEFAULT, None).unwrap());
    (context, Arc::clone(&stream), Queue::new(stream).unwrap())
}

/// Checks that every family works.
#[track_caller]
fn works<B: Backend>(queue: &Queue<B>) {
    let input = queue.upload(&[1, -1, 2].repeat(50_000)).unwrap();
    assert_eq!(queue.select_if(&input, Is::greater_than(0)).unwrap().len(), 100_000);
    assert_eq!(queue.sum(&input), Ok(100_000));
    let sums = queue.inclusive_sum::<i32, i32>(&input).unwrap();
    assert_eq!(queue.download(&sums).unwrap().last(), Some(&100_000));
    assert_eq!(queue.histogram_even(&input, 2, -2..2).unwrap(), [50_000, 50_000]);
}
