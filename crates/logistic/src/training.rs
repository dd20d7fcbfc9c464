//! From a dataset to the solver's problem, and from its optimum back to a model.

use std::sync::Arc;

use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, Label, Link, Result, Signature, Task, bail,
    ensure,
};
use fitwright_likelihood::{Optimum, Problem, Response, Wording};
use ndarray::{Array2, aview1};

use crate::{Logistic, LogisticModel};
use fitwright_models::logistic::Fitted;

/// More classes than this need two rows each on average. Otherwise the work is quadratic in the rows.
const MANY_CLASSES: usize = 1000;

const WORDING: Wording =
    Wording { model: crate::NAME, score: "log odds", penalise_more: "lower c" };

/// Rows that are ready to be fitted with any penalty.
pub(crate) struct Training<'a, L> {
    pub(crate) problem: Problem<'a>,
    signature: Signature<Classification<L>>,
    /// Whether each class has any weight. The problem knows only those that have.
    present: Vec<bool>,
    means: Arc<[f64]>,
}

impl<'a, L: Label> Training<'a, L> {
    pub(crate) fn new(settings: &Logistic, given: &Dataset<'a, Classification<L>>) -> Result<Self> {
        let data = settings.class_weight.apply(&given.without_validation())?;
        let totals = data.class_totals();
        let present: Vec<bool> = totals.iter().map(|&total| total > 0.0).collect();
        let classes: Vec<usize> = (0..present.len()).filter(|&class| present[class]).collect();
        if let [only] = classes[..] {
            let only = &data.task().class_names()[only];
            bail!(Data, "{} needs two classes, but there is only one class, `{only}`", crate::NAME);
        }
        let (n_classes, n_rows) = (classes.len(), data.n_rows());
        ensure!(
            n_classes <= MANY_CLASSES.max(n_rows / 2),
            Data,
            "the target has {n_classes} classes in {n_rows} rows, so it looks continuous; \
             fit a regression, or group its values"
        );
        let largest = data.weights().unwrap_or_default().iter().copied().fold(0.0, f64::max);
        ensure!(
            classes.iter().all(|&class| totals[class] / largest > 0.0),
            Data,
            "the weights of one class vanish beside the largest weight, {largest}"
        );
        let offsets = data.offsets_for(Link::Logit)?;
        ensure!(
            offsets.is_none() || present.len() == 2,
            Unsupported,
            "an offset needs two classes, but there are {}",
            present.len()
        );
        let mut codes = vec![0; present.len()];
        classes.iter().zip(0..).for_each(|(&class, code)| codes[class] = code);
        let response =
            Response::of_classes(data.y().iter().map(|&class| codes[class as usize]), n_classes);
        let problem = Problem::new(
            data.features(),
            response,
            data.weights(),
            offsets,
            settings.fit_intercept,
            WORDING,
        )?;
        Ok(Self {
            means: problem.column_means().into(),
            problem,
            signature: data.signature(),
            present,
        })
    }

    pub(crate) fn optimum(
        &self,
        settings: &Logistic,
        start: Option<&Optimum>,
        cx: &Context<'_>,
    ) -> Result<Optimum> {
        self.problem.fit(settings.c.recip(), settings.l1_ratio, start, &settings.options, cx)
    }

    /// The model of these settings. The fit starts from `latest`, and replaces it if it succeeds.
    pub(crate) fn fit(
        &self,
        settings: &Logistic,
        latest: &mut Option<Optimum>,
        cx: &Context<'_>,
    ) -> Result<LogisticModel<L>> {
        let optimum = self.optimum(settings, latest.as_ref(), cx)?;
        if let Some(divergence) = &optimum.divergence {
            return Err(self.problem.separation_error(divergence));
        }
        Ok(self.model(settings, latest.insert(optimum)))
    }

    pub(crate) fn model(&self, settings: &Logistic, optimum: &Optimum) -> LogisticModel<L> {
        // For each row of the model, the output that it shows and by what factor.
        let classes = (0..self.present.len()).filter(|&class| self.present[class]);
        let (n_rows, sources): (usize, Vec<_>) =
            match (self.present.len(), self.problem.n_outputs()) {
                (2, _) => (1, vec![(0, (0, 1.0))]),
                (n_classes, 1) => (n_classes, classes.zip([(0, -0.5), (0, 0.5)]).collect()),
                (n_classes, _) => {
                    (n_classes, classes.zip((0..).map(|output| (output, 1.0))).collect())
                }
            };
        let (mut slopes, mut intercepts) =
            (Array2::zeros((n_rows, self.means.len())), vec![0.0; n_rows]);
        for &(row, (output, factor)) in &sources {
            let (of_output, intercept) = self.problem.coefficients(optimum, output);
            slopes.row_mut(row).scaled_add(factor, &aview1(&of_output));
            intercepts[row] = factor * intercept;
        }
        if n_rows > 1 {
            let mean = intercepts.iter().sum::<f64>() / sources.len() as f64;
            sources.iter().for_each(|&(row, _)| intercepts[row] -= mean);
        }
        let &Logistic { c, l1_ratio, fit_intercept, .. } = settings;
        let is_maximum_likelihood =
            c.is_infinite() && n_rows == 1 && settings.class_weight == ClassWeight::Uniform;
        let fitted = Fitted {
            slopes,
            intercepts,
            present: self.present.clone(),
            c: c.is_finite().then_some(c),
            l1_ratio,
            convergence: optimum.convergence,
            likelihood_intercept: is_maximum_likelihood.then_some(fit_intercept),
        };
        LogisticModel::new(self.signature.clone(), fitted, self.means.clone())
    }
}
