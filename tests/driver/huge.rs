//! More than 2^32 items.

use crate::{alone, start};
use warpfold::{DeviceSelect, Is};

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
