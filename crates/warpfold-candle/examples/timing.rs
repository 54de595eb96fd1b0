//! Times each operation beside the nearest that candle has, over `f32` rows, and prints a Markdown table of microseconds.

use candle_core::{D, DType, Device, Result, Tensor};
use std::time::Instant;
use warpfold_candle::Direction::{Ascending, Descending};
use warpfold_candle::{Side, TensorExt};

/// The median time on the host's clock to the end of the work, after a first run.
fn time<R>(device: &Device, work: impl Fn() -> Result<R>) -> String {
    let once = || {
        let start = Instant::now();
        work().and_then(|_result| device.synchronize()).map(|()| start.elapsed())
    };
    let Ok(mut times) = once().and_then(|_| (0..11).map(|_| once()).collect::<Result<Vec<_>>>())
    else {
        return "fails".into();
    };
    times.sort();
    times[times.len() / 2].as_micros().to_string()
}

fn main() -> Result<()> {
    let (device, last) = (&Device::new_cuda(0)?, D::Minus1);
    println!(
        "| rows × width | argsort | sort | top 8 | cumsum | median | searchsorted | nonzero | masked select | unique | bincount |"
    );
    println!("|---|{}", "--:|".repeat(10));
    for (rows, width) in [(16_384, 256), (64, 8192), (1, 50_257), (64, 131_072)] {
        let x = Tensor::randn(0_f32, 1.0, (rows, width), device)?;
        let (mask, sorted) = (x.gt(0.0)?, x.sort(last, Ascending)?.0);
        let small = (x.abs()? * 100.0)?.to_dtype(DType::U32)?;
        let both = |ours: String, theirs: String| format!("{ours} / {theirs}");
        let cells = [
            both(
                time(device, || x.argsort(last, Ascending)),
                time(device, || x.arg_sort_last_dim(true)),
            ),
            both(time(device, || x.sort(last, Ascending)), time(device, || x.sort_last_dim(true))),
            both(
                time(device, || x.top_k(8, last, Descending)),
                time(device, || {
                    x.gather(&x.arg_sort_last_dim(false)?.narrow(last, 0, 8)?.contiguous()?, last)
                }),
            ),
            both(time(device, || x.cumulative_sum(last)), time(device, || x.cumsum(last))),
            both(
                time(device, || x.median(last)),
                time(device, || {
                    x.sort_last_dim(true)?.0.narrow(last, (width - 1) / 2, 1)?.contiguous()
                }),
            ),
            time(device, || sorted.searchsorted(&x, last, Side::Left)),
            time(device, || mask.nonzero()),
            time(device, || x.masked_select(&mask)),
            time(device, || x.unique()),
            time(device, || small.bincount(0)),
        ];
        println!("| {rows} × {width} | {} |", cells.join(" | "));
    }
    Ok(())
}
