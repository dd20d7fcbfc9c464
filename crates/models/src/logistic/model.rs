//! What fitting returns.

use std::sync::Arc;

use fitwright_core::view::{Diagnostics, Likelihood, Linear, View};
use fitwright_core::{
    Classification, ColumnRef, DecisionScores, Features, IntoFeatures, Label, Link, OffsetUse,
    Part, Persist, Predict, PredictProba, Result, Schema, Signature, Task, bail, check_memory,
    ensure, most_likely,
};
use fitwright_kernel::exp_each;
use fitwright_kernel::vector::dot;
use ndarray::{Array2, ArrayView1, ArrayView2};

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Convergence;
use crate::linear::linear_scores;

/// Rows whose probabilities make one thread's task.
const ROWS_PER_TASK: usize = 2048;
/// Scores that one thread checks at a time.
const ENTRIES_PER_CHECK: usize = 1 << 17;

/// The part of a model that does not depend on the type of its labels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    /// A row for each score.
    pub slopes: Array2<f64>,
    /// One for each score.
    pub intercepts: Vec<f64>,
    /// Whether each class had any weight in the training rows.
    pub present: Vec<bool>,
    /// `None` for no penalty, since JSON has no infinity.
    pub c: Option<f64>,
    /// The share of the penalty that is L1.
    pub l1_ratio: f64,
    /// How the fit ended.
    pub convergence: Convergence,
    /// For a plain maximum-likelihood fit of two classes, whether the intercept was fitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likelihood_intercept: Option<bool>,
}

impl Fitted {
    pub(crate) fn validate(&self, n_columns: usize, n_classes: usize) -> Result<()> {
        let n_rows = if n_classes == 2 { 1 } else { n_classes };
        ensure!(
            self.slopes.dim() == (n_rows, n_columns)
                && self.intercepts.len() == n_rows
                && self.present.len() == n_classes
                && self.present.iter().filter(|&&present| present).count() >= 2,
            Format,
            "the coefficients are not those of {n_classes} classes and {n_columns} columns"
        );
        let is_finite = self.slopes.iter().chain(&self.intercepts).all(|value| value.is_finite());
        ensure!(is_finite, Format, "a coefficient is not finite");
        Ok(())
    }

    fn scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        check_memory::<f64>("the scores", &[x.n_rows(), self.present.len()])?;
        let mut scores = linear_scores(x, self.slopes.view(), &self.intercepts);
        let blocks = scores.as_slice().expect("a new array").par_chunks(ENTRIES_PER_CHECK);
        if !blocks.all(|block| block.iter().fold(true, |all, score| all & score.is_finite())) {
            x.check_finite(super::NAME)?;
            let row = scores.iter().take_while(|score| score.is_finite()).count() / scores.ncols();
            bail!(Data, "the values in row {row} are so large that its score overflows");
        }
        for class in (0..self.present.len()).filter(|&class| !self.present[class]) {
            scores.column_mut(class).fill(f64::NEG_INFINITY);
        }
        Ok(scores)
    }

    /// Applies `finish` to blocks of rows that hold a score for each class, the highest being 0.
    fn by_class(&self, x: &Features<'_>, finish: fn(&mut [f64], usize)) -> Result<Array2<f64>> {
        let (mut scores, n_classes) = (self.scores(x)?, self.present.len());
        if n_classes == 2 {
            let seconds = scores.as_slice().expect("a new array").par_iter();
            let pairs = seconds.with_min_len(ROWS_PER_TASK).map(|&score| [0.0, score]);
            scores = Array2::from(pairs.collect::<Vec<_>>());
        }
        let entries = scores.as_slice_mut().expect("a new array");
        entries.par_chunks_mut(ROWS_PER_TASK * n_classes).for_each(|block| {
            for_each_row(block, n_classes, |row| {
                let top =
                    row.iter().fold(f64::MIN, |top, &score| if score > top { score } else { top });
                row.iter_mut().for_each(|score| *score -= top);
            });
            finish(block, n_classes);
        });
        Ok(scores)
    }

    fn codes(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        let scores = self.scores(x)?;
        Ok(match scores.ncols() {
            1 => scores.iter().map(|&score| u32::from(score > 0.0)).collect(),
            _ => most_likely(&scores),
        })
    }

    /// The class of one row, unless a score is not finite.
    fn code(&self, row: &[f64]) -> Option<u32> {
        // With two classes, the one score is the second's and the first scores 0.
        let first = usize::from(self.intercepts.len() == 1);
        let mut best = (0, if first == 1 { 0.0 } else { f64::NEG_INFINITY });
        for ((slopes, intercept), class) in
            self.slopes.outer_iter().zip(&self.intercepts).zip(first..)
        {
            let score = Some(dot(row, slopes.as_slice()?) + intercept).filter(|s| s.is_finite())?;
            if score > best.1 && self.present[class] {
                best = (class as u32, score);
            }
        }
        Some(best.0)
    }
}

/// Two classes get a loop of their own, in which the length of a row is known.
#[inline(always)]
fn for_each_row(block: &mut [f64], n_classes: usize, change: impl Fn(&mut [f64])) {
    match n_classes {
        2 => block.as_chunks_mut::<2>().0.iter_mut().for_each(|row| change(row)),
        _ => block.chunks_exact_mut(n_classes).for_each(change),
    }
}

fn softmax(block: &mut [f64], n_classes: usize) {
    exp_each(block);
    for_each_row(block, n_classes, |row| {
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|entry| *entry /= total);
    });
}

fn log_softmax(block: &mut [f64], n_classes: usize) {
    for row in block.chunks_exact_mut(n_classes) {
        // Leaving out the top class's 1 keeps the digits of a probability near 1.
        let top = row.iter().position(|&entry| entry == 0.0);
        let others = (0..n_classes).filter(|&class| Some(class) != top);
        let log_total = others.map(|class| row[class].exp()).sum::<f64>().ln_1p();
        row.iter_mut().for_each(|entry| *entry -= log_total);
    }
}

/// A fitted `Logistic`, with coefficients in the units of its columns.
///
/// A class that had no weight in the training rows has coefficients of 0, a score of −∞ and a
/// probability of 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[serde(bound(serialize = "", deserialize = "L: Label + DeserializeOwned"))]
pub struct LogisticModel<L> {
    signature: Signature<Classification<L>>,
    #[doc(hidden)]
    pub fitted: Arc<Fitted>,
    /// Each column's weighted mean over the training rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    means: Option<Arc<[f64]>>,
}

fitwright_core::validated!(LogisticModel<L: Label>);

impl<L: Label> LogisticModel<L> {
    #[doc(hidden)]
    pub fn new(signature: Signature<Classification<L>>, fitted: Fitted, means: Arc<[f64]>) -> Self {
        Self { signature, fitted: Arc::new(fitted), means: Some(means) }
    }

    /// Another fit for the same columns and classes.
    pub(crate) fn with(&self, fitted: &Arc<Fitted>) -> Self {
        Self { fitted: fitted.clone(), ..self.clone() }
    }

    /// The slopes: a row for each of the [`classes`](Predict::classes), or with two classes one
    /// row, the log odds of the second.
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        self.fitted.slopes.view()
    }

    /// One column of the [`coefficients`](Self::coefficients), by position or by name.
    pub fn coefficient(&self, column: impl Into<ColumnRef>) -> Result<ArrayView1<'_, f64>> {
        Ok(self.fitted.slopes.column(self.schema().position(column)?))
    }

    /// An intercept for each row of the [`coefficients`](Self::coefficients). Several sum to zero.
    pub fn intercepts(&self) -> &[f64] {
        &self.fitted.intercepts
    }

    /// How many slopes are not zero.
    pub fn n_nonzero(&self) -> usize {
        self.fitted.slopes.iter().filter(|&&slope| slope != 0.0).count()
    }

    /// The `c` that it was fitted with.
    pub fn c(&self) -> f64 {
        self.fitted.c.unwrap_or(f64::INFINITY)
    }

    /// The `l1_ratio` that it was fitted with.
    pub fn l1_ratio(&self) -> f64 {
        self.fitted.l1_ratio
    }

    /// The objective that the fit reached, and how near that is to the optimum.
    pub fn convergence(&self) -> &Convergence {
        &self.fitted.convergence
    }

    /// The logarithm of each class's probability, also where that is too small to represent.
    pub fn predict_log_proba<'x>(&self, x: impl IntoFeatures<'x>) -> Result<Array2<f64>> {
        self.fitted.by_class(&x.into_aligned(self.schema())?, log_softmax)
    }
}

impl<L: Label> Predict for LogisticModel<L> {
    type Task = Classification<L>;

    fn schema(&self) -> &Schema {
        &self.signature.schema
    }

    fn task(&self) -> &Classification<L> {
        &self.signature.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        self.schema().check_width(x.n_columns())?;
        self.fitted.codes(x)
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        self.fitted.by_class(x, softmax)
    }

    fn compute_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.schema().check_width(x.n_columns())?;
        self.fitted.scores(x)
    }

    fn predict_one(&self, row: &[f64]) -> Result<L> {
        let row = self.schema().align_row(row)?;
        self.task().decode_one(match self.fitted.code(&row) {
            Some(code) => code,
            // The batch path names the fault.
            None => self.compute(&self.schema().align(&Features::from_row(&row))?)?[0],
        })
    }

    fn view(&self) -> View<'_> {
        let Fitted { slopes, intercepts, present, .. } = &*self.fitted;
        let scored = intercepts.iter().zip(&present[present.len() - intercepts.len()..]);
        let intercepts: Vec<f64> =
            scored.map(|(&own, &present)| if present { own } else { f64::NEG_INFINITY }).collect();
        let link = Link::for_classes(present.len());
        let likelihood = (self.fitted.likelihood_intercept)
            .map(|has_intercept| Likelihood { family: "binomial".to_owned(), has_intercept });
        let linear = Linear::with_scores(slopes.view(), intercepts).with_link(link);
        View::Linear(linear.with_means(self.means.as_deref()).with_likelihood(likelihood))
    }

    fn offset_use(&self) -> OffsetUse {
        if self.task().n_classes() == 2 {
            OffsetUse::Added(Link::Logit)
        } else {
            OffsetUse::Refused
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        diagnostics.iterations = Some(self.convergence().iterations);
        if let Some(c) = self.fitted.c {
            diagnostics.settings = vec![("c", c), ("l1_ratio", self.l1_ratio())];
        }
        diagnostics
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl<L: Label> DecisionScores for LogisticModel<L> {}
impl<L: Label> PredictProba for LogisticModel<L> {}

impl<L: Label> Persist for LogisticModel<L> {
    const KIND: &'static str = "logistic";

    fn validate(&self) -> Result<()> {
        let (n_columns, means) = (self.schema().n_columns(), self.means.as_deref());
        let has_sound_means = means
            .is_none_or(|all| all.len() == n_columns && all.iter().all(|mean| mean.is_finite()));
        ensure!(has_sound_means, Format, "there is not a finite mean for each column");
        self.fitted.validate(n_columns, self.task().n_classes())
    }
}
