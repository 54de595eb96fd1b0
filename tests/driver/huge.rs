//! More than 2^32 items.

use crate::{alone, start};
use warpfold::{DeviceScan, DeviceSelect, Is, Plus};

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
        let (mut items, part) = (queue.alloc::<f32>(LEN).unwrap(), vec![0.7; LEN / 200]);
        for first in (0..LEN).step_by(part.len()) {
            queue
                .upload_into(&part, &mut items.view_mut().slice(first..first + part.len()).unwrap())
                .unwrap();
        }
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
