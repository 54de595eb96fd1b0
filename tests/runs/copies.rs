//! Copies of segments against the reference.

use bytemuck::Pod;
use warpfold::{Counted, DeviceCopy};
use warpfold_reference as reference;
use warpfold_tests::{Cut, Item, Tested, Trial, checks, properties, same, with_segments};

properties! {
    packs_segments, 32 cases: checks!(packed: u8, u16, [u8; 3], f32, [u64; 9]);
    fills_destinations, 32 cases: checks!(placed: u8, u32, [u16; 3]);
}

fn packed<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>) {
    let (limit, len) = t.limit(t.len_of::<T>());
    let cut = Cut::<B, i32>::new(t, t.len_of::<T>(), len);
    let items = t.bits::<T>(cut.capacity);
    let (guarded, (expected, offsets)) = (t.input(&items), reference::pack(&items, &cut.ranges));
    let view = guarded.view();
    let input = &Counted::new(&view, &limit);
    if t.case.variant == 3 {
        let got = with_segments!(cut, segments => t.queue.copy_segments::<T, u64>(input, segments))
            .unwrap();
        same(&t.queue.download(&got.0).unwrap(), &expected);
        return same(&t.queue.download(&got.1).unwrap(), &u64::indices(&offsets));
    }
    let (plan, room) = (
        DeviceCopy::segments(&t.queue, cut.capacity, cut.most).unwrap(),
        t.room_for(expected.len()),
    );
    let (mut output, mut got_offsets, mut count) =
        (t.output(room), t.output(cut.most + 1), t.output(1));
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        with_segments!(cut, segments => plan.run(temp, input, segments, &mut output.view_mut(), &mut got_offsets.view_mut(), &mut count.view_mut()))
    });
    output.expect(&expected);
    got_offsets.expect(&Vec::from_iter(offsets.iter().map(|&offset| offset.min(room) as u32)));
    count.expect(&[expected.len() as u64]);
}

fn placed<B: Tested, T: Pod + Send + Sync>(t: &mut Trial<B>) {
    let cut = Cut::<B, u64>::new(t, t.len_of::<T>(), t.len_of::<T>());
    let (items, into) =
        (t.bits::<T>(cut.capacity), Cut::<B, u32>::as_many(t, cut.most, cut.capacity));
    let (input, mut output, plan) = (
        t.input(&items),
        t.output(into.capacity),
        DeviceCopy::segments(&t.queue, cut.capacity, cut.most).unwrap(),
    );
    let mut expected = output.read();
    for (from, to) in cut.ranges.iter().zip(&into.ranges) {
        expected[to.clone()]
            .iter_mut()
            .zip(&items[from.clone()])
            .for_each(|(place, &item)| *place = item);
    }
    t.with_temp(plan.temp_storage_bytes(), &mut |temp| {
        with_segments!(cut, segments => with_segments!(into, destinations => plan.run_into(temp, &input.view(), segments, &mut output.view_mut(), destinations)))
    });
    output.expect(&expected);
}
