//! From a dataset to the solver's problem, and from its optimum back to a model.

use fitwright_core::{
    ClassWeight, Classification, Context, Dataset, Label, Result, Signature, Task, bail, ensure,
};
use fitwright_likelihood::{Data, Distribution, Observations, Optimum, Problem, Response, Wording};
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
}

impl<'a, L: Label> Training<'a, L> {
    pub(crate) fn new(settings: &Logistic, data: Data<'a, Classification<L>>) -> Result<Self> {
        let signature = data.signature();
        let totals = match data {
            Data::Whole(data) => data.class_totals(),
            Data::Partitioned(data, cx) => data.class_totals(cx)?,
        };
        let factors = settings.class_weight.factors(&signature.task, &totals)?;
        let present: Vec<bool> = totals.iter().zip(&factors).map(|(t, f)| t * f > 0.0).collect();
        let classes: Vec<usize> = (0..present.len()).filter(|&class| present[class]).collect();
        match classes[..] {
            [] => bail!(Setting("class_weight"), "class_weight leaves no row with any weight"),
            [only] => {
                let only = &signature.task.class_names()[only];
                bail!(
                    Data,
                    "{} needs two classes, but there is only one class, `{only}`",
                    crate::NAME
                );
            }
            _ => {}
        }
        let (n_classes, n_rows) = (classes.len(), data.n_rows());
        ensure!(
            n_classes <= MANY_CLASSES.max(n_rows / 2),
            Data,
            "the target has {n_classes} classes in {n_rows} rows, so it looks continuous; \
             fit a regression, or group its values"
        );
        ensure!(
            totals.iter().zip(&factors).all(|(total, factor)| (total * factor).is_finite()),
            Data,
            "the weights of one class are too large to add up; scale them down"
        );
        let mut codes = vec![0; present.len()];
        classes.iter().zip(0..).for_each(|(&class, code)| codes[class] = code);
        let problem = Problem::new(
            &data,
            Distribution::Classes(n_classes),
            move |rows| observe(rows, (&codes, n_classes), &factors),
            settings.fit_intercept,
            WORDING,
        )?;
        Ok(Self { problem, signature, present })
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
            (Array2::zeros((n_rows, self.signature.schema.n_columns())), vec![0.0; n_rows]);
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
        LogisticModel::new(self.signature.clone(), fitted, self.problem.column_means().clone())
    }
}

/// Rows with their classes renumbered by `codes`, and their weights times each class's factor.
fn observe<'r, 'a, L: Label>(
    rows: &'r Dataset<'a, Classification<L>>,
    (codes, n_present): (&[u32], usize),
    factors: &[f64],
) -> Result<Observations<'r, 'a>> {
    ensure!(
        rows.offsets().is_none() || codes.len() == 2,
        Unsupported,
        "an offset needs two classes, but there are {}",
        codes.len()
    );
    let classes = rows.y().iter().map(|&class| class as usize);
    let response = Response::of_classes(classes.clone().map(|class| codes[class]), n_present);
    let observations = Observations::new(rows, response)?;
    if factors.iter().all(|&factor| factor == 1.0) {
        return Ok(observations);
    }
    let weights = classes.enumerate().map(|(row, class)| rows.weight(row) * factors[class]);
    Ok(observations.with_weights(weights.collect()))
}
