//! The inputs and outputs of one run of any primitive. All are at odd addresses, and every input has its length on the device.

use bytemuck::Pod;
use fastrand::Rng;
use std::cell::RefCell;
use std::ops::Range;
use warpfold::{Backend, Buffer, Counted, Queue, Segments, View, ViewMut};
use warpfold_tests::kernels::Point;

/// What outputs hold before a run.
pub const DIRT: u32 = 0xa5a5_a5a5;

/// The most segments of an input of `n` items.
pub fn segments_for(n: usize) -> usize {
    1 + n / 50
}

/// Declares the columns on the host and on the device, from the value of each in a `row`.
macro_rules! columns {
    (|$rng:ident, $len:ident, $row:ident| $($(#[$doc:meta])* $name:ident: $ty:ty = $value:expr,)*) => {
        /// What counts of the inputs, on the host.
        pub struct Frame {
            /// The length of the buffers.
            pub n: usize,
            $($(#[$doc])* pub $name: Vec<$ty>,)*
            /// These cover all that counts.
            pub offsets: Vec<u32>,
        }

        pub struct Memory<B> {
            n: usize,
            $($name: Buffer<B, $ty>,)*
            offsets: Buffer<B, u32>,
            count: Buffer<B, u64>,
        }

        pub struct Inputs<'a, B> {
            pub n: usize,
            $(pub $name: &'a Counted<'a, View<'a, B, $ty>, Buffer<B, u64>>,)*
            pub segments: Segments<'a, B, u32>,
            /// The first three of the `indices`.
            pub ranks: &'a Counted<'a, View<'a, B, u32>, Buffer<B, u64>>,
        }

        impl<B: Backend> Memory<B> {
            pub fn new(queue: &Queue<B>, n: usize) -> Self {
                let (offsets, count) = (queue.alloc(segments_for(n) + 2).unwrap(), queue.alloc(1).unwrap());
                Self { n, $($name: queue.alloc(n + 1).unwrap(),)* offsets, count }
            }

            /// Writes new inputs, of which `len` items count.
            pub fn fill(&mut self, queue: &Queue<B>, $len: usize, $rng: &mut Rng) -> Frame {
                let n = self.n;
                let mut offsets = Vec::from_iter((1..segments_for(n)).map(|_| $rng.u32(..=$len as u32)).chain([0, $len as u32]));
                offsets.sort();
                queue.upload_into(&offsets, &mut self.offsets.view_mut().slice(1..).unwrap()).unwrap();
                queue.upload_into(&[$len as u64], &mut self.count).unwrap();
                $(let mut $name = Vec::from_iter((0..n).map(|$row| { let _ = $row; $value }));
                queue.upload_into(&$name, &mut self.$name.view_mut().slice(1..).unwrap()).unwrap();
                $name.truncate($len);)*
                Frame { n, $($name,)* offsets }
            }

            pub fn lend<R>(&self, work: impl FnOnce(&Inputs<'_, B>) -> R) -> R {
                let ($($name,)*) = ($(self.$name.view().slice(1..).unwrap(),)*);
                let (offsets, ranks) = (self.offsets.view().slice(1..).unwrap(), self.indices.view().slice(1..=self.n.min(3)).unwrap());
                let (segments, ranks) = (Segments::offsets(&offsets), &Counted::new(&ranks, &self.count));
                work(&Inputs { n: self.n, $($name: &Counted::new(&$name, &self.count),)* segments, ranks })
            }
        }
    };
}

columns! { |rng, len, row|
    /// From 1 to 1,000.
    x: u32 = rng.u32(1..=1000),
    /// Sorted, in short runs.
    keys: u32 = (row as u32 + rng.u32(..2)) / 3,
    flags: u8 = rng.u8(..3),
    lengths: u32 = rng.u32(..3),
    /// Those that count are a permutation.
    indices: u32 = ((len / 2 + row * 1_000_003) % len.max(1)) as u32,
    points: Point = Point { x: row as f32, y: 0.0, z: rng.i8(..).into() },
}

impl Frame {
    pub fn segments(&self) -> Vec<Range<usize>> {
        self.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize).collect()
    }
}

/// Hands out the outputs of a run from one dirty arena, with gaps between them.
pub struct Outputs<'a, B> {
    n: usize,
    first_address: u64,
    rest: RefCell<ViewMut<'a, B, u8>>,
    starts: RefCell<Vec<usize>>,
}

impl<'a, B: Backend> Outputs<'a, B> {
    /// Enough for any run on `n` items.
    pub fn dirt(n: usize) -> Vec<u8> {
        vec![DIRT as u8; 14 * n + 4096]
    }

    pub fn new(n: usize, arena: ViewMut<'a, B, u8>) -> Self {
        Self { n, first_address: arena.address(), rest: arena.into(), starts: RefCell::default() }
    }

    pub fn of<T: Pod>(&self, len: usize) -> ViewMut<'a, B, T> {
        let output = self.rest.borrow_mut().take::<T>(len + 1).unwrap().slice(1..).unwrap();
        self.starts.borrow_mut().push((output.address() - self.first_address) as usize);
        output
    }

    pub fn one<T: Pod>(&self) -> ViewMut<'a, B, T> {
        self.of(1)
    }

    pub fn items<T: Pod>(&self) -> ViewMut<'a, B, T> {
        self.of(self.n)
    }

    pub fn totals<T: Pod>(&self) -> ViewMut<'a, B, T> {
        self.of(segments_for(self.n))
    }

    /// Where each output begins in the arena.
    pub fn starts(self) -> Vec<usize> {
        self.starts.into_inner()
    }
}

/// Asserts that the outputs at these `starts` begin with what is `expected`, and that nothing else in the `arena` was written.
#[track_caller]
pub fn check(context: &str, arena: &[u8], starts: &[usize], expected: &[Vec<u8>]) {
    assert_eq!(starts.len(), expected.len(), "{context}");
    let mut whole = vec![DIRT as u8; arena.len()];
    starts
        .iter()
        .zip(expected)
        .for_each(|(&start, bytes)| whole[start..][..bytes.len()].copy_from_slice(bytes));
    if arena != whole {
        let at = arena.iter().zip(&whole).position(|(a, b)| a != b).unwrap();
        panic!(
            "{context}: byte {at} is {}, not {}; the outputs begin at {starts:?}",
            arena[at], whole[at]
        );
    }
}
