//! A kernel smoother for both tasks, into which any one fault can be put.

use std::sync::atomic::{AtomicU32, Ordering};

use fitwright_check::Check;
use fitwright_core::ndarray::{Array1, Array2, Axis};
use fitwright_core::prelude::*;
use fitwright_core::{Each, Matrix, Part, Persist, Schema, Signature, Task, ensure, most_likely};
use serde::{Deserialize, Serialize};

/// The fault that this check is there to find.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fault(pub(crate) Check);

pub(crate) struct Smoother(pub(crate) Option<Fault>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Model<T> {
    signature: Signature<T>,
    x: Array2<f64>,
    y: Array2<f64>,
    weights: Vec<f64>,
    /// The position in `Check::ALL` of the fault.
    fault: Option<usize>,
    #[serde(skip)]
    unsaved: f64,
}

/// A task whose targets can be averaged as rows of numbers.
pub(crate) trait Averaged: Task {
    fn spread(&self, y: &[Self::Code]) -> Array2<f64>;
    fn gather(means: &Array2<f64>) -> Vec<Self::Code>;
}

impl Averaged for Regression {
    fn spread(&self, y: &[f64]) -> Array2<f64> {
        Array1::from(y.to_vec()).insert_axis(Axis(1))
    }

    fn gather(means: &Array2<f64>) -> Vec<f64> {
        means.column(0).to_vec()
    }
}

impl Averaged for Classification<String> {
    fn spread(&self, y: &[u32]) -> Array2<f64> {
        Array2::from_shape_fn((y.len(), self.n_classes()), |(i, k)| f64::from(y[i] as usize == k))
    }

    fn gather(means: &Array2<f64>) -> Vec<u32> {
        most_likely(means)
    }
}

impl<T: Averaged> Fit<T> for Smoother {
    type Model = Model<T>;

    fn fit_with(&self, data: &Dataset<'_, T>, _: &Context<'_>) -> Result<Model<T>> {
        static FITS: AtomicU32 = AtomicU32::new(0);
        let fault = self.0.map(|fault| fault.0);
        let has = |check| fault == Some(check);
        if !has(Check::Errors) {
            data.schema().check_numeric("the smoother")?;
        }
        data.features().check_finite("the smoother")?;
        assert!(!has(Check::NoPanic) || data.n_rows() > 1);

        let mut y = data.task().spread(data.y());
        match (fault, data.features().matrix()) {
            (Some(Check::Learns), _) => y.fill(0.0),
            (Some(Check::Refit), _) => y += 1e-9 * f64::from(FITS.fetch_add(1, Ordering::Relaxed)),
            (Some(Check::Threads), _) => y += 1e-9 * rayon::current_num_threads() as f64,
            (Some(Check::Layouts), Matrix::F64(x)) if !x.is_standard_layout() => y += 1.0,
            (Some(Check::F32), Matrix::F32(_)) | (Some(Check::Sparse), Matrix::Sparse(_)) => {
                y += 1.0
            }
            (Some(Check::RenamedLabels), _) => y.column_mut(0).mapv_inplace(|v| 0.5 * v),
            (Some(Check::Probabilities), _) => y *= 2.0,
            (Some(Check::AbsentClass), _) => y = (&y + 0.1) / (1.0 + 0.1 * y.ncols() as f64),
            _ => {}
        }
        let weight = |row: usize| match (fault, data.weight(row)) {
            (Some(Check::WeightsUsed), _) => 1.0,
            (Some(Check::ZeroWeights), weight) => weight + 0.01,
            (Some(Check::RepeatedRows), weight) => weight.sqrt(),
            (_, weight) => weight,
        };
        let mut signature = data.signature();
        if has(Check::ColumnNames) {
            signature.schema = Schema::new(data.n_columns());
        }
        // Enough rows to learn from, and few enough to keep the large checks quick.
        let rows: Vec<usize> = (0..data.n_rows().min(250)).collect();
        Ok(Model {
            signature,
            x: data.features().take_rows(&rows)?.to_array()?,
            y: y.select(Axis(0), &rows),
            weights: rows.into_iter().map(weight).collect(),
            fault: Check::ALL.iter().position(|&check| has(check)),
            unsaved: f64::from(has(Check::Saving)),
        })
    }

    fn fit_many(all: &[&Self], data: &Dataset<'_, T>, cx: &Context<'_>, each: &Each<'_, Model<T>>) {
        let skipped = usize::from(all[0].0 == Some(Fault(Check::Pipeline)));
        all.iter().enumerate().skip(skipped).for_each(|(i, one)| each(i, one.fit_with(data, cx)));
    }
}

impl<T: Averaged> Model<T> {
    fn has(&self, check: Check) -> bool {
        self.fault.and_then(|fault| Check::ALL.get(fault)) == Some(&check)
    }

    fn means(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        x.check_finite("the smoother")?;
        let x = x.to_array()?;
        let mut means = Array2::zeros((x.nrows(), self.y.ncols()));
        for (row, mut mean) in x.outer_iter().zip(means.outer_iter_mut()) {
            let mut total = 0.0;
            for (i, weight) in self.weights.iter().enumerate() {
                let squares: f64 = (0..row.len()).map(|j| (row[j] - self.x[[i, j]]).powi(2)).sum();
                let share = weight / (1.0 + squares).powi(4);
                (0..mean.len()).for_each(|k| mean[k] += share * self.y[[i, k]]);
                total += share;
            }
            mean /= total;
        }
        ensure!(means.iter().all(|mean| mean.is_finite()), Data, "the values are too far apart");
        let by_batch = if self.has(Check::OneRow) { 1e-6 * x.nrows() as f64 } else { 0.0 };
        Ok(means + self.unsaved + by_batch)
    }
}

impl<T: Averaged> Predict for Model<T> {
    type Task = T;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &T {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<T::Code>> {
        Ok(T::gather(&self.means(x)?))
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.means(x)
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl<T: Averaged> Persist for Model<T> {
    const KIND: &'static str = "smoother";

    fn validate(&self) -> Result<()> {
        let (n, p) = (self.weights.len(), self.schema().n_columns());
        let fits = self.x.dim() == (n, p) && self.y.nrows() == n && self.y.ncols() > 0;
        ensure!(fits, Format, "its sizes disagree");
        // An `assert!` where an error is due, on a value that most altered bytes can reach.
        assert!(!self.has(Check::DamagedFile) || self.weights.iter().all(|&weight| weight == 1.0));
        Ok(())
    }
}

/// Subtracts the weighted mean from each column.
pub(crate) struct Centre {
    pub(crate) keeps_names: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CentreModel {
    schema: Schema,
    means: Array1<f64>,
    keeps_names: bool,
}

impl Step for Centre {
    type Fitted = CentreModel;
}

impl<T: Task> FitTransform<T> for Centre {
    fn fit_with(&self, data: &Dataset<'_, T>, _: &Context<'_>) -> Result<CentreModel> {
        let weights: Array1<f64> = (0..data.n_rows()).map(|row| data.weight(row)).collect();
        let means = weights.dot(&data.features().to_array()?) / weights.sum();
        Ok(CentreModel { schema: data.schema().clone(), means, keeps_names: self.keeps_names })
    }
}

impl Transform for CentreModel {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        let centred = Features::from(x.to_array()? - &self.means);
        if self.keeps_names { centred.with_schema(self.schema.clone()) } else { Ok(centred) }
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for CentreModel {
    const KIND: &'static str = "centre";

    fn validate(&self) -> Result<()> {
        ensure!(self.means.len() == self.schema.n_columns(), Format, "its sizes disagree");
        Ok(())
    }
}
