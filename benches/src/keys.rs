//! The keys of sorts and merges. Each kind is a name, and a function from an index and the length to a key.

use crate::data::{self, Item, random};

pub type Keys<K> = (&'static str, fn(u64, u64) -> K);

fn low_bits<K: Item>(bits: u64) -> K {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<K>()])
}

/// Those of the axes for integers, of which the narrow ones take the first two.
pub fn integers<K: Item>() -> [Keys<K>; 4] {
    [
        ("uniform", |i, _| low_bits(random(i))),
        ("skewed", |i, _| {
            low_bits((0..5).fold(u64::MAX, |bits, draw| bits & random(5 * i + draw)))
        }),
        ("small", |i, _| low_bits(random(i) >> 44)),
        ("sorted", |i, len| {
            let step = (u64::MAX >> (64 - 8 * size_of::<K>())) / len;
            low_bits(i * step + random(i) % step)
        }),
    ]
}

/// Those of the axes for floats.
pub const FLOATS: [Keys<f32>; 3] = [
    ("uniform", |i, _| data::uniform(i, 1e9)),
    ("skewed", |i, _| data::skewed(i, 1e9)),
    ("normal", |i, _| {
        let [radius, turn] = [i, !i].map(|draw| data::uniform::<f64>(draw, 1.0));
        ((-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * turn).cos()) as f32
    }),
];

/// Integers that give a sort's shortcuts little to go on, or mislead them.
pub fn awkward<K: Item>() -> [Keys<K>; 6] {
    [
        ("all_equal", |_, _| low_bits(random(0))),
        ("two_values", |i, _| low_bits(random(random(i) % 2))),
        ("top_bit", |i, _| low_bits(random(i) << (8 * size_of::<K>() - 1))),
        ("bottom_bit", |i, _| low_bits(random(i) % 2)),
        ("one_huge_bucket", |i, _| low_bits(random(i) >> if i % 8 == 0 { 48 } else { 0 })),
        ("tied_top_digits", |i, _| {
            let low = 8 * size_of::<K>() - 16;
            low_bits(((random(!i) % 256 * 0x0101) << low) | (random(i) % (1 << low)))
        }),
    ]
}

/// Foreign keys as TPC-H has them: eight ids of every 32 are in use, each about four times.
pub fn ids_with_gaps<K: Item>() -> Keys<K> {
    ("ids_with_gaps", |i, len| {
        let order = random(i) % (len / 4);
        low_bits(1 + order / 8 * 32 + order % 8)
    })
}

const NEW_YEAR_NS: u64 = 1_704_067_200_000_000_000;

/// Keys of 64 bits that users have.
pub const WIDE: [Keys<u64>; 3] = [
    ("timestamps", |i, _| NEW_YEAR_NS + random(i) % (366 * 86_400_000_000) * 1000),
    ("late_events", |i, _| NEW_YEAR_NS + i * 50_000 + random(i) % 2_000_000_000),
    // A frame of 1920 by 1080 has 8,160 tiles of 16 by 16, and the middle ones are the busiest.
    ("depth_under_tile", |i, _| {
        let tile = random(3 * i) % 4080 + random(3 * i + 1) % 4081;
        tile << 32 | u64::from((0.2 + data::uniform::<f32>(3 * i + 2, 7.0).powi(2)).to_bits())
    }),
];
