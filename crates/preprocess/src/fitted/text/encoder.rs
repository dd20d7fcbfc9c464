//! Text as a few numbers, each a linear function of its TF-IDF vector.

use std::sync::Arc;

use fitwright_core::view::StepView;
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform, check_memory, ensure};
use fitwright_kernel::vectorized;
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::corpus::{Corpus, levels};
use super::vocabulary::Vocabulary;
use crate::fitted::layout::Layout;

/// The texts whose vectors one thread holds at a time.
const TEXTS_PER_TASK: usize = 512;

/// How the texts of one column become numbers: their length, any counts, and then the linear
/// functions.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Embedding {
    pub(crate) column: usize,
    pub(crate) vocabularies: Vec<Vocabulary>,
    /// One for each function.
    pub(crate) intercepts: Vec<f64>,
    /// For each term in turn, its slope in each function. Single precision halves the file.
    pub(crate) slopes: Vec<f32>,
    /// Whether the [`counts`] follow the length.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_counts: bool,
}

/// The names of a text's [`counts`].
pub(crate) const COUNTS: [&str; 5] = ["length", "words", "digits", "capitals", "punctuation"];

/// The characters, words and digits of a text, and its shares of capitals and of punctuation.
/// N-grams are blind to most of these.
fn counts(text: &str) -> [f64; COUNTS.len()] {
    let count = |is: fn(char) -> bool| text.chars().filter(|&c| is(c)).count() as f64;
    let (length, words) = (text.chars().count() as f64, text.split_whitespace().count() as f64);
    let marks = count(|c| !c.is_alphanumeric() && !c.is_whitespace());
    let shares = [count(char::is_uppercase), marks].map(|count| count / length.max(1.0));
    [length, words, count(char::is_numeric), shares[0], shares[1]]
}

impl Embedding {
    /// The columns before the linear functions.
    pub(crate) fn n_counts(&self) -> usize {
        if self.has_counts { COUNTS.len() } else { 1 }
    }

    pub(crate) fn width(&self) -> usize {
        self.n_counts() + self.intercepts.len()
    }

    /// A row for each text.
    pub(crate) fn embed(&self, texts: &[&str]) -> Result<Array2<f64>> {
        let (width, n_counts, n_functions) = (self.width(), self.n_counts(), self.intercepts.len());
        if texts.len() > TEXTS_PER_TASK {
            check_memory::<[f64; 2]>("a matrix of encoded texts", &[texts.len(), width])?;
        }
        let mut all = Array2::zeros((texts.len(), width));
        let tasks = all.as_slice_mut().unwrap_or_default().par_chunks_mut(TEXTS_PER_TASK * width);
        tasks.zip(texts.par_chunks(TEXTS_PER_TASK)).for_each(|(out, texts)| {
            for (out, text) in out.chunks_exact_mut(width).zip(texts) {
                out[..n_counts].copy_from_slice(&counts(text)[..n_counts]);
                out[n_counts..].copy_from_slice(&self.intercepts);
            }
            let mut slopes = &self.slopes[..];
            for vocabulary in &self.vocabularies {
                let vectors = vocabulary.vectors_of(texts);
                vectorized(
                    #[inline(always)]
                    || {
                        for (text, out) in out.chunks_exact_mut(width).enumerate() {
                            let (terms, values) = vectors.get(text);
                            for (&term, &value) in terms.iter().zip(values) {
                                let slopes = &slopes[term as usize * n_functions..][..n_functions];
                                let terms = out[n_counts..].iter_mut().zip(slopes);
                                terms.for_each(|(sum, &slope)| *sum += value * f64::from(slope));
                            }
                        }
                    },
                );
                slopes = &slopes[vocabulary.terms.len() * n_functions..];
            }
        });
        Ok(all)
    }

    /// A row for each row of `x`.
    pub(crate) fn embed_rows(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let levels = levels(x, self.column)?;
        let corpus = Corpus::new(&levels, &x.column(self.column)?, None);
        let embedded = self.embed(&corpus.texts)?;
        if corpus.texts.len() == x.n_rows() {
            return Ok(embedded);
        }
        check_memory::<f64>("a matrix of encoded texts", &[x.n_rows(), self.width()])?;
        let texts: Vec<usize> = corpus.text_of_row.iter().map(|&text| text as usize).collect();
        Ok(embedded.select(Axis(0), &texts))
    }
}

/// A fitted `TextEncoder`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct TextEncoderModel {
    pub(crate) layout: Layout,
    pub(crate) embeddings: Arc<[Embedding]>,
}

fitwright_core::validated!(TextEncoderModel);

impl TextEncoderModel {
    /// The input column of each column that is added.
    fn sources(&self) -> impl Iterator<Item = usize> {
        self.embeddings.iter().flat_map(|one| std::iter::repeat_n(one.column, one.width()))
    }
}

impl Transform for TextEncoderModel {
    fn schema(&self) -> &Schema {
        &self.layout.input
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let added =
            self.embeddings.iter().map(|embedding| embedding.embed_rows(x).map(Features::from));
        self.layout.join(x, added.collect::<Result<_>>()?)
    }

    fn view(&self) -> StepView<'_> {
        self.layout.view("TextEncoder", self.sources().map(|column| vec![column]))
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for TextEncoderModel {
    const KIND: &'static str = "text_encoder";

    fn validate(&self) -> Result<()> {
        for Embedding { vocabularies, intercepts, slopes, .. } in self.embeddings.iter() {
            vocabularies.iter().try_for_each(Vocabulary::validate)?;
            let n_terms: usize = vocabularies.iter().map(|vocabulary| vocabulary.terms.len()).sum();
            let is_whole = n_terms.checked_mul(intercepts.len()) == Some(slopes.len());
            ensure!(is_whole, Format, "each term needs a slope for each output");
        }
        self.layout.validate(self.sources(), self.sources().count())
    }
}
