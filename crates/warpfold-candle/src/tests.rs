//! Every operation against candle's CPU results, or a plain loop where candle has none. With the feature `cuda` they run on the GPU,
//! and without it on the emulator.

use crate::{Direction, Side, TensorExt};
use candle_core::{D, DType, Device, Result, Tensor, Var};

const ON_GPU: bool = cfg!(feature = "cuda");
const INTEGERS: [DType; 5] = [DType::U8, DType::U32, DType::I16, DType::I32, DType::I64];
const FLOATS: [DType; 4] = [DType::F16, DType::BF16, DType::F32, DType::F64];

fn device() -> Device {
    if ON_GPU { Device::new_cuda(0).unwrap() } else { Device::Cpu }
}

/// Small whole numbers, so that many tie and every type holds them.
fn random(dims: &[usize], dtype: DType, device: &Device) -> Tensor {
    let (len, least) =
        (dims.iter().product(), if matches!(dtype, DType::U8 | DType::U32) { 0 } else { -4 });
    let mut rng = fastrand::Rng::with_seed(len as u64);
    let items = Vec::from_iter((0..len).map(|_| f64::from(rng.i8(least..9))));
    Tensor::from_vec(items, dims, &Device::Cpu)
        .unwrap()
        .to_dtype(dtype)
        .unwrap()
        .to_device(device)
        .unwrap()
}

/// Tensors of every kind of layout.
fn layouts(dtype: DType, device: &Device) -> Result<Vec<Tensor>> {
    let (cube, wide) = (random(&[3, 5, 7], dtype, device), if ON_GPU { 50_257 } else { 1100 });
    Ok(vec![
        cube.permute((2, 0, 1))?.narrow(0, 1, 5)?,
        cube.narrow(0, 1, 2)?,
        cube.narrow(1, 4, 1)?.broadcast_as((2, 3, 4, 7))?,
        cube.narrow(0, 2, 1)?.narrow(2, 6, 1)?,
        cube.narrow(1, 5, 0)?,
        random(&[wide], dtype, device).narrow(0, 3, wide - 3)?,
        random(&[2, wide], dtype, device),
    ])
}

/// Each layout in the first type, and a strided view in each other. The GPU has time for all of both.
fn each_tensor(dtypes: &[DType], test: impl Fn(&Tensor) -> Result<()>) {
    let device = device();
    for (nth, &dtype) in dtypes.iter().enumerate() {
        let all = layouts(dtype, &device).unwrap();
        for tensor in &all[..if ON_GPU || nth == 0 { all.len() } else { 1 }] {
            test(tensor)
                .unwrap_or_else(|error| panic!("{dtype:?} in {:?}: {error}", tensor.layout()));
        }
    }
}

/// The same for all types, and along every dimension.
fn each_dimension(test: impl Fn(&Tensor, usize) -> Result<()>) {
    each_tensor(&all_types(), |tensor| (0..tensor.rank()).try_for_each(|dim| test(tensor, dim)));
}

fn all_types() -> Vec<DType> {
    FLOATS.into_iter().rev().chain(INTEGERS).collect()
}

fn on_cpu(tensor: &Tensor) -> Result<Tensor> {
    tensor.to_device(&Device::Cpu)?.to_dtype(DType::F64)
}

fn values(tensor: &Tensor) -> Result<Vec<f64>> {
    if tensor.elem_count() == 0 { Ok(Vec::new()) } else { on_cpu(tensor)?.flatten_all()?.to_vec1() }
}

/// The lines along `dim`.
fn lines(tensor: &Tensor, dim: usize) -> Result<Vec<Vec<f64>>> {
    let items = values(&tensor.transpose(dim, D::Minus1)?)?;
    Ok(items.chunks(tensor.dim(dim)?.max(1)).map(Vec::from).collect())
}

#[track_caller]
fn expect(found: &Tensor, dtype: DType, dims: &[usize], items: Vec<f64>) -> Result<()> {
    assert_eq!((found.dtype(), found.dims(), found.is_contiguous()), (dtype, dims, true));
    assert!(values(found)? == items, "{found:?} has other items");
    Ok(())
}

/// candle's own sort on the CPU.
fn sorted_by_candle(tensor: &Tensor, dim: usize, direction: Direction) -> Result<[Tensor; 2]> {
    let tensor = on_cpu(tensor)?;
    if tensor.elem_count() == 0 {
        return Ok([tensor.clone(), tensor]);
    }
    let (values, indices) = tensor
        .transpose(dim, D::Minus1)?
        .force_contiguous()?
        .sort_last_dim(direction == Direction::Ascending)?;
    Ok([values.transpose(dim, D::Minus1)?, indices.transpose(dim, D::Minus1)?])
}

#[test]
fn sorts_and_top_k_are_candles() {
    each_dimension(|tensor, dim| {
        let direction = [Direction::Ascending, Direction::Descending][dim % 2];
        let [sorted, order] = sorted_by_candle(tensor, dim, direction)?;
        let (found, indices) = tensor.sort(dim, direction)?;
        expect(&found, tensor.dtype(), tensor.dims(), values(&sorted)?)?;
        expect(&indices, DType::U32, tensor.dims(), values(&order)?)?;
        expect(&tensor.argsort(dim, direction)?, DType::U32, tensor.dims(), values(&order)?)?;

        for k in [0, tensor.dim(dim)?.div_ceil(2).min(50)] {
            let ((found, indices), first) =
                (tensor.top_k(k, dim, direction)?, sorted.narrow(dim, 0, k)?);
            expect(&found, tensor.dtype(), first.dims(), values(&first)?)?;
            expect(&indices, DType::U32, first.dims(), values(&order.narrow(dim, 0, k)?)?)?;
        }
        Ok(())
    });
}

#[test]
fn the_median_is_the_lower_middle_of_candles_sort() {
    each_dimension(|tensor, dim| {
        let Some(last) = tensor.dim(dim)?.checked_sub(1) else {
            refused(tensor.median(dim), "is empty");
            return Ok(());
        };
        let middle = sorted_by_candle(tensor, dim, Direction::Ascending)?[0]
            .narrow(dim, last / 2, 1)?
            .squeeze(dim)?;
        expect(&tensor.median(dim)?, tensor.dtype(), middle.dims(), values(&middle)?)
    });
}

#[test]
fn cumulative_sums_are_exact_and_rounded_once() {
    each_dimension(|tensor, dim| {
        let found = tensor.cumulative_sum(dim)?;
        assert_eq!(
            (found.dtype(), found.dims(), found.is_contiguous()),
            (tensor.dtype(), tensor.dims(), true)
        );
        let stored = |sum: f64| match tensor.dtype() {
            DType::U8 => f64::from(sum as i64 as u8),
            DType::I16 => f64::from(sum as i64 as i16),
            DType::F16 => half::f16::from_f64(sum).to_f64(),
            DType::BF16 => half::bf16::from_f32(sum as f32).to_f64(),
            _ => sum,
        };
        for (line, found) in lines(tensor, dim)?.into_iter().zip(lines(&found, dim)?) {
            let sums = line
                .into_iter()
                .scan(0.0, |sum, item| Some(*sum + item).inspect(|&next| *sum = next));
            assert!(sums.map(stored).eq(found));
        }
        Ok(())
    });
    let cube = random(&[3, 500, 7], DType::F32, &device());
    let by_candle = values(&on_cpu(&cube).unwrap().cumsum(1).unwrap()).unwrap();
    expect(&cube.cumulative_sum(1).unwrap(), DType::F32, cube.dims(), by_candle).unwrap();
}

#[test]
fn needles_are_found_on_both_sides() {
    each_dimension(|needles, dim| {
        for width in [0, 40] {
            let mut dims = needles.dims().to_vec();
            dims[dim] = width;
            let sorted =
                random(&dims, needles.dtype(), needles.device()).sort(dim, Direction::Ascending)?.0;
            let (side, haystacks) =
                ([Side::Left, Side::Right][(dim + needles.rank()) % 2], lines(&sorted, dim)?);
            let found = sorted.searchsorted(needles, dim, side)?;
            assert_eq!((found.dtype(), found.dims()), (DType::U32, needles.dims()));
            for (nth, (line, found)) in
                lines(needles, dim)?.into_iter().zip(lines(&found, dim)?).enumerate()
            {
                let haystack = haystacks.get(nth).map_or(&[][..], Vec::as_slice);
                let place = |needle| {
                    haystack.partition_point(|&item| {
                        item < needle || item == needle && side == Side::Right
                    }) as f64
                };
                assert!(line.into_iter().map(place).eq(found));
            }
        }
        Ok(())
    });
    let (edges, needles) = (Tensor::new(&[1_i64, 3], &device()).unwrap(), [[0_i64, 3], [1, 4]]);
    let found = edges
        .searchsorted(&Tensor::new(&needles, edges.device()).unwrap().t().unwrap(), 0, Side::Right)
        .unwrap();
    assert_eq!(found.to_vec2::<u32>().unwrap(), [[0, 1], [2, 2]]);
}

#[test]
fn nonzero_gives_coordinates_and_a_mask_gives_items() {
    each_tensor(&all_types(), |tensor| {
        let (items, dims) = (values(tensor)?, tensor.dims());
        let coordinates = |place: usize| {
            (0..dims.len()).map(move |dim| {
                (place / dims[dim + 1..].iter().product::<usize>() % dims[dim]) as f64
            })
        };
        let places = Vec::from_iter((0..items.len()).filter(|&place| items[place] != 0.0));
        expect(
            &tensor.nonzero()?,
            DType::U32,
            &[places.len(), dims.len()],
            places.iter().flat_map(|&place| coordinates(place)).collect(),
        )?;

        let mask = random(&dims[dims.len() - 1..], DType::U8, tensor.device());
        let flags = values(&mask)?;
        let kept = Vec::from_iter(
            items
                .iter()
                .zip(flags.iter().cycle())
                .filter(|pair| *pair.1 != 0.0)
                .map(|pair| *pair.0),
        );
        expect(&tensor.masked_select(&mask)?, tensor.dtype(), &[kept.len()], kept)
    });
}

#[test]
fn unique_and_bincount_count_each_value() {
    let count =
        |items: &[f64], value: f64| items.iter().filter(|&&item| item == value).count() as f64;
    each_tensor(&all_types(), |tensor| {
        let (items, (found, counts)) = (values(tensor)?, tensor.unique()?);
        let distinct = Vec::from_iter((-4..9).map(f64::from).filter(|value| items.contains(value)));
        expect(
            &counts,
            DType::U32,
            &[distinct.len()],
            distinct.iter().map(|&value| count(&items, value)).collect(),
        )?;
        expect(&found, tensor.dtype(), &[distinct.len()], distinct)
    });
    each_tensor(&INTEGERS, |tensor| {
        let items = values(tensor)?;
        if items.iter().any(|&item| item < 0.0) {
            refused(tensor.bincount(0), "no item may be negative");
            return Ok(());
        }
        [0, 300].into_iter().try_for_each(|min_len| {
            let bins = items.iter().map(|&item| item as usize + 1).fold(min_len, usize::max);
            expect(
                &tensor.bincount(min_len)?,
                DType::U32,
                &[bins],
                (0..bins).map(|bin| count(&items, bin as f64)).collect(),
            )
        })
    });
    let signed = Tensor::new(&[2_i64, 0, 2], &device()).unwrap();
    assert_eq!(signed.bincount(0).unwrap().to_vec1::<u32>().unwrap(), [1, 0, 2]);
}

#[test]
fn nan_and_zeros_follow_the_order_of_keys() -> Result<()> {
    let items = Tensor::new(&[0.0, f32::NAN, -0.0, 2.0, f32::NAN], &device())?;
    assert_eq!(items.argsort(0, Direction::Descending)?.to_vec1::<u32>()?, [3, 0, 2, 1, 4]);
    assert_eq!(
        items.argsort(0, Direction::Descending.nan_first())?.to_vec1::<u32>()?,
        [1, 4, 3, 0, 2]
    );
    assert_eq!(items.median(0)?.to_scalar::<f32>()?, 2.0);
    assert_eq!(items.nonzero()?.to_vec2::<u32>()?, [[1], [3], [4]]);
    assert_eq!(items.unique()?.1.to_vec1::<u32>()?, [2, 1, 1, 1]);
    assert_eq!(items.get(3)?.nonzero()?.dims(), [1, 0]);
    Ok(())
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let (device, up) = (device(), Direction::Ascending);
    let (matrix, wide) = (
        random(&[2, 3], DType::F32, &device),
        random(&[1], DType::U8, &device).broadcast_as(1 << 32)?,
    );
    refused(matrix.sort(2, up), "dimension index 2 out of range");
    refused(matrix.top_k(4, 1, up), "k is 4, but dimension 1 of [2, 3] is shorter");
    refused(matrix.bincount(0), "unsupported dtype F32 for op bincount");
    refused(
        random(&[2], DType::F8E4M3, &device).argsort(0, up),
        "unsupported dtype F8E4M3 for op argsort",
    );
    refused(matrix.masked_select(&matrix), "the mask of masked_select");
    refused(
        matrix.masked_select(&random(&[2], DType::U8, &device)),
        "shape mismatch in masked_select",
    );
    refused(matrix.searchsorted(&matrix.t()?, 1, Side::Left), "shape mismatch in searchsorted");
    refused(matrix.searchsorted(&wide, 1, Side::Left), "dtype mismatch in searchsorted");
    refused(wide.argsort(0, up), "must be below 2^32");
    refused(wide.unique(), "must be below 2^32");
    refused(Tensor::new(&[i64::MAX], &device)?.bincount(0), "`bins` is 9223372036854775808");
    refused(Var::from_tensor(&matrix)?.cumulative_sum(0), "`detach` it first");
    if ON_GPU {
        refused(
            matrix.searchsorted(&matrix.to_device(&Device::Cpu)?, 1, Side::Left),
            "device mismatch in searchsorted",
        );
    }
    Ok(())
}

#[test]
fn results_are_in_order_with_candles_own_work_on_any_thread() {
    let device = device();
    let work = || {
        let len = if ON_GPU { 1 << 22 } else { 100 };
        for _ in 0..5 {
            let falling = (Tensor::ones(len, DType::F32, &device)?.cumulative_sum(0)? * -1.0)?;
            let ends = (falling.sort(0, Direction::Ascending)?.0 * 2.0)?.narrow(0, 0, 1)?;
            assert_eq!(ends.to_vec1::<f32>()?, [-2.0 * len as f32]);
        }
        Result::Ok(())
    };
    std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(work)).map(|thread| thread.join().unwrap().unwrap())
    });
}
