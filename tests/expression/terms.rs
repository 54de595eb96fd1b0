//! Random expressions, each beside its values as plain Rust computes them.

use fastrand::Rng;
use half::{bf16, f16};
use std::fmt::Debug;
use warpfold::expr::{Value, col, constant, lookup};
use warpfold::{Expr, View, math};
use warpfold_tests::{Guarded, Item, Tested, Trial};

/// An expression, and for each row its value and whether computing that meets bad data.
pub struct Term<'a, B, T> {
    pub expr: Expr<'a, B, T>,
    pub rows: Vec<(T, bool)>,
}

impl<B, T: Clone> Clone for Term<'_, B, T> {
    fn clone(&self) -> Self {
        Self { expr: self.expr.clone(), rows: self.rows.clone() }
    }
}

/// Two columns of one size. Their bits are often special to one of the types of that size.
pub struct Columns<B, T>([(Guarded<B, T>, Vec<T>); 2]);

impl<B: Tested, T: Item> Columns<B, T> {
    pub fn new(t: &mut Trial<B>, len: usize, specials: &[fn(&mut Rng) -> T]) -> Self {
        Self([(); 2].map(|()| {
            let mut items = t.bits::<T>(len);
            items.iter_mut().for_each(|item| {
                *item = specials
                    .get(t.rng.usize(..=specials.len()))
                    .map_or(*item, |special| special(&mut t.rng))
            });
            (t.input(&items), items)
        }))
    }

    pub fn views(&self) -> Views<'_, B, T> {
        self.0.each_ref().map(|(guarded, items)| (guarded.view(), &items[..]))
    }
}

pub type Views<'a, B, T> = [(View<'a, B, T>, &'a [T]); 2];
type OfEachSize<'a, B> =
    (Views<'a, B, u8>, Views<'a, B, u16>, Views<'a, B, u32>, Views<'a, B, u64>);

/// A value of `T` that is special, or small and near a half, as the bits of `U`.
pub fn special<T: Item, U: Item>(rng: &mut Rng) -> U {
    let small = T::near(warpfold_reference::Exact::Float(f64::from(rng.i32(-40..40)) / 2.0));
    bytemuck::cast(if rng.bool() { T::special(rng) } else { small })
}

/// Makes terms from these columns.
pub struct Grower<'a, B> {
    pub rng: Rng,
    /// How many more operations it may apply.
    pub left: u32,
    pub columns: &'a OfEachSize<'a, B>,
}

/// One way to make a term of `T` from others.
pub type Way<'a, B, T> = fn(&mut Grower<'a, B>) -> Term<'a, B, T>;

pub trait Typed: Value + Debug {
    /// The leaf comes first.
    fn ways<'a, B: Tested>() -> Vec<Way<'a, B, Self>>;

    /// Its bits, with one for all NaNs.
    fn words<'a, B: Tested>(term: Term<'a, B, Self>) -> Term<'a, B, u64>;
}

impl<'a, B: Tested, A: Typed> Term<'a, B, A> {
    fn map<T>(
        self,
        ours: impl FnOnce(Expr<'a, B, A>) -> Expr<'a, B, T>,
        plain: impl Fn(A) -> T,
    ) -> Term<'a, B, T> {
        Term {
            expr: ours(self.expr),
            rows: self.rows.into_iter().map(|(a, is_bad)| (plain(a), is_bad)).collect(),
        }
    }
}

impl<'a, B: Tested> Grower<'a, B> {
    pub fn term<T: Typed>(&mut self) -> Term<'a, B, T> {
        let ways = T::ways();
        let way = if self.left == 0 || self.rng.u32(..6) == 0 {
            0
        } else {
            self.rng.usize(1..ways.len())
        };
        self.left -= u32::from(way != 0);
        ways[way](self)
    }

    /// Two operands. Sometimes the second is a constant.
    fn pair<A: Typed, C: Typed>(&mut self) -> (Term<'a, B, A>, Term<'a, B, C>) {
        let (a, mut c) = (self.term::<A>(), self.term::<C>());
        if let Some(&(value, _)) =
            c.rows.first().filter(|_| self.left != 0 && self.rng.u32(..4) == 0)
        {
            c = Term { expr: constant(value), rows: vec![(value, false); c.rows.len()] };
        }
        (a, c)
    }

    /// `plain` gives none for bad data.
    fn checked<A: Typed, C: Typed, T: Default>(
        &mut self,
        ours: impl FnOnce(Expr<'a, B, A>, Expr<'a, B, C>) -> Expr<'a, B, T>,
        plain: impl Fn(A, C) -> Option<T>,
    ) -> Term<'a, B, T> {
        let (a, c) = self.pair::<A, C>();
        let row = |(a, c): ((A, bool), (C, bool))| {
            plain(a.0, c.0).map_or((T::default(), true), |value| (value, a.1 || c.1))
        };
        Term { expr: ours(a.expr, c.expr), rows: a.rows.into_iter().zip(c.rows).map(row).collect() }
    }

    fn binary<A: Typed, C: Typed, T: Default>(
        &mut self,
        ours: impl FnOnce(Expr<'a, B, A>, Expr<'a, B, C>) -> Expr<'a, B, T>,
        plain: impl Fn(A, C) -> T,
    ) -> Term<'a, B, T> {
        self.checked(ours, |a, c| Some(plain(a, c)))
    }

    fn if_else<T: Typed>(&mut self) -> Term<'a, B, T> {
        let (condition, (a, b)) = (self.term::<bool>(), self.pair::<T, T>());
        let row = |(i, (holds, is_bad)): (usize, (bool, bool))| {
            let taken = if holds { a.rows[i] } else { b.rows[i] };
            (taken.0, taken.1 || is_bad)
        };
        Term {
            expr: condition.expr.if_else(&a.expr, &b.expr),
            rows: condition.rows.iter().copied().enumerate().map(row).collect(),
        }
    }

    fn column<U: Item, T: Item>(&mut self, views: &'a Views<'a, B, U>) -> Term<'a, B, T> {
        let (view, items) = &views[self.rng.usize(..2)];
        Term {
            expr: col(view).bit_cast(),
            rows: items.iter().map(|&item| (bytemuck::cast(item), false)).collect(),
        }
    }

    /// Most indices of a narrow type are within a long table.
    fn lookup<U: Item, T: Item>(&mut self, views: &'a Views<'a, B, U>) -> Term<'a, B, T> {
        let ((view, items), index) = (&views[0], self.term::<u8>());
        let row = |&(index, is_bad): &(u8, bool)| {
            items
                .get(usize::from(index))
                .map_or((T::zeroed(), true), |&item| (bytemuck::cast(item), is_bad))
        };
        Term {
            expr: lookup(view, &index.expr).bit_cast(),
            rows: index.rows.iter().map(row).collect(),
        }
    }
}

/// `as`, for all numbers. The 16-bit floats go by way of `f32`.
trait As<T> {
    fn cast(self) -> T;
}

macro_rules! casts {
    ($($from:ty),* => $to:tt) => {$(casts!(@from $from => $to);)*};
    (@from $from:ty => [$($to:ty),*]) => {
        $(impl As<$to> for $from {
            fn cast(self) -> $to { self as $to }
        })*
        casts!(@half $from: f16, bf16);
    };
    (@half $other:ty: $($half:ty),*) => {$(
        impl As<$half> for $other {
            fn cast(self) -> $half { <$half>::from_f32(self as f32) }
        }

        impl As<$other> for $half {
            fn cast(self) -> $other { self.to_f32() as $other }
        }
    )*};
}
casts!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64 => [u8, u16, u32, u64, i8, i16, i32, i64, f32, f64]);

macro_rules! half_casts {
    ($($from:ty => $to:ty),*) => {$(
        impl As<$to> for $from {
            fn cast(self) -> $to { <$to>::from_f32(self.to_f32()) }
        }
    )*};
}
half_casts!(f16 => f16, f16 => bf16, bf16 => f16, bf16 => bf16);

/// Evaluates `$way` for each type of number, as `$N`.
macro_rules! each_number {
    ($N:ident => $way:expr) => {
        each_number!($N => $way; u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64)
    };
    ($N:ident => $way:expr; $($ty:ty),*) => {
        [$({
            type $N = $ty;
            let ways: Vec<Way<'a, B, Self>> = $way;
            ways
        }),*].concat()
    };
}

/// The way of an operation on one type, given as an expression and in plain Rust.
macro_rules! way {
    (|$a:ident| $ours:expr, $plain:expr) => {
        |g| g.term::<Self>().map(|$a| $ours, |$a| $plain)
    };
    (|$a:ident, $b:ident| $ours:expr, $plain:expr) => {
        |g| g.binary::<Self, Self, _>(|$a, $b| $ours, |$a, $b| $plain)
    };
}

macro_rules! number {
    ($ty:ty, $unsigned:ty, $size:tt, $own:expr) => {
        impl Typed for $ty {
            #[allow(clippy::eq_op)]
            fn ways<'a, B: Tested>() -> Vec<Way<'a, B, Self>> {
                let common: Vec<Way<'a, B, Self>> = vec![
                    |g| g.column(&g.columns.$size),
                    |g| g.lookup(&g.columns.$size),
                    |g| g.if_else(),
                    |g| g.term::<bool>().map(|a| a.cast(), |a| u8::from(a).cast()),
                    |g| g.term::<$unsigned>().map(|a| a.bit_cast(), bytemuck::cast),
                    way!(|a, b| a.min(b), warpfold_reference::min(&[a, b]).unwrap()),
                    way!(|a, b| a.max(b), warpfold_reference::max(&[a, b]).unwrap()),
                    way!(|a, b| a.clamp(b, As::<Self>::cast(9)), if a < b { b } else if a > 9.cast() { 9.cast() } else { a }),
                ];
                let own: Vec<Way<'a, B, Self>> = $own;
                [common, own, each_number!(N => vec![|g| g.term::<N>().map(|a| a.cast(), As::cast)])].concat()
            }

            #[allow(clippy::eq_op)]
            fn words<'a, B: Tested>(term: Term<'a, B, Self>) -> Term<'a, B, u64> {
                let bits = |a: Self| u64::from(bytemuck::cast::<_, $unsigned>(a));
                term.map(|a| a.ne(&a).if_else(u64::MAX, a.bit_cast::<$unsigned>().cast()), |a| if a != a { u64::MAX } else { bits(a) })
            }
        }
    };
}

macro_rules! integers {
    ($($ty:ty: $unsigned:ty, $size:tt;)*) => {$(
        number!($ty, $unsigned, $size, vec![
            way!(|a, b| a + b, a.wrapping_add(b)),
            way!(|a, b| a - b, a.wrapping_sub(b)),
            way!(|a, b| a * b, a.wrapping_mul(b)),
            |g| g.checked::<Self, Self, _>(|a, b| a / b, |a, b| (b != 0).then(|| a.wrapping_div(b))),
            |g| g.checked::<Self, Self, _>(|a, b| a % b, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
            way!(|a, b| a / (b | 1), a.wrapping_div(b | 1)),
            way!(|a| 3 - &a * &a, Self::wrapping_sub(3, a.wrapping_mul(a))),
            way!(|a| -a, a.wrapping_neg()),
            way!(|a| a.abs(), i128::from(a).unsigned_abs() as Self),
            way!(|a, b| a & b, a & b),
            way!(|a, b| a | b, a | b),
            way!(|a, b| a ^ b, a ^ b),
            way!(|a| !a, !a),
            |g| g.binary::<Self, u32, _>(|a, b| a << b, Self::wrapping_shl),
            |g| g.binary::<Self, u32, _>(|a, b| a >> b, Self::wrapping_shr),
        ]);
    )*};
}

macro_rules! floats {
    ($($ty:ty: $unsigned:ty, $size:tt, $native:ty;)*) => {$(
        number!($ty, $unsigned, $size, {
            fn natively(a: $ty, f: fn($native) -> $native) -> $ty {
                f(a.cast()).cast()
            }
            vec![
                way!(|a, b| a + b, a + b),
                way!(|a, b| a - b, a - b),
                way!(|a, b| a * b, a * b),
                way!(|a, b| a / b, a / b),
                way!(|a, b| a % b, a % b),
                way!(|a, b| &a * &b - a, a * b - a),
                way!(|a| -a, -a),
                way!(|a| a.abs(), natively(a, <$native>::abs)),
                way!(|a| a.floor(), natively(a, <$native>::floor)),
                way!(|a| a.ceil(), natively(a, <$native>::ceil)),
                way!(|a| a.trunc(), natively(a, <$native>::trunc)),
                way!(|a| a.round(), natively(a, <$native>::round)),
                way!(|a| a.round_ties_even(), natively(a, <$native>::round_ties_even)),
                way!(|a| a.sqrt(), natively(a, <$native>::sqrt)),
                way!(|a| a.exp(), natively(a, math::exp)),
                way!(|a| a.ln(), natively(a, math::ln)),
            ]
        });
    )*};
}

integers! { u8: u8, 0; i8: u8, 0; u16: u16, 1; i16: u16, 1; u32: u32, 2; i32: u32, 2; u64: u64, 3; i64: u64, 3; }
floats! { f16: u16, 1, f32; bf16: u16, 1, f32; f32: u32, 2, f32; f64: u64, 3, f64; }

impl Typed for bool {
    fn ways<'a, B: Tested>() -> Vec<Way<'a, B, Self>> {
        let own: Vec<Way<'a, B, Self>> = vec![
            |g| g.column::<u8, i8>(&g.columns.0).map(|a| a.gt(0), |a| a > 0),
            |g| g.if_else(),
            way!(|a, b| a & b, a & b),
            way!(|a, b| a | b, a | b),
            way!(|a, b| a ^ b, a ^ b),
            way!(|a| !a, !a),
        ];
        let comparisons = each_number!(N => vec![
            |g| g.binary::<N, N, _>(|a, b| a.lt(b), |a, b| a < b),
            |g| g.binary::<N, N, _>(|a, b| a.le(b), |a, b| a <= b),
            |g| g.binary::<N, N, _>(|a, b| a.gt(b), |a, b| a > b),
            |g| g.binary::<N, N, _>(|a, b| a.ge(b), |a, b| a >= b),
            |g| g.binary::<N, N, _>(|a, b| a.eq(b), |a, b| a == b),
            |g| g.binary::<N, N, _>(|a, b| a.ne(b), |a, b| a != b),
            |g| g.term::<N>().map(|a| a.inside(As::<N>::cast(1)..9.cast()), |a| (As::<N>::cast(1)..9.cast()).contains(&a)),
        ]);
        let tests = each_number!(N => vec![
            |g| g.term::<N>().map(|a| a.is_nan(), N::is_nan),
            |g| g.term::<N>().map(|a| a.is_finite(), N::is_finite),
        ]; f16, bf16, f32, f64);
        [own, comparisons, tests].concat()
    }

    fn words<'a, B: Tested>(term: Term<'a, B, Self>) -> Term<'a, B, u64> {
        term.map(|a| a.cast(), u64::from)
    }
}
