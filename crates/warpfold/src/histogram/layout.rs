//! Where the pixels of an image are.

use crate::{Error, Result};
use warpfold_kernels::histogram::Rows;

/// How the pixels of a multi-channel input lie in its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// The whole buffer is pixels.
    Packed,
    /// Rows with gaps between them, as in a pitched image or a region of a larger one.
    Rows {
        /// Pixels in a row.
        width: usize,
        /// How many rows there are.
        height: usize,
        /// Samples, not pixels or bytes, from the start of one row to the next.
        stride: usize,
    },
}

impl Layout {
    /// Checks the layout against a buffer of `len` samples.
    pub(super) fn rows(self, len: u64, channels: usize) -> Result<Rows> {
        let one_row = |width| Rows { count: 1, width, stride: 0 };
        let Self::Rows { width, height, stride } = self else {
            if !len.is_multiple_of(channels as u64) {
                return Err(Error::invalid(
                    "samples",
                    format_args!("{len} items long"),
                    format!("whole pixels of {channels} samples"),
                ));
            }
            return Ok(one_row(len / channels as u64));
        };

        let row = width as u128 * channels as u128;
        if (stride as u128) < row {
            return Err(Error::invalid(
                "stride",
                stride,
                format!("at least the {row} samples of a row"),
            ));
        }
        if width == 0 || height == 0 {
            return Ok(one_row(0));
        }
        let needed = (height as u128 - 1) * stride as u128 + row;
        if needed > len.into() {
            let needed = format!("at least {needed}, for {height} rows with a stride of {stride}");
            return Err(Error::invalid("samples", format_args!("{len} items long"), needed));
        }
        let (count, width) = (height as u64, width as u64);
        Ok(if stride as u128 == row {
            one_row(count * width)
        } else {
            Rows { count, width, stride: stride as u64 }
        })
    }
}
