//! Lists the splats that cover each tile of a screen, nearest first, as a rasteriser of Gaussian splats needs.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use warpfold::Direction::Ascending;
use warpfold::expr::{col, field, index, lookup};
use warpfold::{Backend, Buffer, Queue};

/// The side of a tile in pixels, and the screen's width and height in tiles.
const TILE: f32 = 16.0;
const SCREEN: [u32; 2] = [40, 23];
const TILES: usize = (SCREEN[0] * SCREEN[1]) as usize;

/// Its x, y and radius in pixels, and its depth, which is positive.
type Splat = [f32; 4];

/// The numbers of the splats, tile by tile, and the offsets of the tiles in those.
fn bin<B: Backend>(queue: &Queue<B>, splats: &Buffer<B, Splat>) -> Result<[Buffer<B, u32>; 2]> {
    let [x, y, radius, depth] = [0, 1, 2, 3].map(|part| field(splats, |splat| &splat[part]));
    let [(left, width), (top, height)] = [(x, SCREEN[0]), (y, SCREEN[1])].map(|(centre, tiles)| {
        // A cast of a negative float gives 0.
        let first = ((&centre - &radius) / TILE).floor().cast::<u32>().min(tiles);
        let end = ((&centre + &radius) / TILE).ceil().cast::<u32>().min(tiles);
        (first.clone(), end - first)
    });
    let (corners, widths, counts, depths) =
        queue.evaluate((&(top * SCREEN[0] + left), &width, &(&width * height), &depth))?;

    // One entry for each tile of each splat.
    let owners = queue.run_length_decode(&queue.iota::<u32>(splats.len())?, &counts)?;
    let firsts = queue.exclusive_sum::<_, u32>(&counts)?;
    let owner = col(&owners);
    let (nth, width) =
        (index(owners.len()).cast::<u32>() - lookup(&firsts, &owner), lookup(&widths, &owner));
    let tile = lookup(&corners, &owner) + &nth / &width * SCREEN[0] + nth % width;

    // The bits of positive floats are in their order.
    let key = tile.cast::<u64>() << 32 | lookup(&depths, owner).bit_cast::<u32>().cast::<u64>();
    let (keys, owners) = queue.sort_pairs(&key, &owners, Ascending)?;
    Ok([owners, queue.group_offsets(&queue.evaluate(&(col(&keys) >> 32))?, TILES)?])
}

fn covers([x, y, radius, _]: Splat, tile: u32) -> bool {
    let meets = |centre: f32, tile: u32| {
        centre - radius < (tile + 1) as f32 * TILE && centre + radius > tile as f32 * TILE
    };
    meets(x, tile % SCREEN[0]) && meets(y, tile / SCREEN[0])
}

fn run<B: Backend>(queue: &Queue<B>) -> Result<()> {
    // Some are off the screen, a few cover much of it, and many have the same depth.
    let mut rng = fastrand::Rng::with_seed(1);
    let splat = |_| {
        [
            800.0 * rng.f32() - 80.0,
            500.0 * rng.f32() - 60.0,
            1.0 / (0.003 + rng.f32()),
            f32::from(rng.u8(1..)),
        ]
    };
    let splats = Vec::from_iter((0..5000).map(splat));
    let [owners, offsets] = bin(queue, &queue.upload(&splats)?)?;

    let (owners, offsets) = (queue.download(&owners)?, queue.download(&offsets)?);
    for tile in 0..TILES {
        let mut expected = Vec::from_iter(
            (0..splats.len() as u32).filter(|&i| covers(splats[i as usize], tile as u32)),
        );
        expected.sort_by(|&a, &b| splats[a as usize][3].total_cmp(&splats[b as usize][3]));
        ensure!(
            owners[offsets[tile] as usize..offsets[tile + 1] as usize] == expected,
            "tile {tile} differs from the host's"
        );
    }
    println!(
        "{} splats became {} entries in {TILES} tiles, as on the host.",
        splats.len(),
        owners.len()
    );
    Ok(())
}

fn main() -> Result<()> {
    harness::on_best_device!(run)
}

#[test]
fn agrees_with_the_host() {
    main().unwrap();
}
