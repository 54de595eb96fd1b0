//! Where the pixels are in the input, and which of them make up a warp tile.

use crate::memory::strided;
use crate::tile::{Aligned, Grouped, Kept, Source};
use crate::warp::{self, LANES};
use core::marker::PhantomData;

/// Rows of pixels, with gaps between them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    /// How many rows there are; at least 1, and just 1 if they are empty.
    pub count: u64,
    /// Pixels in a row.
    pub width: u64,
    /// Samples from the start of one row to the next.
    pub stride: u64,
}

/// Multiplying by a reciprocal with this many binary places divides a place in a warp tile by a narrow width.
const PLACES: u32 = 21;

/// Rows of `I`, cut into warp tiles. A wide row has warp tiles of its own. Narrow ones share one.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Pixels<I, const CHANNELS: usize> {
    rows: Rows,
    /// How many pixels there are, in how many warp tiles. The last row may be cut short.
    len: u64,
    pub(super) warp_tiles: u32,
    /// The warp tiles of a wide row.
    in_row: u32,
    /// The samples between two narrow rows.
    gap: u64,
    /// The narrow rows in a warp tile, or 0 if they are wide.
    sharing: u32,
    reciprocal: u32,
    source: PhantomData<I>,
}

impl<I: Source, const CHANNELS: usize> Pixels<I, CHANNELS> {
    pub(super) const IN_WARP_TILE: u64 = Aligned::<Grouped<I, CHANNELS>>::WARP_TILE_ITEMS;
    /// The pixels of narrow rows that a lane loads at once.
    const IN_FLIGHT: usize = (8 / CHANNELS).next_power_of_two() / size_of::<I::Item>().div_ceil(4);

    pub(super) fn new(rows: Rows) -> Self {
        const { assert!(Self::IN_WARP_TILE * Self::IN_WARP_TILE / 2 <= 1 << PLACES) };
        // Warp tiles are at least half full, so their indices have 31 bits up to a terabyte, which no device has.
        assert!(rows.count * rows.width <= Self::IN_WARP_TILE << 30);
        let is_narrow = rows.count > 1 && rows.width <= Self::IN_WARP_TILE / 2;
        let whole = Self {
            rows,
            len: 0,
            warp_tiles: 0,
            in_row: rows.width.div_ceil(Self::IN_WARP_TILE).max(1) as u32,
            gap: rows.stride.wrapping_sub(rows.width * CHANNELS as u64),
            sharing: if is_narrow { (Self::IN_WARP_TILE / rows.width) as u32 } else { 0 },
            reciprocal: (1_u64 << PLACES).div_ceil(rows.width.max(1)) as u32,
            source: PhantomData,
        };
        whole.first(rows.count - 1, rows.width)
    }

    /// Those that lie in `input`, which a count on the device may have cut short.
    pub(super) fn within(self, input: &I) -> Self {
        let Rows { count, width, stride } = self.rows;
        if input.items() >= (count - 1) * stride + width * CHANNELS as u64 {
            return self;
        }
        let rows = input.items().checked_div(stride).unwrap_or(0);
        self.first(rows, ((input.items() - rows * stride) / CHANNELS as u64).min(width))
    }

    /// So many whole `rows`, and `more` pixels of the next.
    fn first(self, rows: u64, more: u64) -> Self {
        let warp_tiles = match self.sharing {
            0 => rows * u64::from(self.in_row) + more.div_ceil(Self::IN_WARP_TILE),
            sharing => (rows + u64::from(more != 0)).div_ceil(sharing.into()),
        } as u32;
        Self { len: rows * self.rows.width + more, warp_tiles, ..self }
    }

    /// Gives `count` this lane's pixels of the warp tiles with these `indices`, a few at a time.
    ///
    /// # Safety
    ///
    /// They must be [`Self::within`] the input.
    #[inline(always)]
    pub(super) unsafe fn each(
        &self,
        input: I,
        indices: impl Iterator<Item = u32>,
        count: impl Fn(&[[I::Item; CHANNELS]], Kept),
    ) {
        match self.sharing {
            0 => indices.for_each(|index| self.each_of_wide(input, index, &count)),
            // SAFETY: the caller's promise.
            _ => indices.for_each(|index| unsafe { self.each_of_narrow(input, index, &count) }),
        }
    }

    #[inline(always)]
    fn each_of_wide(&self, input: I, index: u32, count: impl Fn(&[[I::Item; CHANNELS]], Kept)) {
        let row = if self.rows.count == 1 { 0 } else { index / self.in_row };
        let samples =
            input.part(u64::from(row) * self.rows.stride, self.rows.width * CHANNELS as u64);
        let (index, row) =
            (index - row * self.in_row, Aligned::new(Grouped::<I, CHANNELS>::new(samples)));
        if index == 0
            && let Some((pixel, kept)) = row.ragged_item()
        {
            count(&[pixel], kept);
        }
        if let Some(loaded) = row.load(index.into()) {
            for v in 0..Aligned::<Grouped<I, CHANNELS>>::VECTORS {
                loaded.with_vector(v, |pixels, _| count(pixels, loaded.kept(v)));
            }
        }
    }

    /// # Safety
    ///
    /// As for [`Self::each`].
    #[inline(always)]
    unsafe fn each_of_narrow(
        &self,
        input: I,
        index: u32,
        count: impl Fn(&[[I::Item; CHANNELS]], Kept),
    ) {
        let (first_row, batch) =
            (u64::from(index) * u64::from(self.sharing), Self::IN_FLIGHT as u32 * LANES);
        let most = self.sharing * self.rows.width as u32;
        let len = self.len.saturating_sub(first_row * self.rows.width).min(most.into()) as u32;
        let pixel = |place: u32| {
            let gaps = u64::from((place * self.reciprocal) >> PLACES) * self.gap;
            // SAFETY: the place is below `len`, and so that of one of the pixels.
            unsafe {
                Grouped::read_group(
                    &input,
                    first_row * self.rows.stride + gaps,
                    place * CHANNELS as u32,
                )
            }
        };
        for start in strided(warp::lane(), len, batch) {
            let mut queue = [(bytemuck::Zeroable::zeroed(), Kept::ALL); 8];
            (0..Self::IN_FLIGHT)
                .for_each(|i| queue[i] = pixel((start + i as u32 * LANES).min(len - 1)));
            // The queue moves up so that one copy of the counting serves it all.
            for _ in strided(start, len.min(start + batch), LANES) {
                count(&[queue[0].0], queue[0].1);
                (1..Self::IN_FLIGHT).for_each(|i| queue[i - 1] = queue[i]);
            }
        }
    }
}
