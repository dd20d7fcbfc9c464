//! Models, by their views.

mod calibration;
mod linear;
mod network;
mod trees;

use fitwright_core::view::{Adjustment, ModelRef, View, Wrapper};
use fitwright_core::{Link, Result, bail, ensure};

use crate::graph::Value;
use crate::rows::Rows;
use crate::{functions, steps};

/// What a model gives: a column of predictions, or a column of probabilities for each class.
#[derive(Clone, Copy)]
pub(crate) struct Outputs<'g> {
    pub(crate) values: Value<'g>,
    /// The greatest is the predicted class. Scores can differ where probabilities round alike.
    pub(crate) ranking: Value<'g>,
    /// What the link was applied to, if that is one score.
    score: Option<Value<'g>>,
}

impl<'g> Outputs<'g> {
    fn of(values: Value<'g>) -> Self {
        Self { values, ranking: values, score: None }
    }
}

/// What a model gives for these rows.
pub(crate) fn outputs<'g>(model: ModelRef<'_>, rows: &Rows<'g>) -> Result<Outputs<'g>> {
    let x = rows.cells_for(model.schema())?;
    match model.view() {
        View::Opaque => bail!(Unsupported, "the model `{}` offers no view", model.name()),
        View::Constant(values) => Ok(Outputs::of(x.repeat_for_rows(values))),
        View::Linear(own) => linked(model, linear::scores(&own, x), own.intercepts.len(), own.link),
        View::Trees { ensemble, link } => linked(
            model,
            trees::outputs(ensemble, model.schema(), rows)?,
            ensemble.n_outputs(),
            link,
        ),
        View::Network { network, link } => {
            network.validate(model.schema(), network.intercepts.len())?;
            linked(
                model,
                network::scores(network, model.schema(), x),
                network.intercepts.len(),
                link,
            )
        }
        View::Pipeline { step, model } if step.steps().is_empty() => {
            outputs(model, &rows.take_for(model.schema())?)
        }
        View::Pipeline { step, model } => outputs(model, &steps::apply(step, rows)?),
        View::Wrapper(wrapper) => adjusted(model, &wrapper, x, outputs(wrapper.inner, rows)?),
        View::Blend(members) => {
            let mut sum = x.repeat_for_rows(&[0.0]);
            for (weight, member) in members {
                let has_same_classes = member.class_names() == model.class_names();
                ensure!(has_same_classes, Unsupported, "a member of a blend has other classes");
                sum = sum + outputs(member, &rows.take_for(member.schema())?)?.values * weight;
            }
            Ok(Outputs::of(sum))
        }
    }
}

/// The outputs that a link makes of a model's scores.
fn linked<'g>(
    model: ModelRef<'_>,
    scores: Value<'g>,
    n_scores: usize,
    link: Link,
) -> Result<Outputs<'g>> {
    let (graph, n_classes) = (scores.graph(), model.class_names().len());
    let is_binary = n_classes == 2 && n_scores == 1;
    ensure!(
        is_binary || n_scores == n_classes.max(1),
        Shape,
        "the view of `{}` has {n_scores} scores for {n_classes} classes",
        model.name()
    );
    let (values, ranking) = match (is_binary, link) {
        (false, _) => (functions::link(link, scores), scores),
        (true, Link::Logit) => {
            let ranking = graph.side_by_side(&[scores.repeat_for_rows(&[0.0]), scores]);
            (ranking.map("Softmax"), ranking)
        }
        (true, _) => {
            let second = functions::link(link, scores);
            let both = graph.side_by_side(&[second.map("Neg") + 1.0, second]);
            (both, both)
        }
    };
    Ok(Outputs { values, ranking, score: (n_scores == 1).then_some(scores) })
}

/// What the wrapper `model` makes of the outputs of the model inside it.
fn adjusted<'g>(
    model: ModelRef<'_>,
    wrapper: &Wrapper<'_>,
    x: Value<'g>,
    inner: Outputs<'g>,
) -> Result<Outputs<'g>> {
    Ok(match &wrapper.adjustment {
        Adjustment::None => inner,
        Adjustment::TransformedTarget(Some(function)) => {
            Outputs::of(functions::inverse(*function, inner.values))
        }
        Adjustment::TransformedTarget(None) => {
            bail!(Unsupported, "there is no translation of a closure on the target")
        }
        Adjustment::Calibration { floor, map, possible } => {
            Outputs::of(calibration::apply(inner.values, *floor, map, possible))
        }
        &Adjustment::Threshold { class, value } => {
            // The class outranks every probability above its threshold, and none elsewhere.
            let own = (inner.values.columns([class]).map("Neg").is_below(-value)).select(2.0, -1.0);
            let classes = 0..model.class_names().len();
            let is_class: Vec<f64> = classes.map(|other| f64::from(other == class)).collect();
            let is_class = inner.values.repeat_for_rows(&is_class).equals(1.0);
            Outputs { ranking: is_class.select(own, inner.values), ..inner }
        }
        &Adjustment::Offsets { exposure, offset, link } => {
            let Some(score) = inner.score else {
                bail!(Unsupported, "there is no one score to add an offset to")
            };
            let terms = exposure.map(|at| x.columns([at]).map("Log")).into_iter();
            let terms = terms.chain(offset.map(|at| x.columns([at])));
            linked(model, terms.fold(score, |sum, term| sum + term), 1, link)?
        }
        Adjustment::Other(what) => {
            bail!(Unsupported, "there is no translation of {what} in `{}`", model.name())
        }
    })
}
