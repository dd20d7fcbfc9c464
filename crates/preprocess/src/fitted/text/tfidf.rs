//! Text as a sparse column for each of its n-grams.

use std::sync::Arc;

use fitwright_core::view::StepView;
use fitwright_core::{Features, Part, Persist, Result, Schema, Transform};
use serde::{Deserialize, Serialize};

use super::corpus::{Corpus, levels};
use super::vocabulary::{Vocabulary, joined};
use crate::fitted::layout::Layout;

/// A fitted [`Tfidf`](crate::Tfidf).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct TfidfModel {
    pub(crate) layout: Layout,
    pub(crate) texts: Arc<[(usize, Vec<Vocabulary>)]>,
}

fitwright_core::validated!(TfidfModel);

impl TfidfModel {
    /// The input column of each column that is added.
    fn sources(&self) -> impl Iterator<Item = usize> {
        self.texts.iter().flat_map(|(column, vocabularies)| {
            vocabularies.iter().flat_map(|vocabulary| &vocabulary.terms).map(|_| *column)
        })
    }
}

impl Transform for TfidfModel {
    fn schema(&self) -> &Schema {
        &self.layout.input
    }

    fn apply<'a>(&self, x: &Features<'a>) -> Result<Features<'a>> {
        self.schema().check_width(x.n_columns())?;
        let vectorize = |(column, vocabularies): &(usize, Vec<Vocabulary>)| {
            let levels = levels(x, *column)?;
            let corpus = Corpus::new(&levels, &x.column(*column)?, None);
            let vectors = vocabularies.iter().map(|vocabulary| vocabulary.vectors(&corpus));
            joined(vocabularies, &vectors.collect::<Result<Vec<_>>>()?, &corpus.text_of_row)
        };
        self.layout.join(x, self.texts.iter().map(vectorize).collect::<Result<_>>()?)
    }

    fn view(&self) -> StepView<'_> {
        self.layout.view("Tfidf", self.sources().map(|column| vec![column]))
    }

    fn to_part(&self) -> Result<Part> {
        Part::of(self)
    }
}

impl Persist for TfidfModel {
    const KIND: &'static str = "tfidf";

    fn validate(&self) -> Result<()> {
        self.texts.iter().flat_map(|text| &text.1).try_for_each(Vocabulary::validate)?;
        self.layout.validate(self.texts.iter().map(|text| text.0), self.sources().count())
    }
}
