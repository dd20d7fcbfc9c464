//! A run as one self-contained HTML page.

use fitwright_calibrate::PredictIntervals;
use fitwright_core::metric::{Gives, Scores, Values};
use fitwright_core::trees::Combine;
use fitwright_core::view::{ModelRef, View};
use fitwright_core::{Context, ErrorKind, Regression, Result};
use fitwright_metrics::{GainCurve, PrecisionRecallCurve, RocCurve};
use fitwright_plot::{self as plot, Chart, Page, Picture};

use super::decisions::with_intervals;
use super::{Classes, Explanation, Run, TableTask};

/// More curves than this cannot be told apart in one picture.
const MOST_CURVES: usize = 8;
const MOST_TABLE_ROWS: usize = 60;

impl<T: TableTask> Run<T> {
    /// A summary, the scores, the fit on the held-out rows, the model and its [`Explanation`], as a
    /// page to [`save`](Page::save) or add to.
    pub fn report(&self) -> Result<Page> {
        self.report_with(&Context::new())
    }

    /// [`report`](Self::report), which `cx` can stop.
    pub fn report_with(&self, cx: &Context<'_>) -> Result<Page> {
        let mut page = self.opening().heading("Scores").table(&self.scores().table());
        page =
            page.heading(if self.split.test().is_some() { "Test rows" } else { "Training rows" });
        let any: &dyn std::any::Any = self;
        if let Some(run) = any.downcast_ref::<Run<Regression>>() {
            page = run.rating_section(run.numbers_section(page)?)?;
        }
        if let Some(run) = self.as_classification() {
            page = run.classes_section(page)?;
        }
        cx.check()?;
        page = self.summary_section(self.model_section(self.choice_section(page)?)?);
        Explanation::of_with(&self.tested, self.split.judged(), cx)?.add_to(page)
    }

    /// What a reader needs before any detail.
    fn opening(&self) -> Page {
        let split = &self.split;
        let name =
            self.spec.as_ref().map_or("a custom estimator".to_owned(), |spec| spec.to_string());
        let model = self
            .settings_phrase()
            .into_iter()
            .fold(name, |name, all| format!("{name}, with {all}"));
        let data = format!(
            "{} rows and {} columns, for {}",
            split.rows.len(),
            split.train().n_columns(),
            split.task_phrase()
        );
        let facts = [
            ("Model", Some(model + ".")),
            ("Data", Some(data + ".")),
            ("Split", Some(split.split_phrase() + ".")),
            ("Score", self.scores().verdict()),
            ("In use", self.decision_sentence()),
        ];
        let page = Page::new(format!("Predicting {}", split.options.target))
            .facts(facts.into_iter().filter_map(|(label, text)| Some((label, text?))));
        if self.notes().is_empty() { page } else { page.cautions(self.notes()) }
    }

    /// How the settings were chosen.
    fn choice_section(&self, mut page: Page) -> Result<Page> {
        let diagnostics = self.diagnostics();
        if let Some(board) =
            diagnostics.leaderboard.as_ref().filter(|board| !board.entries.is_empty())
        {
            page = page.heading("How the blend was chosen").table(&board.table());
        }
        if self.search().is_none() && diagnostics.curves.is_empty() && diagnostics.history.is_none()
        {
            return Ok(page);
        }
        page = page.heading("How the settings were chosen");
        if let Some(results) = self.search() {
            page = page.table(&results.table().truncated(MOST_TABLE_ROWS));
        }
        if !diagnostics.curves.is_empty() {
            page = page.paragraph("A band reaches one standard error on each side of its line.");
        }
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
            page = page.table(&coefficients.largest(MOST_TABLE_ROWS));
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

impl Run<Regression> {
    fn numbers_section(&self, mut page: Page) -> Result<Page> {
        let values: Values = self.tested.give(self.split.judged())?;
        let Values { truth, predicted, .. } = &values;
        if let Some(picture) = self.over_time(&values)? {
            if with_intervals(&self.tested).is_some() {
                page = page.paragraph("The band around the prediction is its interval.");
            }
            page = page.picture(&picture);
        }
        // Single rows of small counts, or of mostly zeros, would only make stripes.
        let are_small_counts = truth.iter().all(|y| y.fract() == 0.0 && (0.0..20.0).contains(y));
        if are_small_counts || 2 * truth.iter().filter(|&&y| y == 0.0).count() > truth.len() {
            return Ok(page.picture(&plot::binned_means(&values)?));
        }
        Ok(page
            .picture(&plot::predicted_against_actual(truth, predicted)?)
            .picture(&plot::residuals(truth, predicted)?))
    }

    /// The truth, the prediction and any interval, each averaged over short stretches of time.
    fn over_time(&self, values: &Values) -> Result<Option<Picture>> {
        const MOST_POINTS: usize = 200;
        let rows = self.split.judged().present_rows()?;
        let Some((times, name)) = rows.rows().times.zip(self.split.time()) else { return Ok(None) };
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let periods: Vec<&[usize]> = order.chunk_by(|&a, &b| times[a] == times[b]).collect();
        let stretches = periods.chunks(periods.len().div_ceil(MOST_POINTS)).map(<[_]>::concat);
        let stretches: Vec<Vec<usize>> = stretches.collect();
        let means = |all: &[f64]| -> Vec<f64> {
            let mean =
                |rows: &Vec<usize>| rows.iter().map(|&row| all[row] / rows.len() as f64).sum();
            stretches.iter().map(mean).collect()
        };
        let quantity = match stretches.len() < times.len() {
            true => format!("mean {}", self.split.options.target),
            false => self.split.options.target.clone(),
        };
        let (x, predicted) = (means(times), means(&values.predicted));
        let chart = Chart::new("Over time", name, quantity).dates_x(self.split.has_dates);
        let chart = match with_intervals(&self.tested) {
            Some((model, _)) => {
                let intervals = model.predict_intervals(rows.features())?;
                let (lower, upper): (Vec<_>, Vec<_>) =
                    intervals.iter().map(|i| (i.lower, i.upper)).collect();
                chart.between("predicted", &x, &predicted, [&means(&lower), &means(&upper)])
            }
            None => chart.line("predicted", &x, &predicted),
        };
        chart.line("actual", &x, &means(&values.truth)).draw().map(Some)
    }
}

impl Run<Classes> {
    fn classes_section(&self, page: Page) -> Result<Page> {
        let mut page = page
            .preformatted(self.classification_report()?)
            .picture(&plot::confusion_matrix(&self.confusion_matrix()?)?);
        let scores: Scores = match self.tested.give(self.split.judged()) {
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
        if let Some(positive) = self.split.positive() {
            page = page
                .picture(&plot::gain_curve(positive, &GainCurve::from_scores(&scores, positive)?)?);
        }
        Ok(page
            .picture(&plot::roc_curves(curves.iter().map(|(class, roc, _)| (class, roc)))?)
            .picture(&plot::precision_recall_curves(
                curves.iter().map(|(class, _, curve)| (class, curve)),
            )?))
    }
}
