//! Models and steps from outside the library are explained through their views.

use std::sync::Arc;

use fitwright_core::view::{Linear, ModelRef, StepView, View};
use fitwright_core::{AnyModel, PipelineModel, Schema, Task};

use crate::common::*;

/// The mean of its members' predictions or probabilities.
#[derive(Clone)]
struct Mean<T: Task>(Vec<AnyModel<T>>);

impl<T: Task> Mean<T> {
    fn outputs(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let mut all = self.0.iter().map(|member| ModelRef::new(member).outputs(x));
        let first = all.next().unwrap()?;
        Ok(all.try_fold(first, |sum, next| next.map(|next| sum + next))? / self.0.len() as f64)
    }
}

impl Predict for Mean<Regression> {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        self.0[0].schema()
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(self.outputs(x)?.column(0).to_vec())
    }

    fn view(&self) -> View<'_> {
        View::mean(&self.0)
    }
}

impl Predict for Mean<Classification<u32>> {
    type Task = Classification<u32>;

    fn schema(&self) -> &Schema {
        self.0[0].schema()
    }

    fn task(&self) -> &Self::Task {
        self.0[0].task()
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        Ok(fitwright_core::most_likely(&self.outputs(x)?))
    }

    fn compute_proba(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        self.outputs(x)
    }

    fn view(&self) -> View<'_> {
        View::mean(&self.0)
    }
}

#[test]
fn a_bag_of_trees_has_the_mean_of_their_values() -> Result<()> {
    let data = additive(90);
    let tree = |part: usize| {
        TreeRegressor::new()
            .boxed()
            .fit(&data.take_rows(&Vec::from_iter(30 * part..30 * part + 30))?)
    };
    let bag = Mean((0..3).map(tree).collect::<Result<_>>()?);
    let mut due = ndarray::Array3::zeros((90, 4, 1));
    for tree in &bag.0 {
        due.scaled_add(1.0 / 3.0, &shap_values(tree, &data)?.values());
    }
    assert_close(shap_values(&bag, &data)?.values(), &due);
    assert_close(
        [&bag.diagnostics().importances.unwrap().iter().map(|(_, share)| share).sum()],
        &[1.0],
    );
    Ok(())
}

#[test]
fn a_blend_of_links_and_pipelines_adds_up_to_its_outputs() -> Result<()> {
    let data = additive(150);
    let positive = data.with_targets(Vec::from_iter(data.y().iter().map(|y| (y / 4.0).exp())))?;
    let counts = BoostRegressor::new().loss(Loss::Poisson).n_estimators(10).boxed();
    let logged = TransformedTarget::new(Function::Log, encoded_ols());
    let blend = Mean(vec![counts.fit(&positive)?, AnyModel::new(logged.fit(&positive)?)]);
    let shap = shap_values(&blend, &data)?;
    assert_eq!((shap.scale(), shap.names().len()), ("prediction", 4));
    assert_close(&shap.totals(), &blend.predict(&data)?);
    assert!(shap.importances()[0] > 10.0 * shap.importances()[2]);

    for top in [1.0, 2.0] {
        let data =
            data.with_targets(Vec::from_iter(data.y().iter().map(|y| y.clamp(0.0, top) as u32)))?;
        let members = [
            Fit::boxed(OneHot::new().then(Logistic::new())),
            BoostClassifier::new().n_estimators(5).boxed(),
            ForestClassifier::new().n_estimators(3).boxed(),
            PriorBaseline::new().boxed(),
        ];
        let blend = Mean(members.iter().map(|member| member.fit(&data)).collect::<Result<_>>()?);
        let shap = shap_values(&blend, &data)?;
        assert_close(
            &shap.for_class("0")?.totals(),
            blend.compute_proba(data.features())?.column(0),
        );
    }
    Ok(())
}

/// Predicts twice its one column plus 1, and claims to have this slope.
#[derive(Clone)]
struct Line(Schema, [f64; 1]);

impl Predict for Line {
    type Task = Regression;

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn task(&self) -> &Regression {
        &Regression
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
        Ok(x.column(0)?.iter().map(|value| 2.0 * value + 1.0).collect())
    }

    fn view(&self) -> View<'_> {
        View::Linear(Linear::new(&self.1, 1.0).with_means(&[3.0][..]))
    }
}

/// The last of three columns less the first.
#[derive(Clone)]
struct Difference(Schema);

impl Transform for Difference {
    fn schema(&self) -> &Schema {
        &self.0
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        Ok(x.to_array()?.dot(&ndarray::array![[-1.0], [0.0], [1.0]]).into())
    }

    fn view(&self) -> StepView<'_> {
        StepView::Other { name: "difference", sources: vec![vec![0, 2]] }
    }
}

#[test]
fn a_users_model_and_step_are_explained_in_any_box() -> Result<()> {
    let line = Arc::new(Box::new(Line(Schema::new(1), [2.0])));
    let model = AnyRegressor::new(PipelineModel::new(Box::new(Difference(Schema::new(3))), line));
    let shap = Explainer::new(&model)?.values([[1.0, 50.0, 9.0]])?;
    assert_close(shap.base().iter().chain(shap.values()), &[7.0, 5.0, 0.0, 5.0]);
    assert!(model.find::<Line>().is_some() && model.find::<Difference>().is_some());
    Ok(())
}

#[test]
fn a_view_that_does_not_match_its_model_is_refused() {
    assert_refused(
        shap_values(&Line(Schema::new(1), [3.0]), [[5.0]]),
        "`Line` does not predict as",
    );
    assert_refused(shap_values(&Line(Schema::new(2), [2.0]), [[5.0, 1.0]]), "shape (1, 2)");
}
