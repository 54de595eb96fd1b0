//! Owned temp storage over so many runs that its stamps come round again.

use crate::{alone, start};
use warpfold::{DeviceScan, DeviceSelect, Is};

/// A long run's states would read as current again 2^19 launches later, had the short runs not cleaned them up.
#[test]
#[ignore = "needs a GPU"]
fn states_do_not_outlive_their_stamp() {
    const LONG: usize = 1 << 24;
    alone(|| {
        let (_context, _, queue) = start();
        let scan = DeviceScan::inclusive_sum::<u32, u32>(&queue, LONG).unwrap();
        let select = DeviceSelect::r#if(&queue, LONG).unwrap();
        let mut temp =
            queue.temp_storage(scan.temp_storage_bytes().max(select.temp_storage_bytes())).unwrap();
        let (mut short, mut count) = (queue.alloc::<u32>(20_000).unwrap(), queue.alloc(1).unwrap());

        for item in 1..4 {
            let mut items = queue.upload(&vec![item; LONG]).unwrap();
            scan.run_in_place(&mut temp, &mut items).unwrap();
            assert!(
                queue
                    .download(&items)
                    .unwrap()
                    .into_iter()
                    .eq((1..=LONG as u32).map(|count| count * item))
            );
            for launch in 1..1 << 19 {
                match launch % 8 {
                    0 => select
                        .run_in_place(&mut temp, &mut short, &mut count, Is::equal_to(0))
                        .unwrap(),
                    _ => scan.run_in_place(&mut temp, &mut short).unwrap(),
                }
            }
            assert_eq!(queue.download(&count).unwrap(), [20_000]);
        }
    });
}
