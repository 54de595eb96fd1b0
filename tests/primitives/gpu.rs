//! The promises that only a GPU can show.

use crate::frame::{Memory, Outputs, check};
use crate::promises::{planned, trial};
use crate::table::table;
use fastrand::Rng;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::{env, io, thread};
use warpfold::backend::Cust;
use warpfold::{Queue, Temp};
use warpfold_tests::{Tested, alone, capture, keep_busy};

#[test]
#[ignore = "needs a GPU"]
fn a_graph_replays_on_new_data_and_counts() {
    const N: usize = 200_001;
    alone(|| {
        let (_context, queue) = (cust::quick_init().unwrap(), Cust::new_queue(0));
        let (mut rng, mut memory, dirt) =
            (Rng::with_seed(4), Memory::new(&queue, N), Outputs::<Cust>::dirt(N));
        let mut arena = queue.upload(&dirt).unwrap();
        for row in table() {
            let plan = planned(&queue, &row, &memory, N);
            let (mut owned, mut borrowed) = (
                queue.temp_storage(plan.temp_bytes).unwrap(),
                queue.alloc_unzeroed(plan.temp_bytes).unwrap(),
            );
            for temp in [&mut owned as &mut dyn Temp<Cust>, &mut borrowed] {
                let outputs = Outputs::new(N, arena.view_mut());
                let replay = capture(queue.stream().as_inner(), || {
                    memory.lend(|inputs| (plan.run)(temp, inputs, &outputs)).unwrap()
                });
                let starts = outputs.starts();
                for len in [N, 0, 77, N / 2] {
                    let frame = memory.fill(&queue, len, &mut rng);
                    queue.upload_into(&dirt, &mut arena).unwrap();
                    replay();
                    check(
                        &format!("{} of {len}", plan.name),
                        &queue.download(&arena).unwrap(),
                        &starts,
                        &(row.expected)(&frame),
                    );
                }
            }
        }
    });
}

/// Runs `test` while another process keeps the card busy.
fn beside_another_process(test: impl FnOnce()) {
    const LOAD: &str = "WARPFOLD_TEST_LOAD";
    if env::var_os(LOAD).is_some() {
        return keep_busy::<Cust>(|| {
            eprintln!("loading");
            io::stdin().read_to_end(&mut Vec::new()).unwrap();
        });
    }
    let mut other = Command::new(env::current_exe().unwrap());
    other
        .args(["--ignored", "--exact", "--no-capture", thread::current().name().unwrap()])
        .env(LOAD, "1");
    let mut other =
        other.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut says = BufReader::new(other.stderr.take().unwrap()).lines();
    assert_eq!(says.next().unwrap().unwrap(), "loading");
    test();
    // The wait closes its input, which ends it.
    assert!(other.wait().unwrap().success());
}

#[test]
#[ignore = "needs a GPU"]
fn random_calls_on_eight_streams_of_a_loaded_card() {
    const CALLS: usize = 500;
    let soak = |queue: Queue<Cust>, seed| {
        let (table, mut rng, mut owned) =
            (table(), Rng::with_seed(seed), queue.temp_storage(64 << 20).unwrap());
        for _ in 0..CALLS {
            let n = rng.usize(..1_000_000) >> rng.u32(..12);
            let (row, len) =
                (&table[rng.usize(..table.len())], if rng.bool() { n } else { rng.usize(..=n) });
            let owned = (rng.u8(..4) != 0).then_some(&mut owned as &mut dyn Temp<Cust>);
            trial(&queue, row, (n, len), &mut rng, owned);
        }
    };
    beside_another_process(|| {
        thread::scope(|scope| {
            (0..8).for_each(|seed| _ = scope.spawn(move || soak(Cust::new_queue(seed), seed)))
        });
    });
}
