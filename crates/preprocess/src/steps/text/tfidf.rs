//! Word and character n-grams, weighted by TF-IDF.

use fitwright_core::{
    ColumnRef, Context, Dataset, Features, FitTransform, Learns, Needs, Result, Spec, Step, Task,
    ensure, settings,
};

use super::vocabulary::Limits;
use super::{KINDS, without_levels};
use crate::TfidfModel;
use crate::fitted::layout::Layout;
use crate::fitted::text::corpus::{Corpus, levels};
use crate::fitted::text::tokenize::{Ngrams, Unit};
use crate::fitted::text::vocabulary::{Vectors, Vocabulary, joined};
use crate::steps::layout::chosen;

/// Replaces each column of text by a sparse column for each of its n-grams.
///
/// A value is the n-gram's count in the text times `ln((1 + n) / (1 + d)) + 1`, where `d` of the
/// `n` training rows hold it. The words of a text, and its characters, are then each scaled to
/// length 1. Text in any script is first put in lower case and Unicode's form NFKC.
///
/// ```
/// # use fitwright_preprocess::prelude::*;
/// let data = Dataset::new([[0.0], [1.0]], [1.0, 5.0])?
///     .with_names(["review"])?
///     .with_levels("review", ["Too slow!", "Not slow"])?;
/// let x = Tfidf::new().fit(&data)?.transform(&data)?;
/// assert_eq!(x.schema().names().unwrap(), ["review:not", "review:slow", "review:too"]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Tfidf {
    columns: Option<Vec<ColumnRef>>,
    words: usize,
    characters: usize,
    shortest_characters: usize,
    limits: Limits,
}

impl Default for Tfidf {
    fn default() -> Self {
        let limits = Limits { min_rows: 1, max_terms: 1 << 20, sublinear: false };
        Self { columns: None, words: 1, characters: 0, shortest_characters: 3, limits }
    }
}

settings! {
    impl Tfidf as "tfidf", "Replaces text by its word and character n-grams, weighted by TF-IDF" {
        /// The columns of text. The default is every column that has levels.
        columns: impl IntoIterator<Item = impl Into<ColumnRef>> => columns = Some(columns.into_iter().map(Into::into).collect());
        /// The most words in an n-gram, or 0 for no words. The default is 1.
        words: usize => words;
        /// The most characters in an n-gram, which stays within one word and the spaces around
        /// it. The default is 0, for no such n-grams.
        characters: usize => characters;
        /// The fewest characters in such an n-gram. The default is 3.
        shortest_characters: usize => shortest_characters;
        /// The fewest training rows that must hold an n-gram. The default is 1.
        min_rows: usize => limits.min_rows;
        /// The most n-grams of words, and of characters, for each column. The commonest stay. The
        /// default is 2²⁰.
        max_terms: usize => limits.max_terms;
        /// Whether a count `c` is taken as `1 + ln c`. The default is that it is not.
        sublinear: bool => limits.sublinear;
    }
}

impl Tfidf {
    /// The step that counts single words.
    pub fn new() -> Self {
        Self::default()
    }

    /// What does well on most text, with at most `max_terms` n-grams of each unit. Characters
    /// make up for spelling and inflection. They are left out of long texts unless those are few,
    /// since they gain less there and cost more.
    #[cfg(feature = "decompose")]
    pub(crate) fn suited_to(texts: &[impl AsRef<str>], max_terms: usize) -> Self {
        const SHORT_TEXT: usize = 200;
        const SMALL_CORPUS: usize = 2_000_000;
        let bytes: usize = texts.iter().map(|text| text.as_ref().len()).sum();
        let characters = if bytes <= SMALL_CORPUS.max(SHORT_TEXT * texts.len()) { 4 } else { 0 };
        Self::new().words(2).characters(characters).min_rows(2).max_terms(max_terms).sublinear(true)
    }

    /// The vocabularies of one column, and the vectors of its texts in each.
    pub(super) fn vocabularies(
        &self,
        corpus: &Corpus<'_>,
        cx: &Context<'_>,
    ) -> Result<(Vec<Vocabulary>, Vec<Vectors>)> {
        let (words, characters, shortest) = (self.words, self.characters, self.shortest_characters);
        ensure!(words > 0 || characters > 0, Setting("words"), "words and characters are both 0");
        ensure!(self.limits.max_terms > 0, Setting("max_terms"), "max_terms must be at least 1");
        let units = [
            ("words", Unit::Word, 1, words),
            ("characters", Unit::Character, shortest, characters),
        ];
        let learn = |(key, unit, shortest, longest)| {
            let (ngrams, most) = (Ngrams { unit, shortest, longest }, Ngrams::LONGEST);
            ensure!(
                ngrams.is_valid(),
                Setting(key),
                "n-grams of {key} must be within 1 to {most} long, but are {shortest} to {longest}"
            );
            Vocabulary::learn(ngrams, self.limits, corpus, cx)
        };
        units.into_iter().filter(|unit| unit.3 > 0).map(learn).collect()
    }
}

impl Step for Tfidf {
    type Fitted = TfidfModel;

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }

    fn needs(&self, _: Needs) -> Needs {
        Needs::AS_GIVEN
    }

    fn learns(&self) -> Learns {
        Learns::Features
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<T: Task> FitTransform<T> for Tfidf {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<TfidfModel> {
        Ok(self.fit_transform(data, cx)?.0)
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(TfidfModel, Features<'a>)> {
        cx.check()?;
        let (x, schema) = (data.features(), data.schema());
        let columns = chosen(schema, self.columns.as_deref(), KINDS)?;
        let (mut texts, mut names, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for &column in &columns {
            let (levels, name) = (levels(x, column)?, schema.name(column));
            let corpus = Corpus::new(&levels, &x.column(column)?, data.weights());
            let (vocabularies, vectors) = self.vocabularies(&corpus, cx)?;
            names.extend(vocabularies.iter().flat_map(|vocabulary| vocabulary.names(&name)));
            added.push(joined(&vocabularies, &vectors, &corpus.text_of_row)?);
            texts.push((column, vocabularies));
        }
        let layout = Layout::new(without_levels(schema, &columns)?, &columns, names)?;
        let features = layout.join(x, added)?;
        Ok((TfidfModel { layout, texts: texts.into() }, features))
    }
}
