//! More than 2^32 items.

use crate::{alone, start};
use bytemuck::Pod;
use warpfold::Direction::{Ascending, Descending};
use warpfold::backend::Cust;
use warpfold::{
    Buffer, DeviceRadixSort, DeviceScan, DeviceSelect, Is, Number, Plus, Queue, Segments,
};
use warpfold_tests::orders::ByBytes;

/// `len` items that repeat `part`.
pub fn repeating<T: Pod>(queue: &Queue<Cust>, part: &[T], len: usize) -> Buffer<Cust, T> {
    let mut items = queue.alloc(len).unwrap();
    for first in (0..len).step_by(part.len()) {
        let part = &part[..part.len().min(len - first)];
        queue
            .upload_into(part, &mut items.view_mut().slice(first..first + part.len()).unwrap())
            .unwrap();
    }
    items
}

/// Asserts that `items` are these runs of a key and a length.
#[track_caller]
pub fn has_runs<T: Number>(
    queue: &Queue<Cust>,
    items: &Buffer<Cust, T>,
    runs: impl IntoIterator<Item = (T, usize)>,
) {
    let mut first = 0;
    for (key, len) in runs {
        let run = items.view().slice(first..first + len).unwrap();
        assert_eq!(queue.find_if(&run, Is::not_equal_to(key)), Ok(None), "the run from {first}");
        first += len;
    }
    assert_eq!(first, items.len());
}

#[test]
#[ignore = "needs a GPU"]
fn lengths_counts_and_indices_have_64_bits() {
    const LAST: usize = 1 << 32;
    alone(|| {
        let (_context, _, queue) = start();
        let mut bytes = queue.alloc::<u8>(LAST + 1).unwrap();
        queue.upload_into(&[1], &mut bytes.view_mut().slice(LAST..).unwrap()).unwrap();

        assert_eq!(queue.arg_max(&bytes), Ok(Some((LAST, 1))));
        assert_eq!(queue.count_if(&bytes, Is::at_most(1)), Ok(LAST + 1));
        assert_eq!(queue.histogram_even(&bytes, 1, 0..2).unwrap(), [LAST as u64 + 1]);
        assert_eq!(queue.histogram_even(&bytes, 2, 0..2).unwrap(), [LAST as u64, 1]);
        assert_eq!(
            queue.download(&queue.select_indices(&bytes, Is::equal_to(1)).unwrap()).unwrap(),
            [LAST as u64]
        );

        let plan = DeviceSelect::r#if(&queue, LAST + 1).unwrap();
        let (mut temp, mut count) =
            (queue.temp_storage(plan.temp_storage_bytes()).unwrap(), queue.alloc(1).unwrap());
        let mut kept = queue.alloc(LAST + 1).unwrap();
        plan.run(&mut temp, &bytes, &mut kept, &mut count, Is::at_most(1)).unwrap();
        assert_eq!(queue.download(&count).unwrap(), [4_294_967_297]);
        assert_eq!(queue.arg_max(&kept), Ok(Some((LAST, 1))));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_scan_carries_past_32_bits_of_index() {
    const LEN: usize = (1 << 32) + 3;
    alone(|| {
        let (_context, _, queue) = start();
        let mut bytes = queue.alloc::<u8>(LEN).unwrap();
        for end in [0, LEN - 1] {
            queue.upload_into(&[1], &mut bytes.view_mut().slice(end..=end).unwrap()).unwrap();
        }
        let plan = DeviceScan::inclusive_sum(&queue, LEN).unwrap();
        plan.run_in_place(&mut queue.temp_storage(plan.temp_storage_bytes()).unwrap(), &mut bytes)
            .unwrap();
        assert_eq!(queue.count_if(&bytes, Is::equal_to(1)), Ok(LEN - 1));
        assert_eq!(queue.arg_max(&bytes), Ok(Some((LEN - 1, 2))));

        // As keys they are two runs, and the first is longer than 2^32.
        let by_key = queue.inclusive_sum_by_key::<u8, u8, u8>(&bytes, &bytes).unwrap();
        assert_eq!(queue.download(&by_key.view().slice(LEN - 4..).unwrap()).unwrap(), [0, 1, 2, 2]);
        drop(by_key);

        // These states are too many for the private part of owned storage.
        let offsets = queue.offsets_from_counts::<u8, u64>(&bytes).unwrap();
        let ends = [LEN - 2, LEN - 1, LEN + 1].map(|sum| sum as u64);
        assert_eq!(queue.download(&offsets.view().slice(LEN - 2..).unwrap()).unwrap(), ends);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn two_billion_floats_sum_accurately() {
    const LEN: usize = 2_000_000_000;
    alone(|| {
        let (_context, _, queue) = start();
        let items = repeating(&queue, &vec![0.7_f32; LEN / 200], LEN);
        let keys = queue.alloc::<u8>(LEN).unwrap();
        let by_key = queue.download(&queue.reduce_by_key(&keys, &items, Plus).unwrap().1).unwrap();
        for sum in [queue.sum(&items).unwrap(), queue.reduce(&items, Plus, 0.0).unwrap(), by_key[0]]
        {
            assert!(
                (f64::from(sum) / (f64::from(0.7_f32) * LEN as f64) - 1.0).abs() < 2e-6,
                "{sum}"
            );
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn four_billion_bytes_sort() {
    alone(|| {
        let (_context, _, queue) = start();
        let part = Vec::from_iter((0..1 << 24).map(|index: u32| index as u8));
        for missing in [1, 0] {
            let keys = repeating(&queue, &part, (1 << 32) - missing);
            let runs = (0..=255).map(|key| (key, (1 << 24) - missing * usize::from(key == 255)));
            has_runs(&queue, &queue.sort_keys(&keys, Ascending).unwrap(), runs.clone());
            // With values they take a pass, rather than a count.
            let (keys, values) = queue.sort_pairs(&keys, &keys, Descending).unwrap();
            has_runs(&queue, &keys, runs.clone().rev());
            has_runs(&queue, &values, runs.rev());
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn more_than_four_billion_keys_sort_in_place() {
    // 257 copies of each multiple of 256. An odd factor shuffles them.
    const COPIES: usize = 257;
    alone(|| {
        let (_context, _, queue) = start();
        let part =
            Vec::from_iter((0..1 << 24).map(|index: u32| index.wrapping_mul(0x9e37_79b1) << 8));
        let mut keys = repeating(&queue, &part, COPIES << 24);
        let plan = DeviceRadixSort::sort_keys(&queue, keys.len()).unwrap();
        plan.run_in_place(
            &mut queue.temp_storage(plan.temp_storage_bytes()).unwrap(),
            &mut keys,
            Ascending,
        )
        .unwrap();

        let distinct = queue.select_unique(&keys).unwrap();
        assert!(
            queue.download(&distinct).unwrap().into_iter().eq((0..1 << 24).map(|index| index << 8))
        );
        let starts = queue.lower_bound::<_, u64>(&keys, &distinct, Ascending).unwrap();
        assert!(
            queue
                .download(&starts)
                .unwrap()
                .into_iter()
                .eq((0..1 << 24).map(|index| index * COPIES as u64))
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn merges_and_searches_have_64_bits() {
    const HALF: usize = (1 << 31) + 1;
    const LAST: usize = (1 << 32) - 2;
    alone(|| {
        let (_context, _, queue) = start();
        let (ones, zeros) =
            (repeating(&queue, &vec![1_u8; 1 << 24], HALF), queue.alloc(HALF).unwrap());
        has_runs(&queue, &queue.merge(&ones, &zeros, Ascending).unwrap(), [(0, HALF), (1, HALF)]);

        let (mut sorted, one) = (queue.alloc::<u8>(LAST + 1).unwrap(), queue.upload(&[1]).unwrap());
        queue.upload_into(&[1], &mut sorted.view_mut().slice(LAST..).unwrap()).unwrap();
        let bounds = [
            queue.lower_bound::<_, u32>(&sorted, &one, Ascending),
            queue.upper_bound(&sorted, &one, Ascending),
        ];
        assert_eq!(
            bounds.map(|index| queue.download(&index.unwrap()).unwrap()[0]),
            [u32::MAX - 1, u32::MAX]
        );
        assert_eq!(queue.find_if(&sorted, Is::equal_to(1)), Ok(Some(LAST)));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn billions_of_items_are_merge_sorted_parted_and_copied() {
    const THIRD: usize = 3 << 29;
    alone(|| {
        let (_context, _, queue) = start();
        let items = repeating(&queue, &[3_u8, 1, 2].repeat(1 << 24), 3 * THIRD);
        let sorted = queue.sort_by(&items, ByBytes(u16::MAX)).unwrap();
        has_runs(&queue, &sorted, [(1, THIRD), (2, THIRD), (3, THIRD)]);

        let parts = queue.partition_three_way(&items, Is::equal_to(1), Is::equal_to(2)).unwrap();
        (1..).zip(parts).for_each(|(key, part)| has_runs(&queue, &part, [(key, THIRD)]));

        let steps = queue.adjacent_difference(&sorted).unwrap();
        has_runs(&queue, &steps, [[(1, 1), (0, THIRD - 1)]; 3].concat());

        let [begins, ends] = [[THIRD, 0], [3 * THIRD, THIRD]]
            .map(|ends| queue.upload(&ends.map(|end| end as u64)).unwrap());
        let (rotated, _) =
            queue.copy_segments::<_, u64>(&sorted, Segments::ranges(&begins, &ends)).unwrap();
        has_runs(&queue, &rotated, [(2, THIRD), (3, THIRD), (1, THIRD)]);
    });
}
