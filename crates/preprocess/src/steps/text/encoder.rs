//! Learning a few numbers that stand for a text.

use fitwright_core::{
    ColumnRef, Context, Dataset, Features, FitTransform, Learns, Needs, Result, Spec, Step, Task,
    settings,
};
use ndarray::Array2;
use rayon::prelude::*;

use super::{KINDS, Tfidf, naive_bayes, ridge, without_levels};
use crate::fitted::layout::Layout;
use crate::fitted::text::corpus::{Corpus, levels};
use crate::fitted::text::encoder::{COUNTS, Embedding, TextEncoderModel};
use crate::fitted::text::vocabulary::joined;
use crate::steps::decompose::Decomposition;
use crate::steps::decompose::gram::{LANES, Lanes};
use crate::steps::layout::chosen;
use crate::steps::targets::{Targets, fold_of_each_row, partition, sample};

/// The lane of a score that has all rows. Each other lane leaves out one fold.
const ALL_ROWS: usize = LANES - 1;
/// The scores of [`TextEncoder`], by their names.
const SCORES: [(&str, Method); 3] = [
    ("score", Method::Ridge { penalty: 1.0 }),
    ("close_score", Method::Ridge { penalty: 0.15 }),
    ("naive_score", Method::NaiveBayes { smoothing: 1.0 }),
];
/// Each class takes scores of its own, so only this many of the commonest get them.
const MOST_SCORES: usize = 12;

/// Replaces each column of text by a few numbers, for trees and other models that do badly on
/// thousands of sparse columns.
///
/// First come `length(name)`, `words(name)`, `digits(name)`, and the shares `capitals(name)` and
/// `punctuation(name)`. From the [`Tfidf`] vectors of its words and characters come the leading
/// singular directions `name:svd1`, `name:svd2`, ..., and three scores for the target:
///
/// - `score(name)` is a ridge regression's prediction.
/// - `close_score(name)` has a lighter penalty, and so follows rare words and near copies.
/// - `naive_score(name)` adds up each term's own effect on the target, as naive Bayes does.
///
/// With more than two classes, each of the twelve commonest gets a `score(name):class` and a
/// `naive_score(name):class` instead.
///
/// In a pipeline, and in [`fit_transform`](FitTransform::fit_transform), each training row is
/// scored from the other folds alone, so that its features do not reveal its target.
#[derive(Debug, Clone, PartialEq)]
pub struct TextEncoder {
    columns: Option<Vec<ColumnRef>>,
    keep: Vec<ColumnRef>,
    n_components: usize,
    scores: bool,
    max_terms: usize,
    max_rows: usize,
}

impl Default for TextEncoder {
    fn default() -> Self {
        let (n_components, max_terms, max_rows) = (16, 30_000, 100_000);
        Self { columns: None, keep: Vec::new(), n_components, scores: true, max_terms, max_rows }
    }
}

settings! {
    impl TextEncoder as "text-encoder", "Replaces text by its length, its main directions and a prediction from it" {
        /// The columns of text. The default is every column that has levels.
        columns: impl IntoIterator<Item = impl Into<ColumnRef>> => columns = Some(columns.into_iter().map(Into::into).collect());
        /// Those of the columns that also stay as categories. By default none does.
        keep: impl IntoIterator<Item = impl Into<ColumnRef>> => keep = keep.into_iter().map(Into::into).collect();
        /// The most singular directions for each column. The default is 16.
        n_components: usize => n_components;
        /// Whether to add the scores for the target, as by default.
        scores: bool => scores;
        /// The most n-grams of words, and of characters, for each column. The default is 30,000.
        max_terms: usize => max_terms;
        /// The most rows to learn from, which are drawn at random. The default is 100,000.
        max_rows: usize => max_rows;
    }
}

/// How a score is learnt. Each number is in rows of mean weight, for each vocabulary.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Method {
    Ridge { penalty: f64 },
    NaiveBayes { smoothing: f64 },
}

/// A linear function of a TF-IDF vector in each lane.
struct Score {
    intercepts: Lanes,
    slopes: Vec<Lanes>,
}

/// The rows to learn from.
struct Training<'a, T: Task> {
    data: Dataset<'a, T>,
    /// The fold of each of those rows.
    folds: Vec<u32>,
}

impl TextEncoder {
    /// The encoder with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The embedding of one column with every lane of each score, the names of the columns that it
    /// makes in the end, and the number of its components.
    fn learn<T: Task>(
        &self,
        column: usize,
        training: &Training<'_, T>,
        cx: &Context<'_>,
    ) -> Result<(Embedding, Vec<String>, usize)> {
        let (x, y) = (training.data.features(), Targets::new(&training.data));
        let levels = levels(x, column)?;
        let corpus = Corpus::new(&levels, &x.column(column)?, training.data.weights());
        let tfidf = Tfidf::suited_to(&corpus.texts, self.max_terms);
        let (vocabularies, vectors) = tfidf.vocabularies(&corpus, cx)?;
        let texts: Vec<u32> = (0..corpus.texts.len() as u32).collect();
        let vectors = joined(&vocabularies, &{ vectors }, &texts)?;

        let n_terms = vectors.n_columns();
        let n_components = self.n_components.min(n_terms).min(texts.len());
        let components = || match n_components {
            0 => Ok(Array2::zeros((0, n_terms))),
            _ => {
                let weights: Vec<f64> =
                    (0..texts.len()).map(|text| corpus.frequency(text).1).collect();
                let svd = Decomposition { n_components, center: false, n_iterations: 2, seed: 0 };
                svd.of(&vectors, Some(&weights), cx).map(|found| found.components)
            }
        };
        let name = x.schema().name(column);
        let wanted = if self.scores { scores_for(&y, &name) } else { Vec::new() };
        let unit = vocabularies.len() as f64 * corpus.weight / x.n_rows() as f64;
        let score = |&(output, method, _): &(usize, Method, String)| {
            training.score(output, &corpus, &vectors, (method, unit), cx)
        };
        let (components, scores) =
            rayon::join(components, || wanted.par_iter().map(score).collect::<Result<Vec<_>>>());
        let (components, scores) = (components?, scores?);

        let mut slopes = Vec::new();
        for term in 0..n_terms {
            slopes.extend(components.column(term).iter().map(|&slope| slope as f32));
            slopes.extend(scores.iter().flat_map(|score| score.slopes[term]).map(|s| s as f32));
        }
        let mut intercepts = vec![0.0; n_components];
        intercepts.extend(scores.iter().flat_map(|score| score.intercepts));
        let mut names = COUNTS.map(|count| format!("{count}({name})")).to_vec();
        names.extend((1..=n_components).map(|number| format!("{name}:svd{number}")));
        names.extend(wanted.into_iter().map(|(.., name)| name));
        Ok((
            Embedding { column, vocabularies, intercepts, slopes, has_counts: true },
            names,
            n_components,
        ))
    }
}

impl<T: Task> Training<'_, T> {
    /// Learns one column of the targets from the `vectors` of the corpus. The method's number is
    /// multiplied by `unit`.
    fn score(
        &self,
        output: usize,
        corpus: &Corpus<'_>,
        vectors: &Features<'_>,
        (method, unit): (Method, f64),
        cx: &Context<'_>,
    ) -> Result<Score> {
        let y = Targets::new(&self.data);
        let mut weights = vec![[0.0; LANES]; corpus.texts.len()];
        let mut sums = weights.clone();
        for (row, (&text, &fold)) in corpus.text_of_row.iter().zip(&self.folds).enumerate() {
            for lane in (0..LANES).filter(|&lane| lane != fold as usize) {
                weights[text as usize][lane] += y.weight(row);
                sums[text as usize][lane] += y.weight(row) * y.value(row, output);
            }
        }
        let total = |all: &[Lanes], lane: usize| all.iter().map(|one| one[lane]).sum::<f64>();
        let intercepts: Lanes = std::array::from_fn(|lane| {
            total(&sums, lane) / total(&weights, lane).max(f64::MIN_POSITIVE)
        });
        for (sums, weights) in sums.iter_mut().zip(&weights) {
            (0..LANES).for_each(|lane| sums[lane] -= weights[lane] * intercepts[lane]);
        }
        let slopes = match method {
            Method::Ridge { penalty } => {
                ridge::slopes(vectors, &weights, &sums, penalty * unit, cx)?
            }
            Method::NaiveBayes { smoothing } => {
                naive_bayes::slopes(vectors, &weights, &sums, smoothing * unit)
            }
        };
        Ok(Score { intercepts, slopes })
    }
}

/// The column of the targets, the method and the name of each score for the text in this `column`.
fn scores_for(y: &Targets<'_>, column: &str) -> Vec<(usize, Method, String)> {
    let [usual, close, naive] = SCORES;
    let scores = if y.width() == 1 { vec![usual, close, naive] } else { vec![usual, naive] };
    let for_each_output = |(stem, method): (&str, Method)| {
        let names = y.names(&format!("{stem}({column})"));
        y.commonest(MOST_SCORES).into_iter().map(move |at| (at, method, names[at].clone()))
    };
    scores.into_iter().flat_map(for_each_output).collect()
}

/// The first `n_plain` of the values, and then one lane of each run of lanes after them.
fn in_lane<V: Copy>(values: &[V], n_plain: usize, lane: usize) -> impl Iterator<Item = V> {
    let (plain, lanes) = values.split_at(n_plain);
    plain.iter().chain(lanes.iter().skip(lane).step_by(LANES)).copied()
}

impl Step for TextEncoder {
    type Fitted = TextEncoderModel;

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }

    fn needs(&self, _: Needs) -> Needs {
        Needs::AS_GIVEN
    }

    fn learns(&self) -> Learns {
        if self.scores { Learns::Targets } else { Learns::Features }
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<T: Task> FitTransform<T> for TextEncoder {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<TextEncoderModel> {
        Ok(self.fit_transform(data, cx)?.0)
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(TextEncoderModel, Features<'a>)> {
        cx.check()?;
        fitwright_core::ensure!(
            self.max_rows > 0,
            Setting("max_rows"),
            "max_rows must be at least 1"
        );
        let columns = chosen(data.schema(), self.columns.as_deref(), KINDS)?;
        let kept = chosen(data.schema(), Some(&self.keep), KINDS)?;
        let folds = match self.scores && !columns.is_empty() {
            true => {
                fold_of_each_row(&partition(data, ALL_ROWS).map_err(|e| e.within("TextEncoder"))?)
            }
            false => vec![0; data.n_rows()],
        };
        let rows = sample(data.n_rows(), self.max_rows);
        let training = Training {
            data: if rows.len() < data.n_rows() { data.take_rows(&rows)? } else { data.clone() },
            folds: rows.iter().map(|&row| folds[row]).collect(),
        };

        let (mut embeddings, mut names, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for &column in &columns {
            let (mut embedding, own_names, n_components) = self.learn(column, &training, cx)?;
            let every_lane = embedding.embed_rows(data.features())?;
            let by_row = every_lane.as_standard_layout();
            let by_row = by_row.as_slice().unwrap_or_default().chunks_exact(embedding.width());
            let held_out = by_row
                .zip(&folds)
                .flat_map(|(row, &fold)| in_lane(row, COUNTS.len() + n_components, fold as usize));
            let shape = (data.n_rows(), own_names.len());
            added
                .push(crate::fitted::matrix::shaped(shape, held_out.collect::<Vec<f64>>())?.into());

            let by_term = embedding.slopes.chunks_exact(embedding.intercepts.len().max(1));
            embedding.slopes =
                by_term.flat_map(|term| in_lane(term, n_components, ALL_ROWS)).collect();
            embedding.intercepts = in_lane(&embedding.intercepts, n_components, ALL_ROWS).collect();
            embeddings.push(embedding);
            names.extend(own_names);
        }
        let replaced: Vec<usize> = columns.into_iter().filter(|at| !kept.contains(at)).collect();
        let layout = Layout::new(without_levels(data.schema(), &replaced)?, &replaced, names)?;
        let features = layout.join(data.features(), added)?;
        Ok((TextEncoderModel { layout, embeddings: embeddings.into() }, features))
    }
}
