//! One of each picture. The pages are left in `target/tmp` to be looked at.

use fitwright_core::ndarray::Array2;
use fitwright_core::prelude::*;
use fitwright_core::select::{learning_curve, validation_curve};
use fitwright_core::text::TextTable;
use fitwright_core::{Schema, Signature};
use fitwright_metrics::{MeanBaseline, Rmse};
use fitwright_plot::{self as plot, Page, Picture};

/// Numbers spread evenly over 0 to 1 in no plain order.
pub(crate) fn scatter(row: usize, stream: usize) -> f64 {
    let mixed = ((row * 7 + stream + 1) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / (1u64 << 53) as f64
}

fn bell(row: usize, stream: usize) -> f64 {
    (-2.0 * scatter(row, stream).ln()).sqrt()
        * (std::f64::consts::TAU * scatter(row, stream + 1)).cos()
}

/// A classifier of two columns that follows a rule.
#[derive(Clone)]
pub(crate) struct ByRule(
    pub(crate) Signature<Classification<String>>,
    pub(crate) fn(f64, f64) -> u32,
);

impl Predict for ByRule {
    type Task = Classification<String>;

    fn schema(&self) -> &Schema {
        &self.0.schema
    }

    fn task(&self) -> &Self::Task {
        &self.0.task
    }

    fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
        Ok(x.column(0)?.into_iter().zip(x.column(1)?).map(|(a, b)| self.1(a, b)).collect())
    }
}

/// Every kind of picture, of `n` rows, with `name(k)` for each thing that a user names.
fn gallery(n: usize, name: &dyn Fn(usize) -> String) -> Result<Vec<Picture>> {
    let names = |count: usize| (0..count).map(name).collect::<Vec<_>>();
    let actual: Vec<f64> = (0..n).map(|row| 70.0 + 8.0 * bell(row, 0)).collect();
    let predicted: Vec<f64> =
        (0..n).map(|row| 14.0 + 0.8 * actual[row] + 3.0 * bell(row, 2)).collect();
    let is_high: Vec<bool> = actual.iter().map(|&value| value > 72.0).collect();
    let noisier: Vec<f64> = (0..n).map(|row| predicted[row] + 8.0 * bell(row, 4)).collect();
    let roc = [&predicted, &noisier]
        .map(|scores| fitwright_metrics::roc_curve(&is_high, scores, true).unwrap());
    let precision = fitwright_metrics::precision_recall_curve(&is_high, &predicted, true)?;

    let rule = |a: f64, b: f64| if a * a + b * b < 1.0 { 0 } else { 1 + u32::from(a > b) };
    let x = Array2::from_shape_fn((n, 2), |(row, column)| bell(row, 2 * column));
    let codes: Vec<u32> =
        (0..n).map(|row| rule(x[[row, 0]] + 0.3 * bell(row, 4), x[[row, 1]])).collect();
    let data =
        Dataset::from_codes(&x, Classification::new(names(3))?, codes)?.with_names(names(2))?;
    let model = ByRule(data.signature(), rule);
    let values = Dataset::new(&x, &actual)?.take_rows(&(0..100).collect::<Vec<_>>())?;

    let penalties: Vec<f64> = (0..60).map(|k| 10.0 * 0.88f64.powi(k)).collect();
    let path = |(k, column): (usize, usize)| {
        bell(column, 0) * (1.0 - penalties[k] / (0.3 + 8.0 * scatter(column, 3))).max(0.0)
    };
    let losses: Vec<f64> = penalties.iter().map(|p| 3.0 + 0.1 * (p.ln() + 2.0).powi(2)).collect();
    let training: Vec<f64> = (0..400).map(|k| 0.1 + 0.6 * 0.985f64.powi(k)).collect();
    let validation: Vec<f64> =
        training.iter().zip(0..).map(|(loss, k)| loss + 4e-4 * f64::from(k)).collect();
    let sizes: Vec<f64> = (0..8).map(|k| 0.4 * scatter(k, 1) - 0.05).collect();
    let grid: Vec<f64> = (0..40).map(|k| 2500.0 + 100.0 * f64::from(k)).collect();
    let each = Array2::from_shape_fn((200, 40), |(row, k)| {
        bell(row, 0) + 4.0 * (k as f64 / 8.0 - 2.5).tanh()
    });
    let mean = each.mean_axis(fitwright_core::ndarray::Axis(0)).unwrap_or_default().to_vec();
    let bins = [0.05, 0.25, 0.5, 0.75, 0.95];
    Ok(vec![
        plot::confusion_matrix(&fitwright_metrics::ConfusionMatrix::of(&model, &data)?)?,
        plot::roc_curves(names(2).iter().zip(&roc))?,
        plot::precision_recall_curves([(name(0), &precision)])?,
        plot::reliability_diagram([
            (name(0), &bins[..], &[0.1, 0.35, 0.5, 0.66, 0.85][..]),
            (name(1), &bins, &[0.04, 0.27, 0.48, 0.76, 0.96]),
        ])?,
        plot::predicted_against_actual(&actual, &predicted)?.titled(name(0)),
        plot::residuals(&actual, &predicted)?.titled(name(0)),
        plot::coefficient_paths(
            "alpha",
            &penalties,
            Array2::from_shape_fn((60, 12), path).view(),
            &names(12),
            Some(0.135),
        )?,
        plot::cv_curve("alpha", &penalties, &name(0), &losses, &[0.15; 60], Some(0.135))?,
        plot::learning_curve(&learning_curve(
            &MeanBaseline,
            [0.2, 0.5, 1.0],
            &values,
            KFold::new(4),
            Rmse,
        )?)?
        .titled(name(0)),
        plot::validation_curve(
            &validation_curve(
                [None, Some(2), Some(8)],
                |_| MeanBaseline,
                &values,
                KFold::new(4),
                Rmse,
            )?,
            &name(0),
        )?,
        plot::boosting_history(&name(0), &training, &validation, Some(206))?,
        plot::importances(&names(8), &sizes, Some(&[0.02; 8]))?,
        plot::bars("Coefficients", "per unit", &names(3), &[-1234.5, 0.004, 310.0])?,
        plot::ratios("Speed", "times the fastest peer", &names(4), &[2.3, 41.0, 0.7, 5.52])?,
        plot::partial_dependence(&name(0), &grid, &mean, Some(each.view()))?,
        plot::partial_dependence_by_level(&name(0), &names(4), &mean[18..22], None)?,
        plot::decision_regions(&model, &data)?,
        plot::tree(
            &tree()?,
            &Schema::named(names(2))?.with_levels(1, fitwright_core::Levels::text(names(3)))?,
            &names(3),
            3,
        )?,
    ])
}

pub(crate) fn tree() -> Result<fitwright_tree::Tree> {
    use fitwright_tree::{Leaf, Rule, Split, Tree};
    let leaf = |value: &'static [f64], rows: usize| Leaf { value, weight: rows as f64, rows };
    let split = |column, rule| Split { column, rule, missing_left: column == 0, gain: 1.0 };
    let mut tree = Tree::new(leaf(&[0.44, 0.2, 0.36], 340));
    let [low, high] = tree.split(
        0,
        split(0, Rule::AtMost(206.5)),
        [leaf(&[0.7, 0.3, 0.0], 210), leaf(&[0.02, 0.04, 0.94], 130)],
    )?;
    let [_, mixed] = tree.split(
        low,
        split(0, Rule::AtMost(43.35)),
        [leaf(&[0.97, 0.03, 0.0], 150), leaf(&[0.1, 0.9, 0.0], 60)],
    )?;
    tree.split(
        high,
        split(1, Rule::OneOf(&[0, 2])),
        [leaf(&[0.0, 0.0, 1.0], 123), leaf(&[0.3, 0.7, 0.0], 7)],
    )?;
    let [deep, _] = tree.split(
        mixed,
        split(1, Rule::OneOf(&[1])),
        [leaf(&[0.08, 0.92, 0.0], 59), leaf(&[1.0, 0.0, 0.0], 1)],
    )?;
    tree.split(
        deep,
        split(0, Rule::AtMost(50.0)),
        [leaf(&[0.0, 1.0, 0.0], 54), leaf(&[1.0, 0.0, 0.0], 5)],
    )?;
    Ok(tree)
}

fn save(file: &str, name: &str, pictures: &[Picture]) -> Result<String> {
    let mut table = TextTable::new([name, "rmse"]);
    table.push([name, "2.961"]);
    table.push(["baseline", "12.5"]);
    let page =
        Page::new(name).heading(name).paragraph(name).list([name]).preformatted(name).table(&table);
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
    pictures.iter().fold(page, Page::picture).save(&path)?;
    Ok(std::fs::read_to_string(path)?)
}

#[test]
fn every_picture_shows_the_names_it_is_given() -> Result<()> {
    let names = ["Adelie", "Gentoo", "Chinstrap", "flipper length (mm)", "größe", "体重"];
    let pictures = gallery(300, &|k| names.get(k).map_or(format!("x{k}"), ToString::to_string))?;
    save("gallery.html", "Penguins", &pictures)?;
    for picture in &pictures {
        let labels = crate::labels(picture);
        assert!(
            labels.iter().any(|label| names.iter().any(|name| label.0.contains(name))),
            "{labels:?}"
        );
    }
    Ok(())
}

#[test]
fn markup_in_a_name_stays_text() -> Result<()> {
    let name = |k: usize| format!("<script>\"&\u{1}{k}");
    let pictures = gallery(300, &name)?;
    for picture in &pictures {
        assert!(crate::labels(picture).iter().any(|label| label.0.contains("<script>\"&\u{fffd}")));
    }
    let html = save("markup.html", &name(0), &pictures)?;
    assert!(!html.contains("<script") && html.contains("<td>&lt;script&gt;&quot;&amp;"));
    assert!(!html.contains("src=") && !html.contains("href="));
    Ok(())
}

#[test]
fn many_rows_and_long_names_leave_every_picture_small() -> Result<()> {
    let name = |k: usize| {
        format!(
            "{}={k}",
            ["GROSS DOMESTIC PRODUCT WWW ", "annual mean temperature ", "国内総生産"][k % 3]
                .repeat(8)
        )
    };
    let pictures = gallery(200_000, &name)?;
    save("large.html", &name(0), &pictures)?;
    for picture in &pictures {
        let svg = picture.to_string();
        assert!(svg.len() < 100_000, "{} bytes: {}", svg.len(), &svg[..200]);
        assert!(crate::labels(picture).iter().all(|label| label.0.chars().count() < 100));
        assert!(svg.contains("…") && svg.contains("<title>"), "a shortened name keeps its whole");
    }
    Ok(())
}
