//! What is refused: with a message that names the cause, outputs untouched and the queue still usable.

use warpfold::histogram::Layout;
use warpfold::{
    Counted, DeviceHistogram, DevicePartition, DeviceReduce, DeviceSelect, Is, Plus, View, ViewMut,
};
use warpfold_tests::kernels::Divides;
use warpfold_tests::{Tested, Trial, on_every_backend, refused};

on_every_backend!(buffers, raw_views, bins_and_ranges, edges_and_layouts, sizes, views, names);

fn buffers<B: Tested>() {
    let mut t = Trial::<B>::plain();
    let (mut output, mut count, mut pair, queue) =
        (t.output::<i32>(9), t.output::<u64>(1), t.output::<u64>(2), t.queue.clone());
    let (plan, input, keep) =
        (DeviceSelect::r#if(&queue, 8).unwrap(), queue.upload(&[1; 8]).unwrap(), Is::at_least(0));
    let (bytes, out, n) =
        (plan.temp_storage_bytes(), &mut output.view_mut(), &mut count.view_mut());
    let temp = &mut queue.temp_storage(1 << 16).unwrap();

    let short = format!("`temp` has {} bytes; the plan needs {bytes}", bytes - 1);
    refused(plan.run(&mut queue.alloc(bytes - 1).unwrap(), &input, out, n, keep), &short);
    refused(
        plan.run(temp, &queue.alloc(9).unwrap(), out, n, keep),
        "`input` has 9 items; the plan is for at most 8",
    );
    refused(
        plan.run_in_place(temp, out, n, keep),
        "`items` has 9 items; the plan is for at most 8",
    );
    refused(
        plan.run(temp, &input, out, &mut pair.view_mut(), keep),
        "`num_selected` has 2 items; it must have 1",
    );
    refused(
        plan.run(&mut B::new_queue(1).temp_storage(bytes).unwrap(), &input, out, n, keep),
        "temp storage of another queue",
    );
    refused(
        plan.run(temp, &Counted::new(&input, &pair.view()), out, n, keep),
        "`count` has 2 items",
    );
    let one = queue.upload(&[1]).unwrap();
    refused(
        plan.run(temp, &Counted::new(&Counted::new(&input, &one), &one), out, n, keep),
        "it can have one count",
    );

    let (flags, seven) = (queue.alloc(7).unwrap(), queue.alloc::<i32>(7).unwrap());
    let flagged = DeviceSelect::flagged(&queue, 8).unwrap();
    refused(
        flagged.run(temp, &input, &flags, out, n),
        "`input` is 8 items long; it must be as long as `flags`, which has 7",
    );
    refused(
        queue.reduce_by_key(&input, &seven, Plus),
        "`values` is 7 items long; it must be as long as `keys`",
    );
    refused(
        DevicePartition::r#if(&queue, 8).unwrap().run(temp, &input, out, n, keep),
        "`output` has 9 items; it must have 8",
    );
    refused(queue.upload_into(&[1, 2], out), "`output` has 9 items; it must have 2");
    if !B::ON_GPU {
        refused(
            plan.run(temp, &B::new_queue(1).upload(&[1]).unwrap(), out, n, keep),
            "`input` belongs to another context",
        );
    }

    output.expect(&[]);
    count.expect(&[]);
    plan.run(temp, &input, &mut output.view_mut(), &mut count.view_mut(), keep).unwrap();
    output.expect(&[1; 8]);
}

fn raw_views<B: Tested>() {
    let queue = B::queue(0);
    let (plan, keep) = (DeviceSelect::r#if::<i32, _>(&queue, 64).unwrap(), Is::at_least(0));
    let (arena, count) = (queue.upload(&[7_u8; 4096]).unwrap(), &mut queue.alloc(1).unwrap());
    let (temp, host, start) =
        (&mut queue.temp_storage(1024).unwrap(), [0_i32; 8], arena.view().address());
    // SAFETY: every call on these is refused, so no memory is touched.
    unsafe {
        let (input, at) =
            (&View::from_raw(start, 8), |offset| ViewMut::from_raw(start + offset, 8));
        refused(plan.run(temp, input, &mut at(28), count, keep), "`input` and `output` overlap");
        refused(
            plan.run(&mut ViewMut::from_raw(start + 63, 1024), input, &mut at(32), count, keep),
            "`temp` and `output` overlap",
        );
        refused(plan.run(temp, input, &mut at(34), count, keep), "must be aligned to 4 bytes");
        let own_count = View::from_raw(count.view().address(), 1);
        refused(
            plan.run(temp, &Counted::new(input, &own_count), &mut at(32), count, keep),
            "`count` and `num_selected` overlap",
        );
        refused(
            plan.run(temp, &View::from_raw(host.as_ptr() as u64, 8), &mut at(32), count, keep),
            "`input` ",
        );
        refused(
            plan.run(temp, input, &mut ViewMut::from_raw(start + 32, 1 << 30), count, keep),
            "`output` ",
        );
        refused(
            plan.run(temp, input, &mut ViewMut::from_raw(start + 32, usize::MAX), count, keep),
            "within the address space",
        );
    }
    assert_eq!(queue.download(&arena).unwrap(), [7; 4096]);
}

#[expect(clippy::reversed_empty_ranges)]
fn bins_and_ranges<B: Tested>() {
    let mut t = Trial::<B>::plain();
    let (mut counts, queue) = (t.output::<u32>(4), t.queue.clone());
    let (floats, integers, temp) = (
        queue.upload(&[0.5_f32]).unwrap(),
        queue.upload(&[1_u8]).unwrap(),
        &mut queue.alloc(0).unwrap(),
    );
    for bins in [0, (1 << 28) + 1, usize::MAX] {
        refused(
            queue.histogram_even(&floats, bins, 0.0..1.0),
            &format!("`bins` is {bins}; it must be from 1 to 268435456"),
        );
    }
    let plan = DeviceHistogram::histogram_even(&queue, 1, 4).unwrap();
    let bad = [
        (1.0..1.0, "not empty"),
        (2.0..1.0, "reversed"),
        (0.0..f32::INFINITY, "infinite"),
        (f32::NAN..1.0, "no NaN"),
    ];
    for (range, cause) in bad {
        refused(plan.run(temp, &floats, &mut counts.view_mut(), range), cause);
    }
    refused(
        queue.histogram_even(&integers, 4, 5..5),
        "`range` is 5..5; it must be a range that is not empty",
    );
    refused(queue.histogram_even(&integers, 4, 5..=4), "reversed");
    refused(queue.histogram_even(&integers, 4, 0..=i128::MAX), "within ±2^94");
    refused(
        plan.run(temp, &floats, &mut counts.view_mut().slice(1..).unwrap(), 0.0..1.0),
        "`histogram` has 3 items; it must have 4",
    );
    refused(
        DeviceHistogram::histogram_even::<u8, u32>(&queue, 1 << 32, 4),
        "overflow a u32 counter",
    );

    counts.expect(&[]);
    plan.run(temp, &floats, &mut counts.view_mut(), 0.0..1.0).unwrap();
    counts.expect(&[0, 0, 1, 0]);
}

fn edges_and_layouts<B: Tested>() {
    let queue = B::queue(0);
    let samples = queue.alloc::<f32>(10).unwrap();
    refused(
        queue.histogram_range(&samples, &[0.0, 4.0, 2.0]),
        "`edges` is 4.0 then 2.0 at index 1; it must be in rising order",
    );
    refused(queue.histogram_range(&samples, &[0.0, f32::NAN]), "no NaN");
    refused(queue.histogram_range(&samples, &[0.0]), "`edges` is 1 long");
    let (plan, edges) = (
        DeviceHistogram::histogram_range::<f32, u32>(&queue, 10, 4).unwrap(),
        queue.bin_edges(&[0.0, 1.0]).unwrap(),
    );
    refused(
        plan.run(&mut queue.alloc(0).unwrap(), &samples, &mut queue.alloc(4).unwrap(), &edges),
        "`edges` has 2 items; it must have 5",
    );

    let image = |layout| {
        queue.multi_histogram_even::<_, 4, 3>(
            &samples,
            layout,
            [2; 3],
            [0.0..1.0, 0.0..1.0, 0.0..1.0],
        )
    };
    refused(
        queue.multi_histogram_even::<_, 2, 2>(
            &samples,
            Layout::Packed,
            [2; 2],
            [0.0..1.0, 5.0..5.0],
        ),
        "`ranges[1]` is 5.0..5.0",
    );
    refused(image(Layout::Packed), "whole pixels of 4 samples");
    refused(
        image(Layout::Rows { width: 2, height: 1, stride: 7 }),
        "`stride` is 7; it must be at least the 8 samples of a row",
    );
    refused(
        image(Layout::Rows { width: 1, height: 2, stride: 7 }),
        "`samples` is 10 items long; it must be at least 11",
    );
    refused(
        image(Layout::Rows { width: 1, height: usize::MAX, stride: usize::MAX }),
        "`samples` is 10 items long",
    );
    refused(image(Layout::Rows { width: usize::MAX, height: 1, stride: usize::MAX }), "`stride`");
}

fn sizes<B: Tested>() {
    let narrow = |max_items| DeviceSelect::indices_as::<u8, i32, Is<u8>>(&B::queue(0), max_items);
    narrow((1 << 31) - 1).unwrap();
    refused(narrow(1 << 31), "few enough for indices of type i32");
    let queue = B::queue(0);
    let too_many = "`max_items` is 18446744073709551615; it must be at most";
    refused(DeviceSelect::r#if::<u8, Is<u8>>(&queue, usize::MAX), too_many);
    refused(DeviceReduce::sum::<f64, f64>(&queue, usize::MAX), too_many);
    refused(DeviceReduce::reduce_by_key::<u8, u8, Plus>(&queue, usize::MAX), too_many);
    refused(DeviceHistogram::histogram_even::<u8, u64>(&queue, usize::MAX, 2), too_many);
    refused(
        queue.alloc::<u64>(usize::MAX),
        "out of memory: cannot allocate 147573952589676412920 bytes",
    );
    refused(
        DeviceSelect::flagged::<[u8; 513]>(&queue, 1),
        "`items` is 513 bytes each; it must be from 1 to 512",
    );
    refused(DeviceSelect::flagged::<()>(&queue, 1), "`items` is 0 bytes each");
    refused(queue.alloc::<u8>(1 << 47), "out of memory: cannot allocate 140737488355328 bytes");
    refused(
        queue.temp_storage(usize::MAX),
        "out of memory: cannot allocate 18446744073709551615 bytes",
    );
    assert_eq!(queue.sum(&queue.upload(&[1, 2]).unwrap()), Ok(3));
    assert_eq!(queue.download(&queue.upload(&[(); 3]).unwrap()), Ok(vec![(); 3]));
}

fn views<B: Tested>() {
    let mut bytes = B::queue(0).alloc::<u8>(16).unwrap();
    refused(bytes.view().slice(1..).unwrap().cast::<u32>(), "must be aligned to 4 bytes");
    refused(bytes.view().cast::<[u8; 3]>(), "whole items of 3 bytes");
    refused(bytes.view().cast::<()>(), "whole items of 0 bytes");
    refused(bytes.view().slice(..=usize::MAX), "within the view's 0..16");
    refused(bytes.view_mut().split_at(17), "`range` is 0..17");
    refused(bytes.view_mut().take::<u64>(usize::MAX), "the arena's 16 bytes");
}

#[cfg(feature = "emulator")]
#[test]
fn a_panic_on_the_emulator_is_an_ordinary_one() {
    let queue = warpfold::Emulator::queue(0);
    let input = queue.upload(&[1_u32, 0]).unwrap();
    let select = std::panic::AssertUnwindSafe(|| queue.select_if(&input, Divides(6)).is_ok());
    assert_eq!(
        std::panic::catch_unwind(select).unwrap_err().downcast_ref(),
        Some(&"attempt to divide by zero")
    );
    refused(queue.synchronize(), "an earlier kernel in this context faulted (`SelectIf");
}

#[cfg(feature = "cust")]
#[test]
#[ignore = "needs a GPU"]
fn a_panic_on_the_gpu_is_a_fault() {
    warpfold_tests::alone(|| {
        let queue = warpfold::backend::Cust::new_queue(0);
        let input = queue.upload(&[1_u32, 0]).unwrap();
        refused(queue.select_if(&input, Divides(6)), "a panic in a predicate");
    });
}

fn names<B: Tested>() {
    use warpfold::Direction::Ascending;
    let queue = B::queue(0);
    let good = queue.upload(&[1, 2, 3]).unwrap();
    // SAFETY: every call that gets it is refused.
    let odd = unsafe { View::<_, i32>::from_raw(good.view().address() + 1, 2) };
    refused(queue.sort_keys(&odd, Ascending), "`keys` starts at");
    refused(queue.merge(&good, &odd, Ascending), "`second` starts at");
    refused(queue.lower_bound::<_, u32>(&good, &odd, Ascending), "`needles` starts at");
    refused(queue.top_k::<_, u32>(&odd, 1, Ascending), "`keys` starts at");
    refused(
        queue.segmented_sort_keys(&odd, warpfold::Segments::rows(1), Ascending),
        "`keys` starts at",
    );
    let keys = warpfold::expr::col(&good);
    refused(queue.inclusive_sum_by_key::<_, _, i32>(&keys, &good), "`keys` is an expression");
}
