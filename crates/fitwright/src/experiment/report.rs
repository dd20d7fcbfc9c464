//! A run as one self-contained HTML page.

use fitwright_core::metric::{Gives, Scores};
use fitwright_core::text::rounded;
use fitwright_core::trees::Combine;
use fitwright_core::view::{ModelRef, View};
use fitwright_core::{ErrorKind, Predict, Result};
use fitwright_metrics::{PrecisionRecallCurve, RocCurve};
use fitwright_plot::{self as plot, Page};

use super::{Classes, Explanation, Run, TableTask};

/// More curves than this cannot be told apart in one picture.
const MOST_CURVES: usize = 8;

impl<T: TableTask> Run<T> {
    /// The scores, the fit on the held-out rows, the model and its [`Explanation`], as a page to
    /// [`save`](Page::save) or add to.
    pub fn report(&self) -> Result<Page> {
        let mut page = Page::new(format!("Predicting {}", self.split().target))
            .paragraph(self.split().headline());
        if !self.notes().is_empty() {
            page = page.list(self.notes());
        }
        page = page.heading("Scores").table(&self.scores().table());
        page = page.paragraph("The baseline is a model that ignores the features.");
        page =
            page.heading(if self.split().test().is_some() { "Test rows" } else { "Training rows" });
        page = match self.as_classification() {
            Some(run) => run.classes_section(page)?,
            None => self.numbers_section(page)?,
        };
        page = self.model_section(self.choice_section(page)?)?;
        Explanation::of(self.model(), self.split().judged())?.add_to(page)
    }

    fn numbers_section(&self, page: Page) -> Result<Page> {
        let rows = self.split().judged().present_rows()?;
        let predicted = self.model().compute(rows.features())?;
        let Some((actual, predicted)) = T::as_numbers(rows.y()).zip(T::as_numbers(&predicted))
        else {
            return Ok(page);
        };
        Ok(page
            .picture(&plot::predicted_against_actual(actual, predicted)?)
            .picture(&plot::residuals(actual, predicted)?))
    }

    /// How the settings were chosen.
    fn choice_section(&self, mut page: Page) -> Result<Page> {
        let settings: Vec<String> = self
            .settings()
            .iter()
            .map(|(name, value)| format!("{name} {}", rounded(*value)))
            .collect();
        if settings.is_empty() && self.search().is_none() {
            return Ok(page);
        }
        page = page.heading("Settings").paragraph(settings.join(", "));
        if let Some(results) = self.search() {
            page = page.table(&results.table());
        }
        let diagnostics = self.diagnostics();
        for curve in &diagnostics.curves {
            page = page.picture(&plot::cv_curve(
                curve.setting,
                &curve.values,
                &curve.metric,
                &curve.means,
                &curve.standard_errors,
                Some(curve.chosen),
            )?);
        }
        if let Some(paths) = &diagnostics.paths {
            page = page.picture(&plot::coefficient_paths(
                paths.setting,
                &paths.values,
                paths.coefficients.view(),
                &paths.names,
                Some(paths.chosen),
            )?);
        }
        if let Some(history) = &diagnostics.history {
            page = page.picture(&plot::boosting_history(
                "loss",
                &history.training,
                &history.validation,
                Some(history.kept),
            )?);
        }
        Ok(page)
    }

    fn model_section(&self, mut page: Page) -> Result<Page> {
        let coefficients = self.coefficients();
        if coefficients.intercept().is_some() {
            page = page.heading("Coefficients").paragraph(
                "In original units, a coefficient is the change for one unit of its column. \
                 Standardized, it is the change for one standard deviation.",
            );
            let names: Vec<&str> = coefficients.slopes().iter().map(|term| &*term.name).collect();
            for (position, output) in coefficients.outputs().iter().enumerate().take(MOST_CURVES) {
                let values: Vec<f64> =
                    coefficients.slopes().iter().map(|term| term.standardized[position]).collect();
                page = page.picture(&plot::bars(
                    &format!("Coefficients for {output}"),
                    "standardized",
                    &names,
                    &values,
                )?);
            }
            page = page.table(&coefficients.table());
        }
        if let Some(importances) = self.importances() {
            let (names, shares): (Vec<_>, Vec<_>) = importances.shares().iter().cloned().unzip();
            page = page
                .heading("Importances by gain")
                .picture(&plot::importances(&names, &shares, None)?);
        }
        let last = ModelRef::new(self.model()).final_model();
        if let View::Trees { ensemble, .. } = last.view()
            && ensemble.n_trees() == 1
            && ensemble.combine() == Combine::Mean
        {
            let picture = plot::tree(ensemble.tree(0), last.schema(), last.class_names(), 3)?;
            page = page.heading("The top of the tree").picture(&picture);
        }
        Ok(page)
    }
}

impl Run<Classes> {
    fn classes_section(&self, page: Page) -> Result<Page> {
        let page = page
            .picture(&plot::confusion_matrix(&self.confusion_matrix()?)?)
            .preformatted(self.classification_report()?);
        let scores: Scores = match self.model().give(self.split().judged()) {
            Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(page),
            scores => scores?,
        };
        // With two classes the curves of the first mirror those of the second. A class that
        // these rows lack has no curve.
        let classes = scores.classes.iter().skip(usize::from(scores.classes.len() == 2));
        let curves = |class| {
            Some((
                class,
                RocCurve::from_scores(&scores, class).ok()?,
                PrecisionRecallCurve::from_scores(&scores, class).ok()?,
            ))
        };
        let curves: Vec<_> =
            classes.map(String::as_str).filter_map(curves).take(MOST_CURVES).collect();
        if curves.is_empty() {
            return Ok(page);
        }
        Ok(page
            .picture(&plot::roc_curves(curves.iter().map(|(class, roc, _)| (class, roc)))?)
            .picture(&plot::precision_recall_curves(
                curves.iter().map(|(class, _, curve)| (class, curve)),
            )?))
    }
}
