//! Each way to order two accesses is accepted, and each part of it that is left out is reported, under every seed.

use crate::run;
use std::cell::RefCell;
use std::collections::HashSet;
use warpfold_emulator::AccessKind::{self, AtomicWrite, Read, Write};
use warpfold_emulator::Space::{self, Global, Shared};
use warpfold_emulator::{Fault, memory, thread};

const SEEDS: std::ops::Range<u64> = 0..32;

#[track_caller]
fn is_ordered(kernel: impl Fn(u64)) {
    for seed in SEEDS {
        assert_eq!(run(seed, &kernel), Ok(()));
    }
}

/// Asserts a race between these two sides, each a kind of access with its block and thread.
#[track_caller]
fn races(sides: [(AccessKind, u32, u16); 2], kernel: impl Fn(u64)) {
    for seed in SEEDS {
        let result = run(seed, &kernel);
        let Err(Fault::Race { first, second, .. }) = result else {
            panic!("seed {seed}: {result:?}")
        };
        let found = [first, second].map(|side| (side.kind, side.block, side.thread));
        assert!(sides.iter().all(|side| found.contains(side)), "seed {seed}: {found:?}");
    }
}

fn is(block: u32, thread: u32) -> bool {
    (thread::block_index(), thread::index()) == (block, thread)
}

#[track_caller]
fn touch(kind: AccessKind, space: Space, address: u64) {
    match kind {
        Read => memory::read(space, address, &mut [0; 4], 4),
        Write => memory::write(space, address, &[1; 4], 4),
        _ => _ = memory::update(space, address, |old: [u8; 4]| old),
    }
}

/// Thread 0 of block 0 makes one access to shared memory, and after `between` thread `other` makes another.
fn in_shared([first, second]: [AccessKind; 2], other: u32, between: fn()) -> impl Fn(u64) {
    move |_| {
        is(0, 0).then(|| touch(first, Shared, 4));
        between();
        is(0, other).then(|| touch(second, Shared, 4));
    }
}

#[test]
fn shared_memory_needs_a_barrier_or_within_a_warp_a_sync() {
    for kinds in
        [[Write, Read], [Read, Write], [Write, Write], [Write, AtomicWrite], [AtomicWrite, Read]]
    {
        let sides = |other| [(kinds[0], 0, 0), (kinds[1], 0, other)];
        is_ordered(in_shared(kinds, 40, || thread::barrier()));
        is_ordered(in_shared(kinds, 9, || thread::sync_warp()));
        is_ordered(in_shared(kinds, 0, || ()));
        races(sides(40), in_shared(kinds, 40, || thread::sync_warp()));
        races(sides(9), in_shared(kinds, 9, || _ = thread::ballot(true)));
        races(sides(9), in_shared(kinds, 9, || _ = thread::shuffle(0, 0)));
        races(sides(9), in_shared(kinds, 9, memory::fence));
    }
    is_ordered(in_shared([Read, Read], 40, || ()));
    is_ordered(in_shared([AtomicWrite, AtomicWrite], 40, || ()));
}

#[test]
fn a_write_is_checked_against_readers_that_others_followed() {
    races([(Read, 0, 40), (Write, 0, 0)], |_| {
        if is(0, 40) || thread::block_index() == 0 && thread::index() < 32 {
            touch(Read, Shared, 0);
        }
        thread::sync_warp();
        is(0, 0).then(|| touch(Write, Shared, 0));
    });
}

#[test]
fn neighbouring_bytes_do_not_race() {
    let write = |byte: u32| memory::write(Shared, byte.into(), &[1], 1);
    is_ordered(|_| _ = (thread::index() < 16).then(|| write(thread::index())));
    races([(Write, 0, 1), (Read, 0, 3)], |_| {
        (thread::block_index() == 0 && thread::index() < 3).then(|| write(thread::index()));
        is(0, 3).then(|| memory::read(Shared, 1, &mut [0], 1));
    });
}

#[test]
fn a_race_names_both_lines() {
    let line = line!();
    let fault = run(0, |_| {
        is(0, 0).then(|| touch(Write, Shared, 8));
        thread::ballot(true);
        is(0, 1).then(|| touch(Read, Shared, 8));
    });
    let message = fault.unwrap_err().to_string();
    let parts = [
        format!(
            "race on Shared memory at 0x8: a write by thread 0 of block 0 at {}:{}:",
            file!(),
            line + 2
        ),
        format!("then a read by thread 1 of block 0 at {}:{}:", file!(), line + 4),
        "with no barrier or warp sync between them".into(),
    ];
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// Block 0 accesses a word, and blocks 1 and 2 each wait for a flag from the one before; block 2 then accesses it too.
/// In each, thread 0 deals with the flags and thread 40 with the word. The step `skipped` is left out.
fn relayed(kinds: [AccessKind; 2], acquire: bool, skipped: Option<u32>) -> impl Fn(u64) {
    move |word| {
        let (block, takes) = (thread::block_index(), |step| skipped != Some(step));
        let flag = |block: u32| word + 8 + 8 * u64::from(block);
        is(0, 40).then(|| touch(kinds[0], Global, word));
        takes(0).then(|| thread::barrier());
        if is(1, 0) || is(2, 0) {
            let load =
                if acquire && takes(block) { memory::load_acquire } else { memory::load_relaxed };
            while load(flag(block - 1)) == 0 {
                thread::pause();
            }
            (!acquire && block == 2 && takes(2)).then(memory::fence);
        }
        if is(0, 0) || is(1, 0) {
            takes(3 + block).then(memory::fence);
            memory::store_relaxed(flag(block), 1);
        }
        takes(5).then(|| thread::barrier());
        is(2, 40).then(|| touch(kinds[1], Global, word));
    }
}

#[test]
fn another_block_needs_a_release_and_an_acquire() {
    for kinds in [[Write, Read], [Read, Write], [Write, AtomicWrite]] {
        for acquire in [false, true] {
            is_ordered(relayed(kinds, acquire, None));
            for skipped in [0, 2, 3, 4, 5] {
                races(
                    [(kinds[0], 0, 40), (kinds[1], 2, 40)],
                    relayed(kinds, acquire, Some(skipped)),
                );
            }
        }
    }
}

#[test]
fn a_fence_releases_only_what_came_before_it() {
    races([(Write, 0, 0), (Read, 1, 0)], |word| {
        if is(0, 0) {
            memory::fence();
            touch(Write, Global, word);
            memory::store_relaxed(word + 8, 1);
        } else if is(1, 0) {
            while memory::load_acquire(word + 8) == 0 {
                thread::pause();
            }
            touch(Read, Global, word);
        }
    });
}

#[test]
fn a_load_may_lag_but_not_behind_what_it_has_acquired() {
    let seen = RefCell::new(HashSet::new());
    is_ordered(|word| {
        if is(0, 0) {
            (1..=2).for_each(|value| memory::store_relaxed(word, value));
            memory::fence();
            (3..=4).for_each(|value| memory::store_relaxed(word, value));
            memory::store_relaxed(word + 8, 1);
        } else if is(1, 0) {
            while memory::load_acquire(word + 8) == 0 {
                thread::pause();
            }
            let value = memory::load_relaxed(word);
            seen.borrow_mut().insert(value);
        }
    });
    assert_eq!(seen.into_inner(), [3, 4].into());
}

#[test]
fn lanes_win_an_atomic_in_any_order() {
    let first_four = |seed| {
        let winners = RefCell::new(Vec::new());
        let result = run(seed, |_| {
            if thread::block_index() == 0 && thread::index() < 4 {
                touch(AtomicWrite, Shared, 0);
                winners.borrow_mut().push(thread::index());
            }
        });
        result.map(|()| winners.into_inner()).unwrap()
    };
    assert_eq!((0..300).map(first_four).collect::<HashSet<_>>().len(), 24);
}
