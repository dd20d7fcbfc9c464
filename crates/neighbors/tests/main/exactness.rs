use fitwright_core::ndarray::{Array2, ArrayView1, s};
use fitwright_core::{Random, SparseRows, sprs};
use fitwright_neighbors::prelude::*;

/// Each row's distance from the query, in order, with the earlier row first in a tie.
pub(crate) fn plain(
    x: &Array2<f64>,
    query: ArrayView1<'_, f64>,
    distance: Distance,
) -> Vec<(f64, usize)> {
    let is_euclidean = distance == Distance::Euclidean;
    let term = |(a, b): (&f64, &f64)| if is_euclidean { (a - b) * (a - b) } else { (a - b).abs() };
    let costs = x.outer_iter().map(|row| row.iter().zip(&query).map(term).sum::<f64>());
    let mut all = Vec::from_iter(costs.zip(0..));
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter()
        .map(|(cost, row)| (if is_euclidean { cost.sqrt() } else { cost }, row))
        .collect()
}

/// A cell from its column and a normal number. Each is hard on some shortcut.
const SHAPES: [fn(usize, f64) -> f64; 9] = [
    |_, z| z,
    |_, z| z.round(),
    |_, _| 0.1,
    |_, z| 1.7e12 + z,
    |_, z| z * 1e-90,
    |column, z| z * [1e9, 1.0, 1e-9][column % 3],
    |_, z| z.signum() * 1e7 + z,
    |_, z| if z.abs() > 2.3 { z * 1e100 } else { z },
    |_, z| if z < 1.0 { 0.0 } else { z },
];

#[test]
fn every_search_finds_the_neighbours_of_a_plain_loop() -> Result<()> {
    let mut random = Random::new(0, 0);
    let narrow = [(1, 1, 1), (33, 2, 33), (700, 1, 3), (900, 3, 1), (8300, 2, 4), (500, 7, 40)];
    let sizes = [&narrow[..], &[(130, 70, 5), (70, 96, 2), (130, 300, 7)]].concat();
    for (at, shape) in SHAPES.into_iter().enumerate() {
        for &(n_rows, n_columns, k) in &sizes {
            let mut draw =
                |n| Array2::from_shape_fn((n, n_columns), |(_, j)| shape(j, random.normal()));
            let (x, queries) = (draw(n_rows), draw(29));
            let searches = [
                (Features::new(&x)?, NeighborSearch::KdTree),
                (Features::new(&x)?, NeighborSearch::BruteForce),
                (Features::new(sparse(&x))?, NeighborSearch::Auto),
            ];
            for distance in [Distance::Euclidean, Distance::Manhattan] {
                let due =
                    queries.outer_iter().flat_map(|q| plain(&x, q, distance).into_iter().take(k));
                let due = Vec::from_iter(due);
                for (features, search) in &searches {
                    let estimator =
                        KnnRegressor::new().n_neighbors(k).distance(distance).search(*search);
                    let model = estimator.fit(&Dataset::new(features, vec![0.0; n_rows])?)?;
                    let found = model.neighbors(&queries)?;
                    let found = Vec::from_iter(found.distances.into_iter().zip(found.rows));
                    assert!(found == due, "shape {at}, {n_rows} × {n_columns}, {estimator:?}");
                    let alone = model.neighbors(queries.slice(s![..1, ..]))?;
                    assert_eq!(
                        Vec::from_iter(alone.distances.into_iter().zip(alone.rows)),
                        due[..k]
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn sparse_queries_are_not_made_dense() -> Result<()> {
    // As dense rows, the queries would take 400 GB to write.
    let (n_rows, n_columns) = (5000, 10_000_000);
    let columns = Vec::from_iter((0..n_rows as u32).map(|row| row * 2000));
    let values = Vec::from_iter((1..=n_rows).map(|row| row as f64));
    let x = SparseRows::new(n_columns, Vec::from_iter(0..=n_rows), columns, values.clone())?;
    let data = Dataset::new(x, &values)?;
    assert_eq!(KnnRegressor::new().n_neighbors(1).fit(&data)?.predict(&data)?.to_vec(), values);
    Ok(())
}

pub(crate) fn sparse(x: &Array2<f64>) -> sprs::CsMat<f64> {
    let mut cells = sprs::TriMat::new(x.dim());
    let stored = x.indexed_iter().filter(|(_, value)| **value != 0.0);
    stored.for_each(|((row, column), &value)| cells.add_triplet(row, column, value));
    cells.to_csr()
}
