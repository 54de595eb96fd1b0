//! How much the calls send.

use crate::calls::{calls, input};
use crate::rank::on_threads;
use warpfold::Direction::Ascending;
use warpfold_nccl::Group;
use warpfold_tests::{Tested, on_every_backend};

on_every_backend!(only_a_sort_sends_more_of_a_longer_input, a_sort_sends_only_what_must_move);

/// The most that a sort of 32-bit keys sends besides them: four rounds of counts, and its headers.
const SEARCH_BYTES: u64 = 210_000;

fn only_a_sort_sends_more_of_a_longer_input<B: Tested>() {
    on_threads(4, |mut group: Group<B>| {
        for (name, call) in calls() {
            let [short, long] = [500, 20_000].map(|len| {
                let (x, before) = (input(&group, len), group.traffic());
                call(&mut group, &x).unwrap();
                (group.traffic().rounds - before.rounds, group.traffic().bytes - before.bytes)
            });
            assert_eq!(short.0, long.0, "{name}");
            assert_eq!(
                long.1 > short.1 + 1000,
                name.starts_with("sort"),
                "{name}: {short:?} and {long:?}"
            );
        }
    });
}

fn a_sort_sends_only_what_must_move<B: Tested>() {
    const LEN: usize = 8000;
    on_threads(4, |mut group: Group<B>| {
        let rank = group.rank();
        let own =
            |first: usize, len: usize| Vec::from_iter((first..first + len).map(|key| key as u32));
        // In place already; all equal; in reverse rank order; and all on rank 2.
        let cases = [
            (own(rank * LEN, LEN), 0),
            (vec![7; LEN], 0),
            (own((3 - rank) * LEN, LEN), LEN),
            (own(0, if rank == 2 { 4 * LEN } else { 0 }), if rank == 2 { 3 * LEN } else { 0 }),
        ];
        for (keys, moved) in cases {
            let (queue, before) = (group.queue().clone(), group.traffic().bytes);
            let (keys, values) =
                (queue.upload(&keys).unwrap(), queue.alloc::<[u32; 15]>(keys.len()).unwrap());
            let sorted = group.sort_pairs(&keys, &values, Ascending).unwrap();
            assert_eq!((sorted.items.0.len(), sorted.offset), (LEN, rank * LEN));
            let besides = (group.traffic().bytes - before).checked_sub(64 * moved as u64);
            assert!(besides.is_some_and(|bytes| bytes < SEARCH_BYTES), "{besides:?}");
        }
    });
}
