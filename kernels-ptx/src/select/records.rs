//! Moves *records*: values whose size only the launch knows, so that one kernel serves every size that has none of its
//! own.
//!
//! A warp copies all the records of its share to shared memory as they are, and compacts only their places.

use super::sink::{SelectShape, Sink, Values, WithKeys, stage_places, store_ranges};
use super::step::{Kept, Step};
use crate::block::Exchange;
use crate::grid::Share;
use crate::memory::{Shared, SharedCarver, Span, SpanMut, strided};
use crate::tile::Source;
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// How many loads each lane has in flight.
const LOADS: u32 = 4;

/// Outputs the records of the kept keys. With `PARTITION` the others follow, last first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Records<const PARTITION: bool> {
    input: Span<u8>,
    output: SpanMut<u8>,
    bytes: u32,
    /// Whether they are moved in *pieces* of four bytes rather than one.
    in_words: bool,
    /// 2^31 over the pieces of a record, rounded up.
    reciprocal: u32,
}

/// A sink of values `V` that has a twin which moves them as records.
pub trait AsRecords<K: Pod, V: Pod>: Sink<K, V> {
    /// The twin. Its values are an [`Unread`](crate::tile::Unread).
    type Records: Sink<K, ()>;

    /// The twin for this input.
    fn as_records(self, input: Span<V>) -> Self::Records;
}

impl<K: Pod, V: Pod, const PARTITION: bool> AsRecords<K, V> for Values<V, PARTITION> {
    type Records = Records<PARTITION>;

    fn as_records(self, input: Span<V>) -> Records<PARTITION> {
        let (input, output, bytes) = (input.cast(), self.0.cast(), size_of::<V>() as u32);
        let in_words = (input.address() | output.address() | u64::from(bytes)).is_multiple_of(4);
        let pieces = if in_words { bytes / 4 } else { bytes };
        Records { input, output, bytes, in_words, reciprocal: (1_u32 << 31).div_ceil(pieces) }
    }
}

impl<K: Pod, V: Pod, S: AsRecords<K, V>> AsRecords<K, V> for WithKeys<K, S> {
    type Records = WithKeys<K, S::Records>;

    fn as_records(self, input: Span<V>) -> Self::Records {
        WithKeys(self.0, self.1.as_records(input))
    }
}

/// Sixteen aligned bytes.
type Vector = u128;

/// Has the warp copy `input`, which is aligned for its pieces.
fn copy<Piece: Pod>(input: Span<u8>, staged: Shared<u8>) {
    let (input, staged) = (input.realigned::<Piece>(), staged.cast::<Piece>());
    let staged = staged.part(0, input.len() as u32);
    for start in strided(warp::lane(), input.len() as u32, LOADS * LANES) {
        let at = |load: usize| start + load as u32 * LANES;
        let pieces: [Piece; LOADS as usize] =
            core::array::from_fn(|load| input.nearest(at(load).into()));
        (0..LOADS as usize).for_each(|load| staged.set(at(load), pieces[load]));
    }
}

impl<const PARTITION: bool> Records<PARTITION> {
    /// Fills `staged` with the records from index `first` on, as far as there are any: in vectors, if they are aligned.
    fn copy_in(&self, staged: Shared<u8>, first: u64) {
        let input = self.input.part(first * u64::from(self.bytes), staged.len().into());
        let whole = if input.address().is_multiple_of(16) { input.len() as u32 & !15 } else { 0 };
        if whole != 0 {
            copy::<Vector>(input.part(0, whole.into()), staged);
        }
        let (rest, staged) =
            (input.part(whole.into(), u64::MAX), staged.part(whole, staged.len() - whole));
        if self.in_words { copy::<u32>(rest, staged) } else { copy::<u8>(rest, staged) }
    }

    /// Fills `output` with the records whose places are in the slots from `first` on.
    fn copy_out<Piece: Pod>(
        &self,
        staged: Shared<Piece>,
        places: Shared<u16>,
        first: u32,
        output: SpanMut<u8>,
    ) {
        let (output, pieces) =
            (output.realigned::<Piece>(), self.bytes / size_of::<Piece>() as u32);
        for piece in strided(warp::lane(), output.len() as u32, LANES) {
            let record = ((u64::from(piece) * u64::from(self.reciprocal)) >> 31) as u32;
            let place = u32::from(places.nearest(first + record));
            output.set(piece.into(), staged.nearest(place * pieces + (piece - record * pieces)));
        }
    }
}

impl<K: Pod, const PARTITION: bool> Sink<K, ()> for Records<PARTITION> {
    /// One record for each lane, so that there is room for the largest.
    type Shape = SelectShape<K, [u8; 64]>;
    type Staging = (Exchange<u16>, Shared<u8>);
    type Total = ();
    const TAKES_REJECTS: bool = PARTITION;
    const WEIGHT: u32 = 0;

    fn record_bytes(&self) -> u32 {
        self.bytes
    }

    fn staging(carver: &mut SharedCarver, places: u32, record_bytes: u32) -> Self::Staging {
        (Exchange::new(carver, places), carver.take_for_each_warp(places * record_bytes))
    }

    #[inline(always)]
    fn stage(&self, &mut (places, staged): &mut Self::Staging, step: &Step<K, (), Self::Shape>) {
        if step.offset == 0 {
            self.copy_in(staged, step.tile.origin());
        }
        stage_places::<_, PARTITION>(places, step);
    }

    fn store(&self, &(places, staged): &Self::Staging, share: &Share, kept: Kept<()>) {
        let bytes = u64::from(self.bytes);
        store_ranges::<PARTITION>(share, kept, |first, start, len| {
            let output = self.output.part(start * bytes, u64::from(len) * bytes);
            if self.in_words {
                self.copy_out::<u32>(staged.cast(), places.slots(), first, output);
            } else {
                self.copy_out(staged, places.slots(), first, output);
            }
        });
    }
}
