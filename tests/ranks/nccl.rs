//! A process for each rank, on the real NCCL. With fewer GPUs than ranks, they share them and talk over the loopback.

use crate::calls::{input, items, stop_at};
use crate::rank::{PATIENCE, run};
use crate::{answers, failures};
use cudarc::nccl::{Comm, Id, ReduceOp, result, sys};
use harness::ranks::{Seat, launch};
use std::process::{self, ExitStatus};
use std::time::{Duration, Instant};
use std::{ptr, thread};
use warpfold::Direction::Ascending;
use warpfold::backend::Cudarc;
use warpfold::expr::{col, index};
use warpfold_nccl::{Error, Group};

const TIMEOUT: Duration = Duration::from_secs(8);

/// Enough for the exchange of a sort to take a while.
const LEN: usize = 1 << 26;

/// Runs the current test again on each of so many `ranks`. In those processes, it runs the `test` and returns nothing.
fn statuses(ranks: usize, test: impl FnOnce(&Seat)) -> Option<Vec<ExitStatus>> {
    if let Some(seat) = Seat::own() {
        test(&seat);
        return None;
    }
    let name = thread::current().name().unwrap().to_owned();
    Some(launch(ranks, &["--ignored", "--exact", "--quiet", &name].map(Into::into)).unwrap())
}

fn on_processes(ranks: usize, test: impl FnOnce(&Seat)) {
    let statuses = statuses(ranks, test).unwrap_or_default();
    assert!(statuses.iter().all(ExitStatus::success), "{statuses:?}");
}

fn join(seat: &Seat) -> Group<Cudarc> {
    Group::join(&seat.queue().unwrap(), seat.id().unwrap(), seat.rank, seat.ranks, PATIENCE)
        .unwrap()
}

fn everything(seat: &Seat) {
    let mut group = join(seat);
    run(&mut group, &answers::all(), 2);
    failures::survivable(&mut group);
}

/// Asserts that a sort ends the group in time, and leaves the input and the queue as they were.
fn gives_up(group: &mut Group<Cudarc>) {
    let (x, start) = (input(group, LEN), Instant::now());
    let error = group.sort_keys(&x, Ascending).unwrap_err();
    assert!(start.elapsed() < 3 * TIMEOUT, "{error}");
    assert!(matches!(error, Error::Timeout { .. } | Error::Transport { .. }), "{error}");
    assert_eq!(group.max(&x), Err(Error::Ended));
    assert_eq!(group.queue().download(&x).unwrap(), items(group.rank(), LEN));
}

/// A group whose timeout is short, as its sort is compiled. Returns that sort's rounds.
fn warm(group: &mut Group<Cudarc>) -> u64 {
    let before = group.traffic().rounds;
    group.sort_keys(&input(group, LEN), Ascending).unwrap();
    group.set_timeout(TIMEOUT);
    group.traffic().rounds - before
}

fn kill() {
    process::Command::new("kill").args(["-KILL", &process::id().to_string()]).status().unwrap();
}

fn kill_soon() {
    thread::spawn(|| {
        thread::sleep(Duration::from_millis(10));
        kill();
    });
}

/// Rank 1 gets to `stop` when a sort has so many rounds `left`.
fn killed(ranks: usize, left: fn(u64) -> u64, stop: fn()) {
    let statuses = statuses(ranks, |seat| {
        let mut group = join(seat);
        let rounds = warm(&mut group);
        if seat.rank == 1 {
            stop_at(&mut group, rounds - left(rounds), stop);
        }
        gives_up(&mut group);
    });
    let codes = statuses.map(|statuses| Vec::from_iter(statuses.iter().map(ExitStatus::code)));
    assert!(
        codes.iter().flatten().enumerate().all(|(rank, &code)| code == (rank != 1).then_some(0)),
        "{codes:?}"
    );
}

macro_rules! on_nccl {
    ($($name:ident: $test:expr;)*) => {$(
        #[test]
        #[ignore = "needs a GPU and NCCL"]
        fn $name() {
            $test
        }
    )*};
}

on_nccl! {
    two_ranks: on_processes(2, everything);
    three_ranks: on_processes(3, everything);
    four_ranks: on_processes(4, everything);
    a_rank_is_killed_before_a_call: killed(4, |rounds| rounds, kill);
    a_rank_is_killed_during_the_exchange: killed(3, |_| 2, kill_soon);
    a_rank_never_joins: on_processes(2, never_joins);
    a_timeout_spares_cudarcs_communicator: on_processes(2, beside_cudarc);
    a_timeout_spares_a_raw_communicator: on_processes(3, beside_raw);
    one_message_passes_four_gib: on_processes(2, huge);
}

fn never_joins(seat: &Seat) {
    if seat.rank == 0 {
        let joined = Group::join(&seat.queue().unwrap(), seat.id().unwrap(), 0, 2, TIMEOUT);
        assert!(matches!(joined, Err(Error::Timeout { .. })), "{joined:?}");
    }
}

/// Rank 1 comes too late for a call.
fn with_a_late_rank(mut group: Group<Cudarc>) {
    warm(&mut group);
    if group.rank() == 1 {
        thread::sleep(2 * TIMEOUT);
    }
    gives_up(&mut group);
}

fn beside_cudarc(seat: &Seat) {
    let (queue, id) =
        (seat.queue().unwrap(), Id::uninit(bytemuck::cast(seat.id().unwrap().to_bytes())));
    let theirs = Comm::from_rank(queue.stream().clone(), seat.rank, seat.ranks, id).unwrap();
    with_a_late_rank(Group::from_cudarc(&queue, &theirs, PATIENCE).unwrap());

    // This time rank 1 is late for the broadcast on their own communicator, and then makes up for it.
    if seat.rank == 0 {
        let joined = Group::from_cudarc(&queue, &theirs, Duration::from_millis(100));
        assert!(matches!(joined, Err(Error::Timeout { .. })), "{joined:?}");
    } else {
        thread::sleep(TIMEOUT / 2);
        theirs.broadcast_in_place(&mut queue.stream().alloc_zeros::<u8>(128).unwrap(), 0).unwrap();
    }

    let mut ones = queue.stream().clone_htod(&[1_u32]).unwrap();
    theirs.all_reduce_in_place(&mut ones, &ReduceOp::Sum).unwrap();
    assert_eq!(queue.download(&ones).unwrap(), [seat.ranks as u32]);
}

fn beside_raw(seat: &Seat) {
    let (queue, mut theirs) = (seat.queue().unwrap(), ptr::null_mut());
    let id = sys::ncclUniqueId { internal: bytemuck::cast(seat.id().unwrap().to_bytes()) };
    // SAFETY: the pointer is to a local, and the communicator lives to the end of the process.
    let from_raw = unsafe {
        result::comm_init_rank(&mut theirs, seat.ranks as i32, id, seat.rank as i32).unwrap();
        || Group::from_raw(&queue, theirs.cast(), PATIENCE).unwrap()
    };
    with_a_late_rank(from_raw());

    // So it can make a new group.
    let mut group = from_raw();
    assert_eq!(group.sum(&queue.upload(&[1_u32]).unwrap()), Ok(seat.ranks as u32));
}

/// Rank 0 has more than 2^33 bytes, and so sends more than 2^32 of them to rank 1. Indices pass 2^32 too.
fn huge(seat: &Seat) {
    const LEN: usize = (1 << 33) + (1 << 20);
    let mut group = join(seat);
    let queue = group.queue().clone();
    let keys = queue.evaluate(&index(if seat.rank == 0 { LEN } else { 0 }).cast::<u8>()).unwrap();
    let sorted = group.sort_keys(&keys, Ascending).unwrap();
    assert_eq!((sorted.items.len(), sorted.total), (LEN / 2, LEN));
    let expected = ((index(LEN / 2) + sorted.offset as u64) / (LEN / 256) as u64).cast::<u8>();
    assert_eq!(group.sum(&col(&sorted.items).ne(expected)), Ok(0_u64));
    assert_eq!(group.arg_max(&sorted.items), Ok(Some((LEN / 256 * 255, 255))));
    warpfold_tests::refused(group.top_k::<_, u32>(&sorted.items, 1, Ascending), "use 64 bits");
}
