//! Which steps a table gets, for an estimator with given needs.

use fitwright_core::partitioned::Partitioned;
use fitwright_core::{
    AnyStep, AnyTransform, Context, Dataset, FeatureKind, FitTransform, Learns, Needs,
    PipelineModel, Prepare, Result, Schema, Step, Task,
};

use super::Options;
use crate::steps::text::{kind_of_column, without_levels};
use crate::{
    Crosses, DateParts, Imputer, ImputerModel, OneHot, PerColumn, PerColumnModel, StandardScaler,
    TextEncoder, TextKind, Tfidf,
};

/// With fewer rows, the statistics of a cross are mostly noise.
const LEAST_ROWS_TO_CROSS: usize = 1000;
/// The most columns that crosses add, and the most values in them.
const MOST_CROSSED: (usize, usize) = (48, 40_000_000);
/// The most n-grams of each unit in a column, for an estimator that takes them all.
const MOST_TERMS: usize = 20_000;

/// What the training rows hold. It is decided once, so that every fold gets the same steps.
#[derive(Default)]
pub(super) struct Plan {
    scale: bool,
    n_rows: usize,
    n_columns: usize,
    has_missing: bool,
    n_categories: usize,
    has_dates: bool,
    /// Columns that their words replace.
    free_text: Vec<usize>,
    /// Categories that keep their levels beside their words.
    phrases: Vec<usize>,
    max_crosses: usize,
}

impl Plan {
    pub(super) fn new<T: Task>(settings: Options, data: &Dataset<'_, T>) -> Result<Self> {
        let (schema, n_rows) = (data.schema(), data.n_rows());
        let (mut free_text, mut phrases) = (Vec::new(), Vec::new());
        for (column, _) in schema.categories().filter(|_| settings.derive) {
            match kind_of_column(data.features(), column, data.weights())? {
                TextKind::FreeText => free_text.push(column),
                TextKind::Phrases => phrases.push(column),
                TextKind::Category | TextKind::Identifier => {}
            }
        }
        let width = crate::steps::targets::Targets::new(data).width() + 1;
        let may_cross = settings.derive && n_rows >= LEAST_ROWS_TO_CROSS;
        Ok(Self {
            scale: settings.scale,
            n_rows,
            n_columns: data.n_columns(),
            has_missing: data.features().has_missing(),
            n_categories: schema.categories().len(),
            has_dates: settings.derive && has_dates(schema),
            free_text,
            phrases,
            max_crosses: if may_cross {
                MOST_CROSSED.0.min(MOST_CROSSED.1 / n_rows) / width
            } else {
                0
            },
        })
    }

    /// The plan for partitions. It reads no words and crosses no categories, since both need
    /// statistics of the targets in folds.
    pub(super) fn of_partitions<T: Task>(
        settings: Options,
        needs: Needs,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (schema, mut n_incomplete) = (data.schema(), [0]);
        if needs.imputing {
            data.for_each(cx, |_, rows| {
                n_incomplete[0] += u64::from(rows.features().has_missing());
                Ok(())
            })?;
            data.workers().sum(&mut n_incomplete)?;
        }
        Ok(Self {
            scale: settings.scale,
            n_rows: data.n_rows(),
            n_columns: schema.n_columns(),
            has_missing: n_incomplete != [0],
            n_categories: schema.categories().len(),
            has_dates: settings.derive && has_dates(schema),
            ..Self::default()
        })
    }

    /// Lets a model that was fitted on complete rows take incomplete ones. That imputer changes
    /// no training row, so it has no need to be in any fold.
    pub(super) fn guard(
        &self,
        steps: AnyTransform,
        needs: Needs,
        fit: impl FnOnce(Imputer) -> Result<ImputerModel>,
    ) -> Result<AnyTransform> {
        if self.has_missing || !needs.imputing {
            return Ok(steps);
        }
        let text = if needs.fixed_columns { &[][..] } else { &self.free_text };
        let imputer = fit(Imputer::mean())?.passing_text(text)?;
        Ok(AnyTransform::new(PipelineModel::new(imputer, steps)))
    }

    /// The columns whose words are read.
    fn text(&self, needs: Needs) -> Vec<usize> {
        let mut columns = [&self.free_text[..], &self.phrases].concat();
        columns.sort_unstable();
        if needs.fixed_columns { Vec::new() } else { columns }
    }

    /// Whether each n-gram gets a column. A sparse matrix can hold no category.
    fn is_wide(&self, needs: Needs) -> bool {
        needs.wide && needs.encoding && !self.text(needs).is_empty()
    }

    /// The steps for all but text that becomes sparse.
    fn dense_steps<T: Task>(&self, needs: Needs) -> Option<AnyStep<T>> {
        let (derives, text) = (!needs.fixed_columns, self.text(needs));
        let encodes_text = !text.is_empty() && !self.is_wide(needs);
        let has_dates = derives && self.has_dates;
        let n_categories = self.n_categories - if derives { self.free_text.len() } else { 0 };
        let crosses = derives
            && !needs.encoding
            && !needs.imputing
            && n_categories > 0
            && self.max_crosses > 0;
        let text_encoder = || {
            let n_components = (self.n_rows / 20 / text.len()).min(16);
            TextEncoder::new()
                .n_components(n_components)
                .keep(self.phrases.clone())
                .columns(text.clone())
        };
        let one_hot = || {
            let is_linear = needs.wide || needs.full_rank;
            let one_hot = if is_linear { OneHot::for_linear_model() } else { OneHot::new() };
            one_hot.drop_first(needs.full_rank).unseen_as_commonest(needs.full_rank)
        };
        // Scaling comes before encoding, so that 0/1 columns stay as they are: scaled, a rare level
        // would escape every penalty and outweigh every distance. Imputing comes after it, so
        // that a missing level gets a column of its own.
        let steps = [
            encodes_text.then(|| text_encoder().boxed()),
            crosses.then(|| Crosses::new().max_crosses(self.max_crosses).boxed()),
            has_dates.then(|| {
                DateParts::new().categories(needs.encoding).differences(!needs.encoding).boxed()
            }),
            (needs.scaling && self.scale).then(|| StandardScaler::new().boxed()),
            (needs.encoding && (n_categories > 0 || has_dates)).then(|| one_hot().boxed()),
            (needs.imputing && self.has_missing)
                .then(|| Imputer::mean().indicators(derives).boxed()),
        ];
        steps.into_iter().flatten().reduce(|first, next| FitTransform::boxed(first.then(next)))
    }
}

fn has_dates(schema: &Schema) -> bool {
    (0..schema.n_columns()).any(|at| schema.kind(at) == FeatureKind::Date)
}

impl<T: Task> Prepare<T> for Plan {
    fn fit<'a>(
        &self,
        needs: Needs,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)> {
        let dense = self.dense_steps(needs);
        if !self.is_wide(needs) {
            return match dense {
                Some(steps) => steps.fit_dataset(data, cx),
                None => Ok((AnyTransform::identity(data.schema().clone()), data.clone())),
            };
        }
        let others: Vec<usize> =
            (0..self.n_columns).filter(|at| !self.free_text.contains(at)).collect();
        let mut branches =
            dense.into_iter().fold(PerColumn::new(), |all, steps| all.on(others.clone(), steps));
        for column in self.text(needs) {
            let texts =
                data.schema().levels(column).map(|levels| levels.names()).unwrap_or_default();
            branches = branches.on(column, Tfidf::suited_to(&texts, MOST_TERMS));
        }
        let (fitted, prepared) = branches.fit_dataset(data, cx)?;
        Ok((AnyTransform::new(fitted.passing_text(&self.free_text)?), prepared))
    }

    fn fit_partitioned(
        &self,
        needs: Needs,
        data: &Partitioned<'_, T>,
        cx: &Context<'_>,
    ) -> Result<AnyTransform> {
        match self.dense_steps::<T>(needs) {
            Some(steps) => FitTransform::fit_partitioned(&steps, data, cx),
            None => Ok(AnyTransform::identity(data.schema().clone())),
        }
    }

    /// Text scores and crosses use the targets, but each row gets them from the other folds alone,
    /// as a new row would. A search refits them all the same; a booster need not, to count rounds.
    fn learns(&self, needs: Needs) -> Learns {
        match self.dense_steps::<T>(needs) {
            _ if self.is_wide(needs) => Learns::Features,
            Some(steps) => Step::learns(&steps).min(Learns::Features),
            None => Learns::Nothing,
        }
    }
}

impl ImputerModel {
    /// The imputer of these means, if there is a finite one for each column and no category.
    pub(super) fn with_means(schema: &Schema, means: &[f64]) -> Option<Self> {
        let suits = means.len() == schema.n_columns()
            && schema.categories().len() == 0
            && means.iter().all(|mean| mean.is_finite());
        let (schema, fills) = (schema.clone(), means.to_vec());
        suits.then_some(Self { schema, fills, flagged: Vec::new(), output: None })
    }

    /// Lets these columns of free text through as they are, and forgets their levels.
    fn passing_text(mut self, columns: &[usize]) -> Result<Self> {
        columns.iter().for_each(|&column| self.fills[column] = f64::NAN);
        Ok(Self { schema: without_levels(&self.schema, columns)?, ..self })
    }
}

impl PerColumnModel {
    /// Forgets the levels of these columns of free text.
    fn passing_text(self, columns: &[usize]) -> Result<Self> {
        Ok(Self { schema: without_levels(&self.schema, columns)?, ..self })
    }
}
