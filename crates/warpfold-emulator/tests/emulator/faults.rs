//! Bad accesses, divergence and deadlock.

use crate::run;
use std::cell::RefCell;
use std::collections::HashSet;
use warpfold_emulator::{Fault, Space, memory, thread};

#[test]
fn lanes_exchange_values() {
    let result = run(0, |_| {
        assert_eq!(thread::shuffle(thread::index(), 5), thread::index() / 32 * 32 + 5);
        assert_eq!(thread::ballot(thread::index() % 32 < 3), 0b111);
    });
    assert_eq!(result, Ok(()));
}

#[test]
fn bad_accesses_are_faults() {
    let problem = |kernel: fn(u64)| match run(0, kernel) {
        Err(Fault::Access { problem, .. }) => problem,
        other => panic!("{other:?}"),
    };
    assert_eq!(
        problem(|at| memory::read(Space::Global, at + 40, &mut [0], 1)),
        "out-of-bounds global"
    );
    assert_eq!(problem(|at| memory::write(Space::Global, at + 32, &[0], 1)), "read-only global");
    assert_eq!(problem(|at| memory::read(Space::Global, at + 2, &mut [0; 4], 4)), "misaligned");
    assert_eq!(problem(|_| memory::write(Space::Shared, 14, &[0; 4], 1)), "out-of-bounds shared");
}

#[test]
fn divergence_is_a_fault() {
    let kernels: [fn(u64); 3] = [
        |_| _ = (thread::index() < 32).then(thread::barrier),
        |_| _ = (thread::index() != 7).then(|| thread::ballot(true)),
        |_| match thread::index() {
            0 => thread::barrier(),
            _ => thread::barrier(),
        },
    ];
    for kernel in kernels {
        assert!(matches!(run(0, kernel), Err(Fault::Divergence { .. })));
    }
}

#[test]
fn waiting_for_nobody_is_a_deadlock() {
    let result = run(0, |at| {
        while thread::index() == 0 && memory::load_relaxed(at) == 0 {
            thread::pause();
        }
    });
    assert!(matches!(result, Err(Fault::Deadlock { .. })));
}

#[test]
fn shared_memory_starts_as_garbage() {
    let result = run(0, |_| {
        let mut bytes = [0; 16];
        memory::read(Space::Shared, 0, &mut bytes, 1);
        assert_ne!(bytes, [0; 16]);
    });
    assert_eq!(result, Ok(()));
}

#[test]
fn seeds_differ_and_replay() {
    let order = |seed| {
        let order = RefCell::new(Vec::new());
        run(seed, |_| order.borrow_mut().push((thread::block_index(), thread::index()))).unwrap();
        order.into_inner()
    };
    assert_eq!(order(3), order(3));
    assert_eq!((0..8).map(order).collect::<HashSet<_>>().len(), 8);
}

#[test]
#[should_panic(expected = "from the kernel")]
fn a_panic_reaches_the_caller() {
    let _ = run(0, |_| {
        thread::barrier();
        panic!("from the kernel");
    });
}
