//! Segments, runs and top-k of more than 2^32 items.

use crate::huge::{has_runs, repeating};
use crate::{alone, refused, start};
use warpfold::Direction::{Ascending, Descending};
use warpfold::{Is, Segments};

#[test]
#[ignore = "needs a GPU"]
fn segments_may_be_billions_long_or_billions_in_number() {
    const LEN: usize = (1 << 32) + 1;
    alone(|| {
        let (_context, _, queue) = start();
        let mut ones = repeating(&queue, &vec![1_u8; 1 << 26], LEN);
        for rows in [(1 << 24) + 1, LEN] {
            let sums = queue
                .segmented_sum::<u8, u8>(&ones.view().slice(..rows).unwrap(), Segments::rows(1));
            has_runs(&queue, &sums.unwrap(), [(1, rows)]);
        }

        queue.upload_into(&[2], &mut ones.view_mut().slice(LEN - 1..).unwrap()).unwrap();
        let offsets = queue.upload(&[0, 0, LEN as i64]).unwrap();
        let sums = queue.segmented_sum::<u8, u64>(&ones, Segments::offsets(&offsets)).unwrap();
        assert_eq!(queue.download(&sums).unwrap(), [0, LEN as u64 + 1]);
        let (places, _) =
            queue.segmented_arg_max::<_, i64>(&ones, Segments::offsets(&offsets)).unwrap();
        assert_eq!(queue.download(&places).unwrap(), [-1, 1 << 32]);
        refused(
            queue.segmented_arg_max::<_, u32>(&ones, Segments::offsets(&offsets)),
            "use 64 bits",
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn every_row_scans_afresh() {
    const WIDTH: usize = 1 << 16;
    const LEN: usize = (WIDTH + 1) * WIDTH;
    alone(|| {
        let (_context, _, queue) = start();
        let ones = repeating(&queue, &vec![1_u8; 1 << 26], LEN);
        let sums = queue.segmented_inclusive_sum::<u8, u8>(&ones, Segments::rows(WIDTH)).unwrap();
        let last = queue.download(&sums.view().slice(LEN - 2 * WIDTH..).unwrap()).unwrap();
        assert!(last.into_iter().eq((1..=2 * WIDTH).map(|column| column as u8)));
        assert_eq!(queue.count_if(&sums, Is::equal_to(7)), Ok(LEN / 256));

        // These rows do not begin where the sum wraps.
        let offsets = queue.upload(&[0, 3, LEN as u64 - 5, LEN as u64]).unwrap();
        let sums =
            queue.segmented_exclusive_sum::<u8, u8>(&ones, Segments::offsets(&offsets)).unwrap();
        assert_eq!(
            queue.download(&sums.view().slice(LEN - 7..).unwrap()).unwrap(),
            [246, 247, 0, 1, 2, 3, 4]
        );
    });
}

#[test]
#[ignore = "needs a GPU"]
fn billions_of_rows_sort_and_so_does_one_of_billions() {
    const HALF: usize = (1 << 31) + 1;
    alone(|| {
        let (_context, _, queue) = start();
        let keys = repeating(&queue, &[2_u8, 1].repeat(1 << 25), 2 * HALF);
        let sorted = queue.segmented_sort_keys(&keys, Segments::rows(2), Ascending).unwrap();
        assert_eq!(
            queue.count_if(&sorted.view().cast::<u16>().unwrap(), Is::equal_to(0x0201)),
            Ok(HALF)
        );
        drop(sorted);

        let offsets = queue.upload(&[0, 2 * HALF as u64]).unwrap();
        let sorted =
            queue.segmented_sort_keys(&keys, Segments::offsets(&offsets), Ascending).unwrap();
        has_runs(&queue, &sorted, [(1, HALF), (2, HALF)]);
        let (needles, both) = (queue.upload(&[1, 2]).unwrap(), Segments::rows(2));
        let bounds = queue.segmented_upper_bound::<_, u64>(
            &sorted,
            Segments::offsets(&offsets),
            &needles,
            both,
            Ascending,
        );
        assert_eq!(queue.download(&bounds.unwrap()).unwrap(), [HALF as u64, 2 * HALF as u64]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn runs_and_ranks_have_64_bits() {
    const SEVENS: usize = (1 << 32) + 1;
    alone(|| {
        let (_context, _, queue) = start();
        let (keys, lengths) =
            (queue.upload(&[7_u8, 8]).unwrap(), queue.upload(&[SEVENS as u64, 1]).unwrap());
        let items = queue.run_length_decode(&keys, &lengths).unwrap();
        has_runs(&queue, &items, [(7, SEVENS), (8, 1)]);

        let plan = warpfold::DeviceRunLength::encode::<u8, u64>(&queue, items.len()).unwrap();
        let (mut keys, mut lengths, mut count) =
            (queue.alloc(2).unwrap(), queue.alloc(2).unwrap(), queue.alloc(1).unwrap());
        let mut temp = queue.temp_storage(plan.temp_storage_bytes()).unwrap();
        plan.run(&mut temp, &items, &mut keys, &mut lengths, &mut count).unwrap();
        assert_eq!(queue.download(&lengths).unwrap(), [4_294_967_297, 1]);
        refused(queue.run_length_encode::<_, u32>(&items), "use 64 bits");

        let (_, indices) = queue.top_k::<_, u64>(&items, 3, Descending).unwrap();
        assert_eq!(queue.download(&indices).unwrap(), [SEVENS as u64, 0, 1]);
        assert_eq!(queue.nth(&items, &[SEVENS - 1, SEVENS], Ascending).unwrap(), [7, 8]);
    });
}
