//! The promises that hold on every back end.

use crate::frame::{Memory, Outputs, check};
use crate::table::{Planned, Primitive, table};
use fastrand::Rng;
use std::collections::BTreeSet;
use warpfold::{Error, Queue, Temp, ViewMut};
use warpfold_tests::{Tested, on_every_backend, refused};

on_every_backend!(
    any_count_on_dirty_borrowed_storage,
    all_share_one_owned_storage,
    a_refused_run_changes_nothing,
    a_size_past_the_limit_is_refused,
    temp_storage_grows_no_faster_than_the_input,
    every_plan_has_a_row,
);

pub fn planned<B: Tested>(
    queue: &Queue<B>,
    row: &Primitive<B>,
    memory: &Memory<B>,
    max_items: usize,
) -> Planned<B> {
    memory.lend(|inputs| (row.plan)(queue, max_items, inputs)).unwrap()
}

/// Runs a `row` on `len` of `n` new items and checks it, on `owned` storage or else on exactly enough dirty bytes.
pub fn trial<B: Tested>(
    queue: &Queue<B>,
    row: &Primitive<B>,
    (n, len): (usize, usize),
    rng: &mut Rng,
    owned: Option<&mut dyn Temp<B>>,
) {
    let mut memory = Memory::new(queue, n);
    let (frame, plan) = (memory.fill(queue, len, rng), planned(queue, row, &memory, n));
    let mut dirt = vec![0; if owned.is_some() { 1 } else { 1 + plan.temp_bytes }];
    rng.fill(&mut dirt);
    let (mut borrowed, mut arena) =
        (queue.upload(&dirt).unwrap(), queue.upload(&Outputs::<B>::dirt(n)).unwrap());
    let (borrowed, outputs) =
        (&mut borrowed.view_mut().slice(1..).unwrap(), Outputs::new(n, arena.view_mut()));

    let context = format!("{} of {len} in {n}", plan.name);
    let run = |temp| memory.lend(|inputs| (plan.run)(temp, inputs, &outputs));
    let result = match owned {
        Some(owned) => run(&mut *owned),
        None => run(borrowed),
    };
    result.and_then(|()| queue.synchronize()).expect(&context);
    let starts = outputs.starts();
    check(&context, &queue.download(&arena).unwrap(), &starts, &(row.expected)(&frame));
}

fn long<B: Tested>() -> usize {
    if B::ON_GPU { 300_001 } else { 12_001 }
}

fn any_count_on_dirty_borrowed_storage<B: Tested>() {
    let (queue, mut rng, long) = (B::queue(3), Rng::with_seed(1), long::<B>());
    for row in table() {
        for lengths in [(0, 0), (1, 1), (700, 0), (700, 700), (long, 33), (long, long - 1000)] {
            trial(&queue, &row, lengths, &mut rng, None);
        }
    }
}

fn all_share_one_owned_storage<B: Tested>() {
    let (queue, mut rng, mut table) = (B::queue(1), Rng::with_seed(2), table());
    let memory = Memory::new(&queue, long::<B>());
    let bytes = table.iter().map(|row| planned(&queue, row, &memory, long::<B>()).temp_bytes).max();
    let mut temp = queue.temp_storage(bytes.unwrap()).unwrap();
    for _ in 0..2 {
        rng.shuffle(&mut table);
        for row in &table {
            let n = rng.usize(..=long::<B>());
            trial(&queue, row, (n, rng.usize(..=n)), &mut rng, Some(&mut temp));
        }
    }
}

fn a_refused_run_changes_nothing<B: Tested>() {
    const N: usize = 30_000;
    let (queue, other) = (B::queue(0), B::new_queue(1));
    let mut memory = Memory::new(&queue, N);
    memory.fill(&queue, N, &mut Rng::with_seed(3));
    for row in table() {
        let (plan, short) =
            (planned(&queue, &row, &memory, N), planned(&queue, &row, &memory, N - 1));
        let dirt = Outputs::<B>::dirt(N + plan.temp_bytes);
        let mut arena = queue.upload(&dirt).unwrap();
        // SAFETY: the run that gets it is refused.
        let mut alias = unsafe { ViewMut::from_raw(arena.view().address(), dirt.len()) };
        let mut error = |plan: &Planned<B>, temp: &mut dyn Temp<B>| {
            memory
                .lend(|inputs| (plan.run)(temp, inputs, &Outputs::new(N, arena.view_mut())))
                .expect_err(plan.name)
        };

        let too_many = error(&short, &mut queue.temp_storage(plan.temp_bytes).unwrap());
        assert!(matches!(too_many, Error::TooManyItems { .. }), "{}: {too_many}", plan.name);
        let foreign = error(&plan, &mut other.temp_storage(plan.temp_bytes).unwrap());
        assert!(
            matches!(foreign, Error::ForeignMemory { argument: "temp", .. }),
            "{}: {foreign}",
            plan.name
        );
        let overlap = error(&plan, &mut alias);
        assert!(
            matches!(overlap, Error::Overlap { first: "temp", .. }),
            "{}: {overlap}",
            plan.name
        );
        if let Some(bytes) = plan.temp_bytes.checked_sub(1) {
            let too_small = error(&plan, &mut queue.alloc::<u8>(bytes).unwrap());
            assert!(matches!(too_small, Error::TempTooSmall { .. }), "{}: {too_small}", plan.name);
        }
        assert!(queue.download(&arena).unwrap() == dirt, "{}", plan.name);
    }
}

fn a_size_past_the_limit_is_refused<B: Tested>() {
    let queue = B::queue(0);
    Memory::new(&queue, 1).lend(|inputs| {
        for (row, max_items) in
            table().iter().flat_map(|row| [(row, 1 << 43), (row, usize::MAX / 2)])
        {
            refused((row.plan)(&queue, max_items, inputs).map(|plan| plan.name), "`max_");
        }
    });
}

fn temp_storage_grows_no_faster_than_the_input<B: Tested>() {
    let queue = B::queue(3);
    let memory = Memory::new(&queue, 1);
    for row in table() {
        let [small, large] =
            [20_000_000, 200_000_000].map(|max_items| planned(&queue, &row, &memory, max_items));
        // Tiles round up.
        let allowed = small.temp_bytes..=small.temp_bytes * 10 + small.temp_bytes / 100;
        assert!(
            allowed.contains(&large.temp_bytes),
            "{}: {} and {}",
            small.name,
            small.temp_bytes,
            large.temp_bytes
        );
    }
}

fn every_plan_has_a_row<B: Tested>() {
    let name = |line: &'static str| {
        line.split_once(" { fn temp_storage_bytes")?
            .0
            .rsplit_once("<B")?
            .0
            .rsplit_once(' ')
            .map(|parts| parts.1)
    };
    let listed =
        BTreeSet::from_iter(include_str!("../../docs/public-api.txt").lines().filter_map(name));
    let queue = B::queue(0);
    let memory = Memory::new(&queue, 1);
    assert_eq!(
        BTreeSet::from_iter(table().iter().map(|row| planned(&queue, row, &memory, 1).name)),
        listed
    );
}
