//! Ranks that refuse, run out of memory, disagree, hang or die.

use crate::calls::{calls, input};
use crate::rank::on_threads;
use warpfold::Direction::{Ascending, Descending};
use warpfold::expr::col;
use warpfold::{DeviceTransform, Is, Plus};
use warpfold_nccl::{Error, Group};
use warpfold_tests::{Tested, on_every_backend, refused};

on_every_backend!(what_all_ranks_hear_of);

fn what_all_ranks_hear_of<B: Tested>() {
    on_threads::<B, _>(3, |mut group| survivable(&mut group));
}

/// The errors that leave a group of two or more ranks working.
pub fn survivable<B: Tested>(group: &mut Group<B>) {
    let (queue, last) = (group.queue().clone(), group.ranks() - 1);
    let (x, is_odd) = (input(group, 100), group.rank() == last);
    let part = x.view().slice(usize::from(is_odd)..).unwrap();
    let says = |cause: &str| format!("rank {last}: {cause}");

    // One rank refuses an argument, finds bad data, or asks for more memory than there is.
    let error = group.sort_pairs(&x, &part, Ascending).unwrap_err();
    assert_eq!(
        error.to_string(),
        says("`values` is 99 items long; it must be as long as `keys`, which has 100")
    );
    assert_eq!(matches!(error, Error::ThisRank { .. }), is_odd);
    refused(
        group.inclusive_sum::<_, i32>(&(col(&x) / i32::from(!is_odd))),
        &says("`divisor` has 0"),
    );
    refused(group.histogram_even(&x, usize::from(!is_odd), 0..9), &says("`bins` is 0"));
    if B::ON_GPU {
        let rows = warpfold::expr::index(if is_odd { 1 << 38 } else { 1 });
        refused(group.sort_keys(&rows, Ascending), &says("out of memory"));
    }

    // They differ in the call, a type or an argument.
    let calls = calls();
    for (index, &(name, call)) in calls.iter().enumerate() {
        let (other_name, other) = calls[(index + 1) % calls.len()];
        let error = if is_odd { other(group, &x) } else { call(group, &x) }.unwrap_err();
        let Error::Disagreement { ranks, calls, .. } = &error else { panic!("{error}") };
        assert!(
            *ranks == [0, last] && calls[0].starts_with(name) && calls[1].starts_with(other_name),
            "{error}"
        );
    }
    let sum =
        if is_odd { group.sum::<_, i32>(&x).map(drop) } else { group.sum::<_, i64>(&x).map(drop) };
    refused(
        sum,
        &format!("rank 0 calls `sum::<i32, i64>()`, but rank {last} calls `sum::<i32, i32>()`"),
    );
    let odd = i32::from(is_odd);
    let differing = [
        group.sort_keys(&x, if is_odd { Descending } else { Ascending }).map(drop),
        group.top_k::<_, u32>(&x, 1 + odd as usize, Ascending).map(drop),
        group.nth(&x, &vec![0; 1024 + odd as usize], Ascending).map(drop),
        group.count_if(&x, Is::less_than(odd)).map(drop),
        group.reduce(&x, Plus, odd).map(drop),
        group.histogram_even(&x, 4, odd..9).map(drop),
        group.histogram_range(&x, &Vec::from_iter((0..999).chain([1000 + odd]))).map(drop),
    ];
    differing.into_iter().for_each(|result| refused(result, &format!("but rank {last} calls")));

    // They all refuse.
    let total = 100 * group.ranks();
    refused(
        group.nth(&x, &[0, total], Ascending),
        &format!("`rank` is {total}; it must be below the number of keys in all shards"),
    );
    refused(group.nth(&x, &[0; 1025], Ascending), "`ranks` is 1025 long; it must be at most 1024");
    let mut gather = |index: i32| group.gather(&x, &queue.upload(&[0, index]).unwrap());
    refused(gather(total as i32), &format!("`index` is {total}"));
    refused(gather(-1), "`index` is -1");
    refused(gather(odd), &format!("`indices` is different on ranks 0 and {last}"));

    // Bad data of the user's own plan is still theirs to find, and the group works.
    let (gather, mut output) =
        (DeviceTransform::gather(&queue, 1).unwrap(), queue.alloc(1).unwrap());
    let mut temp = queue.temp_storage(gather.temp_storage_bytes()).unwrap();
    gather.run(&mut temp, &x, &queue.upload(&[100_u32]).unwrap(), &mut output).unwrap();
    assert_eq!(group.sort_keys(&x, Ascending).unwrap().total, total);
    refused(queue.synchronize(), "`indices` has 100");
}

#[cfg(feature = "emulator")]
mod on_the_emulator {
    use super::*;
    use crate::calls::{items, stop_at};
    use crate::rank::PATIENCE;
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::Barrier;
    use std::time::Duration;
    use warpfold::{Emulator, Queue};
    use warpfold_nccl::UniqueId;

    #[test]
    fn a_rank_may_run_out_of_memory_at_any_allocation() {
        for (name, call) in calls::<Emulator>() {
            on_threads(3, |mut group: Group<Emulator>| {
                let (x, queue) = (input(&group, 50), group.queue().clone());
                for allocations in 0.. {
                    queue.release_memory().unwrap();
                    queue.stream().__ration((group.rank() == 1).then_some(allocations));
                    let result = call(&mut group, &x);
                    queue.stream().__ration(None);
                    assert_eq!(queue.download(&x).unwrap(), items(group.rank(), 50));
                    if result.is_ok() {
                        return assert_ne!(allocations, 0, "{name} never ran short");
                    }
                    refused(result, "rank 1: out of memory");
                }
            });
        }
    }

    #[test]
    fn a_rank_may_die_at_any_round() {
        for (name, call) in calls::<Emulator>() {
            let whole = |mut group: Group<Emulator>| {
                let x = input(&group, 50);
                call(&mut group, &x).map(|()| group.traffic().rounds).unwrap()
            };
            for round in 0..on_threads(3, whole)[0] {
                on_threads(3, |mut group: Group<Emulator>| {
                    let x = input(&group, 50);
                    if group.rank() == 1 {
                        stop_at(&mut group, round, || resume_unwind(Box::new(())));
                        catch_unwind(AssertUnwindSafe(|| call(&mut group, &x))).unwrap_err();
                    } else {
                        refused(call(&mut group, &x), "has left the group");
                    }
                    assert_eq!(call(&mut group, &x), Err(Error::Ended), "{name} at round {round}");
                    assert_eq!(group.queue().download(&x).unwrap(), items(group.rank(), 50));
                });
            }
        }
    }

    #[test]
    fn a_rank_that_hangs_is_given_up_on() {
        let has_given_up = Barrier::new(2);
        on_threads(2, |mut group: Group<Emulator>| {
            let x = input(&group, 50);
            if group.rank() == 0 {
                group.set_timeout(Duration::from_millis(50));
                let result = group.sort_keys(&x, Ascending);
                has_given_up.wait();
                refused(result, "did not all answer within 50ms");
            } else {
                has_given_up.wait();
                refused(group.sort_keys(&x, Ascending), "rank 0 has left the group");
            }
            assert!(group.has_ended());
        });
    }

    #[test]
    fn joining_names_what_is_wrong() {
        let queue = Queue::new(Emulator::new()).unwrap();
        let join = |rank, ranks| {
            Group::join(&queue, UniqueId::from_bytes([7; 128]), rank, ranks, PATIENCE)
        };
        refused(join(0, 0), "`ranks` is 0");
        refused(join(0, usize::MAX), "it must be from 1 to 1048576");
        refused(join(3, 3), "`rank` is 3; it must be below `ranks`");
        refused(join(0, 2), "`queue` is on the emulator");
        refused(join(1, 2), "in another process than rank 0, unless NCCL_P2P_DIRECT_DISABLE is 1");
    }

    #[test]
    fn a_missing_library_is_named() {
        // SAFETY: this is NCCL's name, and it stays loaded.
        let is_missing =
            unsafe { libloading::Library::new("libnccl.so.2") }.map(std::mem::forget).is_err();
        if is_missing {
            refused(UniqueId::new(), "cannot load NCCL: libnccl.so.2");
        }
    }
}
