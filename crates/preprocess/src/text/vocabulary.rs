//! The n-grams that a column's texts hold, and the TF-IDF vector of a text.

use std::ops::Range;
use std::sync::OnceLock;

use fitwright_core::{Context, Features, Result, check_memory, ensure};
use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use super::tokenize::{Ngrams, Unit};
use crate::matrix::sparse_rows;

/// Which n-grams a vocabulary keeps, and how it counts them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Limits {
    pub(super) min_rows: usize,
    pub(super) max_terms: usize,
    pub(super) sublinear: bool,
}

/// Terms in ascending order, each with its inverse document frequency.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Vocabulary {
    ngrams: Ngrams,
    sublinear: bool,
    pub(super) terms: Vec<String>,
    idf: Vec<f64>,
    #[serde(skip)]
    positions: OnceLock<HashMap<Box<str>, u32>>,
}

/// A sparse vector of unit length for each text of a corpus.
#[derive(Debug, Default)]
pub(super) struct Vectors {
    ends: Vec<usize>,
    terms: Vec<u32>,
    values: Vec<f64>,
}

impl Vectors {
    /// The terms of one text in ascending order, and their values.
    #[inline]
    pub(super) fn get(&self, text: usize) -> (&[u32], &[f64]) {
        let range = span(&self.ends, text);
        (&self.terms[range.clone()], &self.values[range])
    }

    fn concat(parts: Vec<Self>) -> Self {
        let joined = parts.into_iter().reduce(|mut all, part| {
            let start = all.terms.len();
            all.ends.extend(part.ends.iter().map(|end| start + end));
            all.terms.extend(part.terms);
            all.values.extend(part.values);
            all
        });
        joined.unwrap_or_default()
    }
}

#[inline]
fn span(ends: &[usize], item: usize) -> Range<usize> {
    item.checked_sub(1).map_or(0, |before| ends[before])..ends[item]
}

/// A run of texts as numbers, which count its distinct n-grams in order of appearance.
struct Numbered<'t> {
    distinct: Vec<&'t str>,
    numbers: Vec<u32>,
    ends: Vec<usize>,
}

impl<'t> Numbered<'t> {
    fn new(ngrams: Ngrams, (normalized, text_ends): &'t (String, Vec<usize>)) -> Self {
        let mut run = Self { distinct: Vec::new(), numbers: Vec::new(), ends: Vec::new() };
        let (mut known, mut bounds) = (HashMap::default(), Vec::new());
        for text in 0..text_ends.len() {
            ngrams.for_each(&normalized[span(text_ends, text)], &mut bounds, |term| {
                run.numbers.push(number(term, &mut known, &mut run.distinct));
            });
            run.ends.push(run.numbers.len());
        }
        run
    }

    fn texts(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.ends.len()).map(|text| &self.numbers[span(&self.ends, text)])
    }
}

#[inline]
fn number<'t>(term: &'t str, known: &mut HashMap<&'t str, u32>, all: &mut Vec<&'t str>) -> u32 {
    *known.entry(term).or_insert_with(|| {
        all.push(term);
        all.len() as u32 - 1
    })
}

/// The rows that hold a term.
#[derive(Clone, Copy, Default)]
struct Frequency {
    rows: u32,
    /// One more than the last text that was counted.
    last_text: u32,
    weight: f64,
}

impl Vocabulary {
    /// Learns from the corpus, and gives its vectors too, for which the texts are read only once.
    pub(super) fn learn(
        ngrams: Ngrams,
        limits: Limits,
        corpus: &Corpus<'_>,
        cx: &Context<'_>,
    ) -> Result<(Self, Vectors)> {
        let texts = check_size(ngrams, corpus)?;
        let normalize = |texts: &[&str]| {
            let mut normalized = String::new();
            let end = |text: &&str| {
                ngrams.normalize(text, &mut normalized);
                normalized.len()
            };
            let ends: Vec<usize> = texts.iter().map(end).collect();
            (normalized, ends)
        };
        let normalized: Vec<_> = texts.par_chunks(run_length(texts.len())).map(normalize).collect();
        let runs: Vec<_> = normalized.par_iter().map(|run| Numbered::new(ngrams, run)).collect();
        cx.check()?;

        let (mut known, mut all) = (HashMap::default(), Vec::new());
        let renumbered: Vec<Vec<u32>> = (runs.iter())
            .map(|run| run.distinct.iter().map(|term| number(term, &mut known, &mut all)).collect())
            .collect();
        // Texts are counted in order, so that the sums do not depend on the runs.
        let mut frequencies = vec![Frequency::default(); all.len()];
        let by_text =
            runs.iter().zip(&renumbered).flat_map(|(run, to)| run.texts().map(move |t| (t, to)));
        for (text, (numbers, renumbered)) in by_text.enumerate() {
            let (rows, weight) = corpus.frequency(text);
            for &number in numbers {
                let of = &mut frequencies[renumbered[number as usize] as usize];
                if std::mem::replace(&mut of.last_text, text as u32 + 1) != text as u32 + 1 {
                    (of.rows, of.weight) = (of.rows + rows, of.weight + weight);
                }
            }
        }

        let is_common = |&term: &usize| frequencies[term].rows as usize >= limits.min_rows.max(1);
        let mut kept: Vec<usize> = (0..all.len()).filter(is_common).collect();
        if kept.len() > limits.max_terms {
            kept.select_nth_unstable_by(limits.max_terms, |&a, &b| {
                frequencies[b].weight.total_cmp(&frequencies[a].weight).then(all[a].cmp(all[b]))
            });
            kept.truncate(limits.max_terms);
        }
        kept.par_sort_unstable_by_key(|&term| all[term]);
        let idf =
            |&term: &usize| ((1.0 + corpus.weight) / (1.0 + frequencies[term].weight)).ln() + 1.0;
        let vocabulary = Self {
            ngrams,
            sublinear: limits.sublinear,
            terms: kept.iter().map(|&term| all[term].to_owned()).collect(),
            idf: kept.iter().map(idf).collect(),
            positions: OnceLock::new(),
        };

        let mut positions = vec![None; all.len()];
        kept.iter().zip(0_u32..).for_each(|(&term, position)| positions[term] = Some(position));
        let vectorize = |(run, renumbered): (&Numbered<'_>, &Vec<u32>)| {
            let positions: Vec<_> =
                renumbered.iter().map(|&term| positions[term as usize]).collect();
            let (mut vectors, mut found) = (Vectors::default(), Vec::new());
            for numbers in run.texts() {
                found.extend(numbers.iter().filter_map(|&number| positions[number as usize]));
                vocabulary.push_vector(&mut found, &mut vectors);
            }
            vectors
        };
        let vectors = Vectors::concat(runs.par_iter().zip(&renumbered).map(vectorize).collect());
        Ok((vocabulary, vectors))
    }

    /// The vectors of any texts.
    pub(super) fn vectors(&self, corpus: &Corpus<'_>) -> Result<Vectors> {
        let texts = check_size(self.ngrams, corpus)?;
        let runs = texts.par_chunks(run_length(texts.len()));
        Ok(Vectors::concat(runs.map(|texts| self.vectors_of(texts)).collect()))
    }

    /// [`vectors`](Self::vectors) on one thread.
    pub(super) fn vectors_of(&self, texts: &[&str]) -> Vectors {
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
    fn push_vector(&self, found: &mut Vec<u32>, vectors: &mut Vectors) {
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

    /// The name of each term's column: `name:word`, or for characters `name:"wor"`.
    pub(super) fn names(&self, name: &str) -> impl Iterator<Item = String> {
        let quote = if self.ngrams.unit == Unit::Word { "" } else { "\"" };
        self.terms.iter().map(move |term| [name, ":", quote, term, quote].concat())
    }

    pub(super) fn validate(&self) -> Result<()> {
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
pub(super) fn joined(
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
fn run_length(n_texts: usize) -> usize {
    n_texts.div_ceil(2 * rayon::current_num_threads()).max(256)
}

/// The texts, if there is room for their n-grams.
fn check_size<'c>(ngrams: Ngrams, corpus: &'c Corpus<'_>) -> Result<&'c [&'c str]> {
    let bytes: usize = corpus.texts.iter().map(|text| text.len()).sum();
    if bytes > 1 << 20 {
        let units = if ngrams.unit == Unit::Word { bytes / 4 } else { bytes };
        let lengths = ngrams.longest - ngrams.shortest + 1;
        check_memory::<[f64; 3]>("a list of n-grams", &[units, lengths])?;
    }
    Ok(&corpus.texts)
}
