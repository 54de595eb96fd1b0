//! One run of a property: seeded data in misaligned, dirty and guarded memory.

use super::Tested;
use bytemuck::Pod;
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::marker::PhantomData;
use std::ops::Range;
use warpfold::{Buffer, Queue, Temp, TempStorage, View, ViewMut};

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The length, unless that is too many bytes of a large item.
    pub len: usize,
    /// Picks among a check's kernels, from 0 to 3.
    pub variant: u8,
    pub seed: u64,
}

pub type Check<B> = (&'static str, fn(&mut Trial<B>));

/// Runs each check on `cases` cases, with lengths around every vector, warp, tile and grid boundary.
pub fn property<B: Tested>(cases: u32, checks: &[Check<B>]) {
    // Every boundary is a power of two times a small factor, or times the number of multiprocessors.
    let (doublings, factors) =
        if B::ON_GPU { (0..=16_u32, [1, 1, 3, 5, 12, 33]) } else { (0..=14, [1, 1, 1, 3, 6, 12]) };
    let boundary = (doublings, prop::sample::select(factors.to_vec()), 0..5_usize);
    let near_boundary = boundary
        .prop_map(|(doublings, factor, past)| ((factor << doublings) + past).saturating_sub(2));
    let strategy =
        (prop_oneof![2 => near_boundary, 1 => 0..70_000_usize], 0..4_u8, any::<u64>().no_shrink());

    for (index, &(name, check)) in checks.iter().enumerate() {
        let rng_seed = RngSeed::Fixed(index as u64 + 1000 * name.len() as u64);
        let config = Config {
            cases,
            rng_seed,
            failure_persistence: None,
            max_shrink_iters: 16,
            ..Config::default()
        };
        let result = TestRunner::new(config).run(&strategy, |(len, variant, seed)| {
            check(&mut Trial::new(B::queue(seed), Case { len, variant, seed }));
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{name}, with (len, variant, seed): {failure}"));
    }
}

pub struct Trial<B> {
    /// Whether the check has cut its input into segments.
    pub(super) has_segments: bool,
    pub queue: Queue<B>,
    pub case: Case,
    pub rng: Rng,
    /// The storage of every run, if they are to share one.
    owned: Option<TempStorage<B>>,
}

const GUARD: usize = 256;
const DIRT: u8 = 0xa5;

/// Items between guard bytes.
pub struct Guarded<B, T> {
    queue: Queue<B>,
    bytes: Buffer<B, u8>,
    start: usize,
    item: PhantomData<T>,
}

impl<B: Tested, T: Pod> Guarded<B, T> {
    pub fn view(&self) -> View<'_, B, T> {
        self.bytes.view().slice(self.start..self.bytes.len() - GUARD).unwrap().cast().unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, B, T> {
        let end = self.bytes.len() - GUARD;
        self.bytes.view_mut().slice(self.start..end).unwrap().cast().unwrap()
    }

    /// The first `len` items. Asserts that the rest and the guards are untouched.
    #[track_caller]
    pub fn first(&self, len: usize) -> Vec<T> {
        let bytes = self.queue.download(&self.bytes).unwrap();
        let end = self.start + len.min(self.view().len()) * size_of::<T>();
        assert!(
            bytes[..self.start].iter().chain(&bytes[end..]).all(|&byte| byte == DIRT),
            "a write went astray"
        );
        bytemuck::pod_collect_to_vec(&bytes[self.start..end])
    }

    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        self.first(usize::MAX)
    }

    /// Asserts that each of the `segments` holds what `f` gives for it, and that nothing else was written.
    #[track_caller]
    pub fn expect_in(&self, segments: &[Range<usize>], f: impl Fn(Range<usize>) -> Vec<T> + Sync)
    where
        T: Send,
    {
        let untouched =
            bytemuck::pod_collect_to_vec(&vec![DIRT; self.view().len() * size_of::<T>()]);
        self.expect(&warpfold_reference::replace_segments(untouched, segments, f));
    }

    /// Asserts that it holds as much of `expected` as fits, and that nothing else was written.
    #[track_caller]
    pub fn expect(&self, expected: &[T]) {
        super::same(
            &self.first(expected.len()),
            &expected[..expected.len().min(self.view().len())],
        );
    }
}

impl<B: Tested> Trial<B> {
    pub fn new(queue: Queue<B>, case: Case) -> Self {
        Self { has_segments: false, queue, case, rng: Rng::with_seed(case.seed), owned: None }
    }

    /// A trial for a test that makes its own data.
    pub fn plain() -> Self {
        Self::seeded(0)
    }

    pub fn seeded(seed: u64) -> Self {
        Self::new(B::queue(seed), Case { len: 0, variant: 0, seed })
    }

    pub fn owning_temp(self) -> Self {
        Self { owned: Some(self.queue.temp_storage(8 << 20).unwrap()), ..self }
    }

    pub fn len_of<T>(&self) -> usize {
        self.case.len.min(if B::ON_GPU { 32 << 20 } else { 1 << 20 } / size_of::<T>())
    }

    /// A limit that is sometimes tight.
    pub fn max_items(&mut self, len: usize) -> usize {
        len + [0, 0, 1, len, 1 << 22][self.rng.usize(..5)]
    }

    /// Room for an output of `len`, which is sometimes too little.
    pub fn room_for(&mut self, len: usize) -> usize {
        [len, len, len + 9, self.rng.usize(..=len)][self.rng.usize(..4)]
    }

    fn guarded(&mut self, items: &[u8], align: usize) -> (Buffer<B, u8>, usize) {
        let start = GUARD + if self.rng.bool() { 0 } else { align * self.rng.usize(..37) };
        (self.queue.upload(&[&vec![DIRT; start], items, &[DIRT; GUARD]].concat()).unwrap(), start)
    }

    /// `items` on the device, half the time at an address that has only their own alignment.
    pub fn input<T: Pod>(&mut self, items: &[T]) -> Guarded<B, T> {
        let (bytes, start) = self.guarded(bytemuck::cast_slice(items), align_of::<T>());
        Guarded { queue: self.queue.clone(), bytes, start, item: PhantomData }
    }

    /// Dirty memory for `len` items.
    pub fn output<T: Pod>(&mut self, len: usize) -> Guarded<B, T> {
        let (bytes, start) = self.guarded(&vec![DIRT; len * size_of::<T>()], align_of::<T>());
        Guarded { queue: self.queue.clone(), bytes, start, item: PhantomData }
    }

    /// Runs a plan on temp storage of exactly `bytes`, owned or else dirty and borrowed.
    #[track_caller]
    pub fn with_temp(
        &mut self,
        bytes: usize,
        run: &mut dyn FnMut(&mut &mut dyn Temp<B>) -> warpfold::Result<()>,
    ) {
        let mut run = |mut temp: &mut dyn Temp<B>| run(&mut temp).unwrap();
        if let Some(shared) = &mut self.owned {
            run(shared);
        } else if self.rng.bool() {
            run(&mut self.queue.temp_storage(bytes).unwrap());
        } else {
            let mut temp = self.output::<u8>(bytes);
            run(&mut temp.view_mut());
            temp.read();
        }
    }

    /// Runs a plan on dirty temp storage of exactly `bytes`, and asserts that the next wait reports this `cause`.
    #[track_caller]
    pub fn reports(
        &mut self,
        cause: &str,
        bytes: usize,
        run: &mut dyn FnMut(&mut ViewMut<'_, B, u8>) -> warpfold::Result<()>,
    ) {
        let mut temp = self.output(bytes);
        run(&mut temp.view_mut()).unwrap();
        crate::refused(self.queue.synchronize(), cause);
        temp.read();
    }

    /// A count on the device for an input of `len`, and the length that it leaves.
    pub fn limit(&mut self, len: usize) -> (Buffer<B, u64>, usize) {
        let count = [len as u64, u64::MAX, self.rng.u64(..=len as u64), self.rng.u64(..3)]
            [self.rng.usize(..4)];
        (self.queue.upload(&[count]).unwrap(), len.min(count as usize))
    }
}
