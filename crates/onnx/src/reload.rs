//! Rebuilding a model from its saved form, out of only the kinds that can be exported.
//!
//! A model's stages alone would not do: they have no names to refuse them by, and a wrapper that
//! changes predictions need not be among them. The copy also has `String` labels, whatever the
//! original's were.

use fitwright_boost::{BoostClassifierModel, BoostRegressorModel};
use fitwright_core::select::SearchModel;
use fitwright_core::{
    AnyClassifier, AnyModel, AnyRegressor, AnyTransform, Classification, FromPart, Loader, Part,
    PipelineModel, Predict, Regression, Result, Task, Transform, ensure,
};
use fitwright_metrics::{ConstantClassModel, ConstantModel};
use fitwright_preprocess::{
    FunctionModel, ImputerModel, LevelTableModel, MissingMarkers, OneHotModel, PerColumnModel,
    PolynomialModel, ScalerModel, TransformedTargetModel,
};
use fitwright_tree::{ForestModel, TreeModel};

pub(crate) type Classes = Classification<String>;

pub(crate) fn regressor(part: &Part) -> Result<AnyRegressor> {
    let kinds = Kinds::around::<Regression>()
        .model::<TransformedTargetModel<AnyRegressor>>()
        .model::<ConstantModel>()
        .model::<TreeModel<Regression>>()
        .model::<ForestModel<Regression>>()
        .model::<BoostRegressorModel>();
    #[cfg(feature = "linear")]
    let kinds =
        kinds.model::<fitwright_linear::LinearModel>().model::<fitwright_linear::LinearCvModel>();
    kinds.read(part)
}

pub(crate) fn classifier(part: &Part) -> Result<AnyClassifier> {
    let kinds = Kinds::around::<Classes>()
        .model::<ConstantClassModel<String>>()
        .model::<TreeModel<Classes>>()
        .model::<ForestModel<Classes>>()
        .model::<BoostClassifierModel<String>>();
    #[cfg(feature = "logistic")]
    let kinds = kinds
        .model::<fitwright_logistic::LogisticModel<String>>()
        .model::<fitwright_logistic::LogisticCvModel<String>>();
    kinds.read(part)
}

/// A loader, and the tags that it knows.
struct Kinds {
    loader: Loader,
    tags: Vec<&'static str>,
}

impl Kinds {
    /// The steps and wrappers that may surround a model.
    fn around<T: Task>() -> Self {
        // Every loader knows the step that does nothing.
        Self { loader: Loader::new(), tags: vec!["identity"] }
            .model::<PipelineModel<AnyTransform, AnyModel<T>>>()
            .model::<SearchModel<AnyModel<T>>>()
            .step::<MissingMarkers>()
            .step::<ScalerModel>()
            .step::<ImputerModel>()
            .step::<OneHotModel>()
            .step::<LevelTableModel>()
            .step::<PolynomialModel>()
            .step::<FunctionModel>()
            .step::<PerColumnModel>()
    }

    fn model<M: Predict + FromPart>(mut self) -> Self {
        self.tags.push(M::KIND);
        Self { loader: self.loader.model::<M>(), ..self }
    }

    fn step<S: Transform + FromPart>(mut self) -> Self {
        self.tags.push(S::KIND);
        Self { loader: self.loader.step::<S>(), ..self }
    }

    fn read<T: Task>(&self, part: &Part) -> Result<AnyModel<T>> {
        self.check(part)?;
        AnyModel::from_part(part, &self.loader)
    }

    fn check(&self, part: &Part) -> Result<()> {
        let kind = part.kind();
        ensure!(self.tags.contains(&kind), Unsupported, "there is no translation of a `{kind}`");
        part.children().iter().try_for_each(|child| self.check(child))
    }
}
