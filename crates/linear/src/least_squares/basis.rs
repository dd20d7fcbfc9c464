//! Independent columns, their triangular factor, and how the other columns depend on them.

use fitwright_numeric::{Cholesky, Subset, dot};
use ndarray::{Array1, Array2, Axis, concatenate, s};

use super::MAX_REFINABLE_CONDITION;
use super::pivot::{self, DEPENDENT, Pivoted};
use crate::problem::Problem;
use crate::solution::{Solution, squared_errors};

/// Columns are divided by their lengths before they are factored, so units decide nothing.
pub(crate) struct Basis {
    columns: Vec<usize>,
    lengths: Vec<f64>,
    factor: Cholesky,
    condition: f64,
    /// The slope of each of the `columns`, when the others have none.
    slopes: Vec<f64>,
    /// The other columns that vary.
    dependents: Vec<usize>,
    /// For each of those, the multiples of the `columns` that add up to it.
    combinations: Array2<f64>,
}

impl Basis {
    /// The basis that the cross-products give, unless the rows would give a better one.
    pub(super) fn of_products(
        problem: &Problem<'_>,
        products: &Array2<f64>,
        alpha: f64,
        limit: f64,
    ) -> Option<Self> {
        let (p, columns) = (problem.n_columns(), problem.varying());
        let ridged = |j: usize| products[(j, j)] + alpha * problem.scales[j].powi(2);
        let lengths: Vec<f64> = columns.iter().map(|&j| ridged(j).sqrt()).collect();
        let inverses: Vec<f64> = lengths.iter().map(|length| length.recip()).collect();
        let scaled = || {
            let mut entries = Vec::with_capacity(columns.len().pow(2));
            for (at, (&i, of_row)) in columns.iter().zip(&inverses).enumerate() {
                let row = products.row(i).to_slice().expect("row-major");
                entries.extend(columns.iter().zip(&inverses).map(|(&j, by)| row[j] * of_row * by));
                entries[at * columns.len() + at] = 1.0;
            }
            Array2::from_shape_vec([columns.len(); 2], entries).expect("a square")
        };
        let target: Vec<f64> =
            columns.iter().zip(&lengths).map(|(&j, l)| products[(p, j)] / l).collect();
        if let Some(factor) = Cholesky::new(scaled()) {
            let condition = factor.smallest_eigenvalue().recip().min(f64::MAX);
            if condition <= limit || columns.is_empty() {
                let mut slopes = target;
                factor.solve(&mut slopes);
                slopes.iter_mut().zip(&lengths).for_each(|(slope, length)| *slope /= length);
                let (dependents, combinations) = (Vec::new(), Array2::zeros((0, columns.len())));
                return Some(Self {
                    columns,
                    lengths,
                    factor,
                    condition,
                    slopes,
                    dependents,
                    combinations,
                });
            }
        }
        // Cross-products cannot tell a column that nearly depends on others from one that does.
        let floor = if problem.subset.is_some() { 1.0 / MAX_REFINABLE_CONDITION } else { 1e-13 };
        let basis = Self::new(pivot::cholesky(&scaled(), &target, floor), &columns, &lengths);
        let confirmed =
            |subset| alpha == 0.0 && basis.condition <= limit && basis.holds_on(problem, subset);
        problem.subset.is_none_or(confirmed).then_some(basis)
    }

    /// The basis from a matrix whose columns have the problem's cross-products.
    pub(super) fn of_root(problem: &Problem<'_>, root: &Array2<f64>, alpha: f64) -> Self {
        let p = problem.n_columns();
        let columns: Vec<usize> =
            (0..p).filter(|&j| root.column(j).iter().any(|&v| v != 0.0)).collect();
        let height = root.nrows() + if alpha > 0.0 { columns.len() } else { 0 };
        let mut vectors = Array2::zeros((columns.len() + 1, height));
        for (mut vector, &j) in vectors.outer_iter_mut().zip(columns.iter().chain([&p])) {
            vector.slice_mut(s![..root.nrows()]).assign(&root.column(j));
        }
        let (mut lengths, mut floors) = (Vec::new(), Vec::new());
        for (k, (mut vector, &j)) in vectors.outer_iter_mut().zip(&columns).enumerate() {
            if alpha > 0.0 {
                vector[root.nrows() + k] = alpha.sqrt() * problem.scales[j];
            }
            let length = vector.iter().fold(0.0, |length: f64, &v| length.hypot(v));
            vector /= length;
            lengths.push(length);
            // A column far from zero was rounded at that size before it was centred.
            let rounding = f64::EPSILON * problem.centre(j).abs() * problem.stats.weight.sqrt();
            floors.push((rounding / length).clamp(DEPENDENT, 1e-5));
        }
        Self::new(pivot::gram_schmidt(vectors, &floors), &columns, &lengths)
    }

    fn new(Pivoted { order, rows }: Pivoted, columns: &[usize], lengths: &[f64]) -> Self {
        let rank = order.len();
        let factor =
            Cholesky::from_upper(Array2::from_shape_fn((rank, rank), |(i, j)| rows[i][order[j]]));
        let solved = |k: usize| {
            let mut column: Vec<f64> = rows.iter().map(|row| row[k]).collect();
            factor.solve_upper(&mut column);
            column.into_iter().zip(&order).map(|(value, &pivot)| (value, lengths[pivot]))
        };
        let mut is_pivot = vec![false; columns.len()];
        order.iter().for_each(|&k| is_pivot[k] = true);
        let others: Vec<usize> = (0..columns.len()).filter(|&k| !is_pivot[k]).collect();
        let mut combinations = Array2::zeros((others.len(), rank));
        for (mut combination, &k) in combinations.outer_iter_mut().zip(&others) {
            for (entry, (share, length)) in combination.iter_mut().zip(solved(k)) {
                // In original units, a share that is only rounding could outweigh the real ones.
                *entry = if share.abs() > DEPENDENT { share * (lengths[k] / length) } else { 0.0 };
            }
        }
        Self {
            columns: order.iter().map(|&k| columns[k]).collect(),
            lengths: order.iter().map(|&k| lengths[k]).collect(),
            condition: if rank == 0 { 1.0 } else { factor.smallest_eigenvalue().recip() },
            slopes: solved(columns.len()).map(|(slope, length)| slope / length).collect(),
            dependents: others.iter().map(|&k| columns[k]).collect(),
            combinations,
            factor,
        }
    }

    /// Each dependent column less its combination, as slopes: combinations that should be constant.
    fn null_space(&self, problem: &Problem<'_>) -> Vec<Solution> {
        let vectors =
            self.dependents.iter().zip(self.combinations.outer_iter()).map(|(&j, combination)| {
                let slopes = self.columns.iter().copied().zip(combination.iter().copied());
                let mut null = Solution::new(slopes.chain([(j, -1.0)]), 0.0);
                null.intercept = -null.nonzeros().map(|(j, v)| v * problem.centre(j)).sum::<f64>();
                null
            });
        vectors.collect()
    }

    /// Whether the rows bear out every combination.
    fn holds_on(&self, problem: &Problem<'_>, subset: Subset<'_>) -> bool {
        let null_space = self.null_space(problem);
        let errors =
            squared_errors(&Subset { y: None, ..subset }, &null_space.iter().collect::<Vec<_>>());
        let allowed = self.dependents.iter().map(|&j| DEPENDENT.powi(2) * problem.stats.squares[j]);
        errors.into_iter().zip(allowed).all(|(error, allowed)| error <= allowed)
    }

    pub(crate) fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// About the condition number of the scaled cross-products of the [`columns`](Self::columns).
    pub(super) fn condition(&self) -> f64 {
        self.condition
    }

    /// Whether the data determines each slope, and whether it determines the intercept.
    pub(crate) fn identified(&self, problem: &Problem<'_>) -> (Vec<bool>, bool) {
        let (mut slopes, mut intercept) = (vec![false; problem.n_columns()], true);
        self.columns.iter().for_each(|&j| slopes[j] = true);
        for null in self.null_space(problem) {
            null.columns.iter().for_each(|&j| slopes[j] = false);
            let reach = |j: usize| {
                (problem.stats.squares[j] / problem.stats.weight).sqrt() + problem.centre(j).abs()
            };
            let size: f64 = null.nonzeros().map(|(j, v)| v.abs() * reach(j)).sum();
            intercept &= null.intercept.abs() <= 1e-9 * size;
        }
        (slopes, intercept)
    }

    pub(super) fn solution(&self, problem: &Problem<'_>) -> Solution {
        let mut slopes = vec![0.0; problem.n_columns()];
        self.columns.iter().zip(&self.slopes).for_each(|(&j, &slope)| slopes[j] = slope);
        problem.solution(slopes.into_iter().enumerate())
    }

    /// The Newton step for this descent, both in the order of the [`columns`](Self::columns), and
    /// the step's largest entry in scaled units.
    pub(super) fn step(&self, mut descent: Vec<f64>) -> (Vec<f64>, f64) {
        descent.iter_mut().zip(&self.lengths).for_each(|(value, length)| *value /= length);
        self.factor.solve(&mut descent);
        let size = descent.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
        descent.iter_mut().zip(&self.lengths).for_each(|(value, length)| *value /= length);
        (descent, size)
    }

    /// A matrix `W` with a row for every column, such that `W Wᵀ` inverts the cross-products on
    /// the basis. The centred rows times `W` have orthonormal columns.
    pub(crate) fn whitener(&self, n_columns: usize) -> Array2<f64> {
        let mut whitener = Array2::zeros((n_columns, self.columns.len()));
        for (k, row) in self.factor.inverse_upper().outer_iter().enumerate() {
            whitener.row_mut(self.columns[k]).assign(&(&row / self.lengths[k]));
        }
        whitener
    }

    /// The coordinates of a solution's fitted values in those orthonormal columns.
    pub(crate) fn whitened_slopes(&self) -> Array1<f64> {
        let scaled: Array1<f64> =
            self.slopes.iter().zip(&self.lengths).map(|(b, l)| b * l).collect();
        self.factor.upper().dot(&scaled)
    }

    /// The solution with the same fitted values and the smallest `Σ (scale·b)²`.
    ///
    /// With combinations `T`, the dependent slopes are `z = T (I + TᵀT)⁻¹ b` and the others `b − Tᵀz`,
    /// so an error in `z` cannot change the fit.
    pub(super) fn shortest(&self, problem: &Problem<'_>, solution: Solution) -> Solution {
        if self.dependents.is_empty() {
            return solution;
        }
        let scales =
            |columns: &[usize]| columns.iter().map(|&j| problem.scales[j]).collect::<Array1<f64>>();
        let (own, theirs) = (scales(&self.columns), scales(&self.dependents));
        let combinations = &self.combinations * &own / theirs.view().insert_axis(Axis(1));
        let mut slopes = solution.dense(problem.n_columns());
        // Only the columns that some combination uses can move.
        let used: Vec<usize> =
            (0..own.len()).filter(|&k| combinations.column(k).iter().any(|&v| v != 0.0)).collect();
        let mut pull: Vec<f64> = used.iter().map(|&k| slopes[self.columns[k]] * own[k]).collect();
        let combinations = combinations.select(Axis(1), &used);
        let stacked = concatenate![Axis(0), combinations, Array2::eye(used.len())];
        Cholesky::of_rows(stacked.view()).solve(&mut pull);
        let moved = combinations
            .outer_iter()
            .zip(&theirs)
            .map(|(row, scale)| dot(&row.to_vec(), &pull) / scale);
        let moved: Vec<f64> = moved.collect();
        if !moved.iter().all(|slope| slope.is_finite()) {
            return solution;
        }
        for ((&j, combination), slope) in
            self.dependents.iter().zip(self.combinations.outer_iter()).zip(moved)
        {
            slopes[j] = slope;
            used.iter().for_each(|&k| slopes[self.columns[k]] -= slope * combination[k]);
        }
        problem.solution(slopes.into_iter().enumerate())
    }
}
