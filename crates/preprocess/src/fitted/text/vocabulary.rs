//! The n-grams that a column's texts hold, and the TF-IDF vector of a text.

use std::ops::Range;
use std::sync::OnceLock;

use fitwright_core::{Features, Result, check_memory, ensure};
use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use super::tokenize::{Ngrams, Unit};
use crate::fitted::matrix::sparse_rows;

/// Terms in ascending order, each with its inverse document frequency.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Vocabulary {
    pub(crate) ngrams: Ngrams,
    pub(crate) sublinear: bool,
    pub(crate) terms: Vec<String>,
    pub(crate) idf: Vec<f64>,
    #[serde(skip)]
    pub(crate) positions: OnceLock<HashMap<Box<str>, u32>>,
}

/// A sparse vector of unit length for each text of a corpus.
#[derive(Debug, Default)]
pub(crate) struct Vectors {
    ends: Vec<usize>,
    terms: Vec<u32>,
    values: Vec<f64>,
}

impl Vectors {
    /// No vectors yet, with room for so many terms in all.
    #[cfg(feature = "fit")]
    pub(crate) fn with_room(n_terms: usize) -> Self {
        let (terms, values) = (Vec::with_capacity(n_terms), Vec::with_capacity(n_terms));
        Self { ends: Vec::new(), terms, values }
    }

    /// The terms of one text in ascending order, and their values.
    #[inline]
    pub(crate) fn get(&self, text: usize) -> (&[u32], &[f64]) {
        let range = span(&self.ends, text);
        (&self.terms[range.clone()], &self.values[range])
    }

    pub(crate) fn concat(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let ends = parts.iter().scan(0, |start, part| {
            let start = std::mem::replace(start, *start + part.terms.len());
            Some(part.ends.iter().map(move |end| start + end))
        });
        Self {
            ends: ends.flatten().collect(),
            terms: Vec::from_iter(parts.iter().map(|part| &part.terms[..])).concat(),
            values: Vec::from_iter(parts.iter().map(|part| &part.values[..])).concat(),
        }
    }
}

#[inline]
pub(crate) fn span(ends: &[usize], item: usize) -> Range<usize> {
    item.checked_sub(1).map_or(0, |before| ends[before])..ends[item]
}

impl Vocabulary {
    /// The vectors of any texts.
    pub(crate) fn vectors(&self, corpus: &Corpus<'_>) -> Result<Vectors> {
        let texts = check_size(self.ngrams, corpus)?;
        let runs = texts.par_chunks(run_length(texts.len()));
        Ok(Vectors::concat(runs.map(|texts| self.vectors_of(texts)).collect()))
    }

    /// [`vectors`](Self::vectors) on one thread.
    pub(crate) fn vectors_of(&self, texts: &[&str]) -> Vectors {
        let positions = self
            .positions
            .get_or_init(|| self.terms.iter().map(|term| term.as_str().into()).zip(0..).collect());
        let (mut normalized, mut bounds) = (String::new(), Vec::new());
        let (mut vectors, mut found) = (Vectors::default(), Vec::new());
        for text in texts {
            normalized.clear();
            self.ngrams.normalize(text, &mut normalized);
            self.ngrams
                .for_each(&normalized, &mut bounds, |term| found.extend(positions.get(term)));
            self.push_vector(&mut found, &mut vectors);
        }
        vectors
    }

    /// Adds the vector of a text in which these terms were `found`, and empties that list.
    pub(crate) fn push_vector(&self, found: &mut Vec<u32>, vectors: &mut Vectors) {
        found.sort_unstable();
        let start = vectors.values.len();
        for repeats in found.chunk_by(|a, b| a == b) {
            let count = repeats.len() as f64;
            let frequency = if self.sublinear && count > 1.0 { 1.0 + count.ln() } else { count };
            vectors.terms.push(repeats[0]);
            vectors.values.push(frequency * self.idf[repeats[0] as usize]);
        }
        let values = &mut vectors.values[start..];
        let per_length = values.iter().map(|value| value * value).sum::<f64>().sqrt().recip();
        values.iter_mut().for_each(|value| *value *= per_length);
        vectors.ends.push(vectors.values.len());
        found.clear();
    }

    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(
            self.ngrams.is_valid() && self.terms.len() == self.idf.len(),
            Format,
            "a vocabulary needs n-grams of 1 to {} units, and a weight for each term",
            Ngrams::LONGEST
        );
        Ok(())
    }
}

/// A sparse matrix with a row for each of these `texts`, and the vocabularies' terms side by side.
pub(crate) fn joined(
    vocabularies: &[Vocabulary],
    vectors: &[Vectors],
    texts: &[u32],
) -> Result<Features<'static>> {
    let width = vocabularies.iter().map(|vocabulary| vocabulary.terms.len()).sum();
    let room = |row: usize| vectors.iter().map(|of| of.get(texts[row] as usize).0.len()).sum();
    sparse_rows(
        (texts.len(), width),
        room,
        || (),
        |(), row, out| {
            let mut start = 0;
            for (vocabulary, vectors) in vocabularies.iter().zip(vectors) {
                let (terms, values) = vectors.get(texts[row] as usize);
                terms
                    .iter()
                    .zip(values)
                    .for_each(|(&term, &value)| out.push(start + term as usize, value));
                start += vocabulary.terms.len();
            }
            Ok(())
        },
    )
}

/// Long runs share more of their terms, which leaves less to merge.
pub(crate) fn run_length(n_texts: usize) -> usize {
    n_texts.div_ceil(2 * rayon::current_num_threads()).max(256)
}

/// The texts, if there is room for their n-grams.
pub(crate) fn check_size<'c>(ngrams: Ngrams, corpus: &'c Corpus<'_>) -> Result<&'c [&'c str]> {
    let bytes: usize = corpus.texts.iter().map(|text| text.len()).sum();
    if bytes > 1 << 20 {
        let units = if ngrams.unit == Unit::Word { bytes / 4 } else { bytes };
        let lengths = ngrams.longest - ngrams.shortest + 1;
        check_memory::<[f64; 3]>("a list of n-grams", &[units, lengths])?;
    }
    Ok(&corpus.texts)
}
