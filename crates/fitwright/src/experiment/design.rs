//! The options that say what a statistical model is: a formula, offsets and reference levels.

use fitwright_core::view::{Adjustment, ModelRef, View};
use fitwright_core::{
    AnyModel, AnyTransform, Context, Dataset, Error, Fit, Learns, Levels, Needs, PipelineModel,
    Prepare, Result, Signature, Spec, Step, Task, WithOffsets, bail, ensure,
};
use fitwright_glm::Family;
use fitwright_preprocess::{Formula, Prepared};
use fitwright_table::Table;

use super::decisions::Fitter;
use super::{ExperimentOptions, TableTask, TaskKind, TrainTest};

impl ExperimentOptions {
    pub(super) fn parsed_formula(&self) -> Result<Option<Formula>> {
        self.formula.as_deref().map(Formula::new).transpose()
    }

    /// The same options, with the target, offsets and task that any formula names.
    pub(super) fn completed(&self, table: &Table) -> Result<Self> {
        let mut options = self.clone();
        let Some(formula) = self.parsed_formula()? else { return Ok(options) };
        formula.check_columns(&table.names())?;
        ensure!(
            self.features.is_none(),
            Setting("features"),
            "give a formula or features, not both"
        );
        let given_target = Some(&self.target).filter(|target| !target.is_empty());
        let parts = [
            ("target", given_target, Some(formula.target())),
            ("exposure", self.exposure.as_ref(), formula.exposure()),
            ("offset", self.offset.as_ref(), formula.offset()),
        ];
        for (key, given, written) in parts {
            if let Some((given, written)) = given.zip(written) {
                ensure!(
                    given == written,
                    Setting(key),
                    "the {key} is `{given}`, but in the formula it is `{written}`"
                );
            }
        }
        formula.target().clone_into(&mut options.target);
        options.exposure = options.exposure.or(formula.exposure().map(str::to_owned));
        options.offset = options.offset.or(formula.offset().map(str::to_owned));
        options.task = options.task.or(formula.target_function().map(|_| TaskKind::Regression));
        Ok(options)
    }

    /// The columns that a formula names as features.
    pub(super) fn formula_columns(&self) -> Result<Vec<String>> {
        let formula = self.parsed_formula()?;
        Ok(formula.iter().flat_map(Formula::features).map(str::to_owned).collect())
    }

    /// The columns that the model reads: the features, and then any exposure and offset.
    pub(super) fn model_columns(
        &self,
        table: &Table,
        notes: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let mut names = match self.parsed_formula()? {
            Some(formula) if !formula.uses_all_columns() => Vec::new(),
            _ => self.feature_names(table, notes)?,
        };
        let offsets = self.exposure.iter().chain(&self.offset).cloned();
        // A formula may name a column that has a role, as `C(firm)` does beside groups of `firm`.
        for name in self.formula_columns()?.into_iter().chain(offsets) {
            let name = table.column(&name)?.name().to_owned();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// The rows of `table` with their offsets, their declared categories, and reference levels first.
    pub(super) fn designed<T: Task>(
        &self,
        mut data: Dataset<'static, T>,
        table: &Table,
    ) -> Result<Dataset<'static, T>> {
        if let Some(formula) =
            self.parsed_formula()?.filter(|formula| !formula.categories().is_empty())
        {
            data = data.with_categories(formula.categories())?;
        }
        type Attach<T> = fn(Dataset<'static, T>, Vec<f64>) -> Result<Dataset<'static, T>>;
        let offsets: [(_, Attach<T>); 2] =
            [(&self.exposure, Dataset::with_exposure), (&self.offset, Dataset::with_offsets)];
        for (name, attach) in offsets {
            let Some(name) = name else { continue };
            let column = table.column(name)?;
            let at_line = |error: Error| match error.row() {
                Some(row) => error.with_row_called(column.describe_row(row)),
                None => error,
            };
            let attached = attach(data, column.numbers()?.into_owned());
            data =
                attached.map_err(|error| at_line(error).within(format_args!("column `{name}`")))?;
        }
        let mut schema = data.schema().clone();
        for (position, (name, level)) in self.reference.iter().enumerate() {
            let is_repeat = self.reference[..position].iter().any(|(other, _)| other == name);
            ensure!(!is_repeat, Setting("reference"), "`{name}` is given two reference levels");
            let column =
                schema.position(name.as_str()).map_err(|error| error.within("reference"))?;
            let levels = with_first(schema.levels(column), name, level)?;
            schema = schema.with_levels(column, levels)?;
        }
        match self.reference.is_empty() {
            true => Ok(data),
            false => data.aligned_to(&Signature { schema, task: data.task().clone() }),
        }
    }

    /// The spec without an intercept, if the formula has none.
    pub(super) fn spec_for_formula(&self, spec: &Spec) -> Result<Spec> {
        let mut spec = spec.clone();
        if self.parsed_formula()?.is_some_and(|formula| !formula.has_intercept()) {
            let key = if spec.get("estimator").is_some() {
                "estimator.fit_intercept"
            } else {
                "fit_intercept"
            };
            spec.set(key, false)?;
        }
        Ok(spec)
    }

    /// The estimators to compare where there is an exposure, since most cannot take one.
    pub(super) fn families_for_exposure(&self, table: &Table) -> Result<Option<Vec<Spec>>> {
        let family = if table.column(&self.target)?.is_whole() { "poisson" } else { "tweedie:1.5" };
        let specs = [("glm", "family"), ("glm-cv", "family"), ("boost", "loss")];
        Ok(self
            .exposure
            .as_ref()
            .map(|_| specs.map(|(name, key)| Spec::new(name).with(key, family)).to_vec()))
    }

    /// An estimator that reads these options' exposure and offset from its columns, if there are any.
    pub(super) fn with_offsets<'a, T: Task>(&self, fitter: Fitter<'a, T>) -> Fitter<'a, T> {
        if self.exposure.is_none() && self.offset.is_none() {
            return fitter;
        }
        Fitter::new(self.reading_offsets(fitter))
    }

    pub(super) fn reading_offsets<E>(&self, estimator: E) -> WithOffsets<E> {
        let wrapper = self.exposure.iter().fold(WithOffsets::new(estimator), WithOffsets::exposure);
        self.offset.iter().fold(wrapper, WithOffsets::offset)
    }
}

/// The same levels, with this one moved to the front.
fn with_first(levels: Option<&Levels>, column: &str, level: &str) -> Result<Levels> {
    fn moved<V: Clone>(values: &[V], position: usize) -> std::sync::Arc<[V]> {
        let mut values = values.to_vec();
        values[..=position].rotate_right(1);
        values.into()
    }
    let Some(levels) = levels else {
        bail!(
            Setting("reference"),
            "`{column}` has a reference level, but is a number; declare it a category"
        )
    };
    let names = levels.names();
    let Some(position) = names.iter().position(|name| name == level) else {
        let more = if names.len() > 20 { " and more" } else { "" };
        bail!(
            Setting("reference"),
            "`{column}` has no level `{level}`; it has {}{more}",
            names[..names.len().min(20)].join(", ")
        )
    };
    Ok(match levels {
        Levels::Text(names) => Levels::Text(moved(names, position)),
        Levels::Numbers(numbers) => Levels::Numbers(moved(numbers, position)),
    })
}

impl<T: TableTask> TrainTest<T> {
    /// The estimator with its preprocessing, behind any formula and offsets.
    pub(super) fn fitter<'a>(&self, estimator: &'a impl Fit<T>) -> Result<Fitter<'a, T>> {
        let options = &self.options;
        let estimator = Referenced { estimator, has_references: !options.reference.is_empty() };
        let prepared = Prepared::new(estimator).scale(options.scale).derive(options.derive);
        let fitter = match options.parsed_formula()? {
            None => Fitter::new(prepared),
            Some(formula) => {
                let fitter = Fitter::new(formula.terms().then(prepared));
                formula.target_function().into_iter().try_fold(fitter, T::with_target_function)?
            }
        };
        Ok(options.with_offsets(fitter))
    }

    /// Refuses a test row whose target the estimator's family does not allow, as fitting does a
    /// training row, and a reference level that only test rows have.
    pub(super) fn check_design(&self, own_metric: Option<&Spec>) -> Result<()> {
        let family = own_metric.and_then(|metric| match metric.name().strip_suffix("-deviance") {
            Some(name) => name.parse::<Family>().ok(),
            None => metric.get("family")?.to_string().parse().ok(),
        });
        if let Some((family, test)) = family.zip(self.test())
            && let Some(y) = T::as_numbers(test.y())
        {
            family
                .check_targets(y, test.weights())
                .map_err(|error| self.in_table(error, self.train().n_rows()))?;
        }
        for (name, level) in &self.options.reference {
            let codes = self.train().features().column(name.as_str())?;
            let has_rows =
                (0..codes.len()).any(|row| codes[row] == 0.0 && self.train().weight(row) > 0.0);
            ensure!(
                has_rows,
                Setting("reference"),
                "no training row has the reference level `{level}` of `{name}`"
            );
        }
        Ok(())
    }

    /// Refuses a model on which some option could have no effect.
    pub(super) fn check_is_as_designed(&self, model: &AnyModel<T>) -> Result<()> {
        let intercepts = match ModelRef::new(model).final_model().view() {
            View::Linear(linear) => Some(linear.intercepts.into_owned()),
            _ => None,
        };
        ensure!(
            self.options.reference.is_empty() || intercepts.is_some(),
            Setting("reference"),
            "a reference level is for a model that has coefficients, such as ols, logistic or glm"
        );
        let has_intercept =
            intercepts.is_none_or(|all| all.iter().any(|&intercept| intercept != 0.0));
        ensure!(
            !has_intercept
                || self.options.parsed_formula()?.is_none_or(|formula| formula.has_intercept()),
            Setting("formula"),
            "the formula has no intercept, so it needs a linear model with `fit_intercept(false)`"
        );
        Ok(())
    }

    /// The model that ignores the features. It has the same offsets as the one that was `tested`.
    pub(super) fn baseline(&self, tested: &AnyModel<T>) -> Result<AnyModel<T>> {
        let offsets = ModelRef::new(tested).layers().find_map(|layer| match layer.view() {
            View::Wrapper(wrapper) => match wrapper.adjustment {
                Adjustment::Offsets { exposure, offset, link } => {
                    Some((exposure.into_iter().chain(offset), link))
                }
                _ => None,
            },
            _ => None,
        });
        let train = self.train();
        let Some((columns, link)) = offsets else { return T::baseline(train) };
        let mut columns: Vec<usize> = columns.collect();
        columns.dedup();
        let only_offsets =
            train.map_features(train.features().take_columns(&columns)?, |x| Ok(x.clone()))?;
        self.options.with_offsets(T::intercept_only(link, train)).fit(&only_offsets)
    }
}

/// An estimator whose categories lose their first levels if it `has_references`, even under a penalty.
struct Referenced<'a, E> {
    estimator: &'a E,
    has_references: bool,
}

impl<T: Task, E: Fit<T>> Fit<T> for Referenced<'_, E> {
    type Model = E::Model;

    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<E::Model> {
        self.estimator.fit_with(data, cx)
    }

    fn needs(&self) -> Needs {
        self.estimator.needs()
    }

    fn refits(&self, learns: Learns) -> bool {
        self.estimator.refits(learns)
    }

    fn fit_prepared(
        &self,
        prepare: &dyn Prepare<T>,
        data: &Dataset<'_, T>,
        cx: &Context<'_>,
    ) -> Result<PipelineModel<AnyTransform, E::Model>> {
        match self.has_references {
            true => self.estimator.fit_prepared(&FullRank(prepare), data, cx),
            false => self.estimator.fit_prepared(prepare, data, cx),
        }
    }
}

struct FullRank<'a, T>(&'a dyn Prepare<T>);

impl<T: Task> Prepare<T> for FullRank<'_, T> {
    fn fit<'a>(
        &self,
        needs: Needs,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(AnyTransform, Dataset<'a, T>)> {
        self.0.fit(Needs { full_rank: true, ..needs }, data, cx)
    }

    fn learns(&self, needs: Needs) -> Learns {
        self.0.learns(Needs { full_rank: true, ..needs })
    }
}
