//! One call of each shape, for the tests that are about all of them.

use warpfold::Direction::Ascending;
use warpfold::expr::{col, index};
use warpfold::{Backend, Buffer, Extreme, Is, Plus};
use warpfold_nccl::{Group, Result};

pub type Call<B> = fn(&mut Group<B>, &Buffer<B, i32>) -> Result<()>;

pub fn calls<B: Backend>() -> Vec<(&'static str, Call<B>)> {
    vec![
        ("sum", |group, x| group.sum::<_, i64>(x).map(drop)),
        ("min_max", |group, x| group.min_max(x).map(drop)),
        ("arg_max", |group, x| group.arg_max(x).map(drop)),
        ("reduce", |group, x| group.reduce(x, Plus, 1).map(drop)),
        ("histogram_even", |group, x| group.histogram_even(x, 100, 0..100).map(drop)),
        ("weighted_histogram", |group, x| {
            group.weighted_histogram(x, &[col(x)], 4, 0..100).map(drop)
        }),
        ("inclusive_sum", |group, x| group.inclusive_sum::<_, i32>(x).map(drop)),
        ("exclusive_scan", |group, x| group.exclusive_scan(x, Extreme::max(), 0).map(drop)),
        ("select_if", |group, x| group.select_if(x, Is::less_than(0)).map(drop)),
        ("select_indices", |group, x| group.select_indices(x, Is::less_than(0)).map(drop)),
        ("select_unique", |group, x| group.select_unique(x).map(drop)),
        ("sum_by_key", |group, x| group.sum_by_key::<_, _, i64>(x, x).map(drop)),
        ("top_k", |group, x| group.top_k::<_, u32>(x, 5, Ascending).map(drop)),
        ("nth", |group, x| group.nth(x, &[1, 7], Ascending).map(drop)),
        ("gather", |group, x| group.gather(x, &(index(2) * 7)).map(drop)),
        ("sort_keys", |group, x| group.sort_keys(x, Ascending).map(drop)),
        ("sort_pairs", |group, x| group.sort_pairs(x, x, Ascending).map(drop)),
    ]
}

/// Random items that differ from rank to rank.
pub fn items(rank: usize, len: usize) -> Vec<i32> {
    let mut rng = fastrand::Rng::with_seed(rank as u64);
    (0..len).map(|_| rng.i32(..)).collect()
}

pub fn input<B: Backend>(group: &Group<B>, len: usize) -> Buffer<B, i32> {
    group.queue().upload(&items(group.rank(), len)).unwrap()
}

/// Has this rank `stop` once so many more `rounds` are over, before it takes part in the next.
pub fn stop_at<B: Backend>(group: &mut Group<B>, rounds: u64, stop: fn()) {
    let mut begun = 0;
    group.__watch(Box::new(move |is_before| {
        begun += u64::from(is_before);
        if is_before && begun == rounds + 1 {
            stop();
        }
    }));
}
