//! Seeded items and functions for a trial.

use super::{Item, Tested, Trial};
use crate::kernels::{Affine, Point, Then};
use bytemuck::Pod;
use warpfold::{Direction, Extreme, Is, SortOrder};
use warpfold_reference::{Exact, NumberOrder};

pub type Keep<'a, T> = &'a (dyn Fn(T) -> bool + Sync);
pub type Less<'a, T> = &'a (dyn Fn(T, T) -> bool + Sync);
pub type Combine<'a, T> = &'a (dyn Fn(T, T) -> T + Sync);

/// The items in a tile of a large input, from the steps by which a plan's temp storage grows with `max_items`.
pub fn tile_items(temp_bytes: &dyn Fn(usize) -> usize) -> usize {
    let next_step = |from: usize| {
        let larger = |len: &usize| temp_bytes(*len) > temp_bytes(from);
        (0..22)
            .rev()
            .fold(from, |len, bit| if larger(&(len + (1 << bit))) { len } else { len + (1 << bit) })
            + 1
    };
    let first = next_step(1 << 28);
    next_step(first) - first
}

impl<B: Tested> Trial<B> {
    pub fn bits<T: Pod>(&mut self, len: usize) -> Vec<T> {
        let mut items = vec![T::zeroed(); len];
        self.rng.fill(bytemuck::cast_slice_mut(&mut items));
        items
    }

    /// Random bits, special values, small numbers or rising ones, often in runs of any length.
    pub fn numbers<T: Item>(&mut self, len: usize) -> Vec<T> {
        let (style, longest_run) = (self.rng.u8(..5), [1, 1, 4, 300, 40_000][self.rng.usize(..5)]);
        let mut items = Vec::with_capacity(len);
        while items.len() < len {
            let item = match style {
                0 => T::from_low_bits(self.rng.u64(..)),
                1 => T::special(&mut self.rng),
                2 => T::near(Exact::Int(items.len() as i128 / 7 - 100)),
                _ => T::near(Exact::Float(f64::from(self.rng.i8(..)) / 4.0)),
            };
            items.resize(len.min(items.len() + self.rng.usize(1..=longest_run)), item);
        }
        items
    }

    /// A built-in predicate with bounds from `items`, and the same in plain Rust.
    pub fn predicate<T: Item>(&mut self, items: &[T]) -> (Is<T>, Box<dyn Fn(T) -> bool + Sync>) {
        let mut bound = || match self.rng.choice(items) {
            Some(&item) if self.rng.u8(..4) != 0 => item,
            _ => T::special(&mut self.rng),
        };
        let (a, b) = (bound(), bound());
        match self.rng.u8(..13) {
            0 => (Is::less_than(a), Box::new(move |x| x < a)),
            1 => (Is::at_most(a), Box::new(move |x| x <= a)),
            2 => (Is::greater_than(a), Box::new(move |x| x > a)),
            3 => (Is::at_least(a), Box::new(move |x| x >= a)),
            4 => (Is::equal_to(a), Box::new(move |x| x == a)),
            5 => (Is::not_equal_to(a), Box::new(move |x| x != a)),
            6 => (Is::inside(a..b), Box::new(move |x| (a..b).contains(&x))),
            7 => (Is::inside(a..=b), Box::new(move |x| (a..=b).contains(&x))),
            8 => (Is::outside(a..b), Box::new(move |x| !(a..b).contains(&x))),
            9 => (Is::inside(..), Box::new(|_| true)),
            10 => (Is::nan(), Box::new(T::is_nan)),
            11 => (!Is::nan(), Box::new(|x: T| !x.is_nan())),
            _ => (Is::finite(), Box::new(T::is_finite)),
        }
    }

    /// [`Self::numbers`] with one kind of NaN, since which of several an extreme leaves is not promised.
    pub fn with_one_nan<T: Item>(&mut self, len: usize) -> Vec<T> {
        self.numbers::<T>(len)
            .into_iter()
            .map(|x| if x.is_nan() { T::ENDS[1].step(1) } else { x })
            .collect()
    }

    /// The minimum or the maximum, and the same in plain Rust.
    #[expect(clippy::type_complexity)]
    pub fn extreme<T: Item>(&mut self) -> (Extreme<T>, Box<dyn Fn(T, T) -> T + Sync>) {
        let (is_min, order) = (self.rng.bool(), |a: T, b: T| match (a.exact(), b.exact()) {
            (Exact::Float(a), Exact::Float(b)) => a.total_cmp(&b),
            _ => a.partial_cmp(&b).unwrap(),
        });
        let pick = move |a: T, b: T| {
            if b.is_nan() || !a.is_nan() && order(a, b).is_lt() == is_min { a } else { b }
        };
        (if is_min { Extreme::min() } else { Extreme::max() }, Box::new(pick))
    }

    /// An order of numbers, and the same for the reference.
    pub fn order(&mut self) -> (SortOrder, NumberOrder) {
        let (is_descending, nan_first) = (self.rng.bool(), self.rng.bool());
        let direction = if is_descending { Direction::Descending } else { Direction::Ascending };
        (
            if nan_first { direction.nan_first() } else { direction.into() },
            NumberOrder { is_descending, nan_first },
        )
    }

    /// Points, often in runs of equal ones.
    pub fn points(&mut self, len: usize) -> Vec<Point> {
        let point = |x: i8| Point { x: f32::from(x) / 8.0, y: f32::from(x % 7), z: 1.0 };
        self.numbers(len).into_iter().map(point).collect()
    }

    /// Random maps that `then` takes.
    pub fn maps<const N: usize>(&mut self, len: usize, then: Then) -> Vec<[Affine; N]> {
        self.bits::<[Affine; N]>(len)
            .into_iter()
            .map(|maps| maps.map(|map| then.admit(map)))
            .collect()
    }
}
