//! Struct items, stateful predicates and operators that do not commute.

use crate::{by_key, predicates as select};
use bytemuck::Pod;
use warpfold::{Compiled, Plus, Predicate, Reducer, kind};
use warpfold_tests::kernels::{Affine, Point, Table, Then, Within};
use warpfold_tests::{Tested, Trial, checks, properties};

properties! {
    selects_items_of_any_size, 12 cases:
        checks!(any_size: u8, [u8; 3], [u16; 3], [u8; 7], [u32; 2], [u32; 5], [u8; 33], [u64; 16], [u8; 255], [u32; 64], [u64; 64]);
    every_select_takes_a_struct, 16 cases: Vec::from([("points", points as fn(&mut Trial<B>))]);
    keeps_the_order_within_each_run_of_keys, 24 cases:
        Vec::from([("narrow", maps_by_key::<B, 1> as fn(&mut Trial<B>)), ("wide", maps_by_key::<B, 16>)]);
}

fn any_size<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>)
where
    Table: Compiled<kind::SelectIf, T>,
{
    let (items, table) = (t.bits::<T>(t.len_of::<T>()), t.bits::<Table>(1)[0]);
    select::select_if(t, &items, table, &|item| table.test(item));
}

fn points<B: Tested>(t: &mut Trial<B>) {
    let points = t.points(t.len_of::<Point>());
    let within = Within(t.rng.f32() * 9.0);
    let keep = |point| within.test(point);

    select::select_if(t, &points, within, &keep);
    select::indices(t, &points, within, &keep);
    select::partition_if(t, &points, within, &keep);
    select::flagged_if::<B, [u32; 5], _, _>(t, &points, within, &keep);
    select::partition_flagged_if::<B, [u32; 5], _, _>(t, &points, within, &keep);
    by_key::unique(t, &points);
    by_key::unique_by_key::<B, _, [u8; 3]>(t, &points);
    let values = t.bits::<i32>(points.len());
    by_key::reduce_by_key(t, &points, &values, Plus, &i32::wrapping_add);
    by_key::wide_sums::<B, _, i16>(t, &points);
}

fn maps_by_key<B: Tested, const N: usize>(t: &mut Trial<B>)
where
    Then: Compiled<kind::ReduceByKey, u16, [Affine; N]>,
{
    let (then, keys) = (Then(u32::MAX), t.numbers::<u16>(t.len_of::<[Affine; N]>()));
    let maps = t.maps::<N>(keys.len(), then);
    by_key::reduce_by_key(t, &keys, &maps, then, &|left, right| then.combine(left, right));
}
