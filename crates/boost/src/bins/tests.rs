use fitwright_core::{Features, Random, SparseRows};
use ndarray::Array2;

use super::{Bins, Codes};

fn column(values: impl IntoIterator<Item = f64>) -> Features<'static> {
    ndarray::Array1::from_iter(values).insert_axis(ndarray::Axis(1)).into()
}

fn listed(codes: &Codes, n_rows: usize) -> Vec<usize> {
    match codes {
        Codes::Bytes(codes) => codes.iter().map(|&code| code.into()).collect(),
        Codes::Shorts(codes) => codes.iter().map(|&code| code.into()).collect(),
        Codes::Sparse { zero, rows, bins } => {
            let mut all = vec![usize::from(*zero); n_rows];
            rows.iter().zip(bins).for_each(|(&row, &bin)| all[row as usize] = bin.into());
            all
        }
    }
}

fn codes(x: &Features<'_>, weights: Option<&[f64]>, max_bins: usize) -> Vec<usize> {
    listed(&Bins::learn(x, weights, max_bins).unwrap().encode(x, 0..1).unwrap()[0], x.n_rows())
}

#[test]
fn neighbouring_huge_and_infinite_values_get_their_own_bins() {
    let next = 1.0_f64.next_up();
    let values =
        [-f64::INFINITY, 0.0, 1e-300, next, next.next_up(), 1.6e308, 1.7e308, f64::INFINITY];
    let x = column(values.into_iter().chain([-0.0, f64::NAN]));
    assert_eq!(codes(&x, None, 255), [0, 1, 2, 3, 4, 5, 6, 7, 1, 8]);
    let bins = Bins::learn(&x, None, 255).unwrap();
    for low in 0..7 {
        let (last, threshold) = bins.columns()[0].cut(low, low + 1);
        assert!(last == low && values[low] <= threshold && threshold < values[low + 1]);
    }
}

#[test]
fn a_value_in_one_row_of_many_keeps_its_bin() {
    let x = column((0..300_000).map(|i| if i == 123_457 { 0.5 } else { f64::from(i % 2) }));
    assert_eq!(codes(&x, None, 255)[123_455..123_459], [2, 0, 1, 0]);
}

#[test]
fn a_common_value_leaves_the_other_bins_to_the_rest() {
    let x = column((0..10_000).map(|i| f64::from(i - 9000).max(0.0)));
    let mut counts = [0; 50];
    codes(&x, None, 50).into_iter().for_each(|bin| counts[bin] += 1);
    assert_eq!(counts[0], 9001);
    assert!(counts[1..].iter().all(|count| (1..40).contains(count)), "{counts:?}");
}

#[test]
fn weights_place_edges_as_repeated_rows_do() {
    let weights: Vec<f64> = (0..900).map(|i| f64::from(i * i % 7)).collect();
    let repeated = (0..900).flat_map(|i| std::iter::repeat_n(i as f64, weights[i] as usize));
    let weighted = Bins::learn(&column((0..900).map(f64::from)), Some(&weights), 20).unwrap();
    assert_eq!(weighted, Bins::learn(&column(repeated), None, 20).unwrap());
}

#[test]
fn dense_and_sparse_codes_match_a_plain_search() {
    let (mut random, shape) = (Random::new(1, 0), (1003, 35));
    let dense = Array2::from_shape_fn(shape, |(_, j)| match random.below(10) {
        0 => f64::NAN,
        1..4 => 0.0,
        _ => (random.normal() * (j * j) as f64).round(),
    });
    let offsets: Vec<usize> = (0..=shape.0).map(|row| row * shape.1).collect();
    let columns: Vec<u32> = (0..dense.len()).map(|cell| (cell % shape.1) as u32).collect();
    let sparse = SparseRows::new(shape.1, offsets, columns, dense.as_slice().unwrap()).unwrap();
    for max_bins in [2, 255, 300] {
        let bins = Bins::learn(&dense.view().into(), None, max_bins).unwrap();
        for x in [Features::from(dense.view()), sparse.clone().into()] {
            assert_eq!(Bins::learn(&x, None, max_bins).unwrap(), bins);
            for (j, codes) in (1..).zip(&bins.encode(&x, 1..shape.1).unwrap()) {
                let plain = dense.column(j).map(|&value| bins.columns()[j].bin(value));
                assert_eq!(listed(codes, shape.0), plain.to_vec());
                assert!(bins.columns()[j].n_bins() <= max_bins);
            }
        }
    }
}

#[test]
fn levels_seen_once_among_many_share_a_bin() {
    let x = column((0..1000).chain([7, 900]).map(f64::from)).with_categories([0]).unwrap();
    assert_eq!(Bins::learn(&x, None, 255).unwrap().columns()[0].levels(), Some(&[7, 900][..]));
    assert_eq!(codes(&x, None, 255)[998..], [2, 2, 0, 1]);
}

#[test]
fn a_change_of_sign_is_always_an_edge() {
    let values: Vec<f64> = (-37..963).map(f64::from).collect();
    let codes = codes(&column(values), None, 8);
    assert!(codes[37] < codes[38] && codes[999] == 7);
}
