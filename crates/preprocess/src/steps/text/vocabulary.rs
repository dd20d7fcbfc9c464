//! Learning which n-grams a column's texts hold, and how rare each is.

use std::sync::OnceLock;

use fitwright_core::{Context, Result};
use fitwright_kernel::prefetch_row;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::fitted::text::corpus::Corpus;
use crate::fitted::text::tokenize::{Ngrams, Unit};
use crate::fitted::text::vocabulary::{Vectors, Vocabulary, check_size, run_length, span};

/// Which n-grams a vocabulary keeps, and how it counts them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Limits {
    pub(super) min_rows: usize,
    pub(super) max_terms: usize,
    pub(super) sublinear: bool,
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

impl Corpus<'_> {
    /// The number of rows with any weight that hold a text, and their weight.
    pub(super) fn frequency(&self, text: usize) -> (u32, f64) {
        self.frequencies[text]
    }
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
            let room = texts.iter().map(|text| text.len() + 2).sum();
            let mut normalized = String::with_capacity(room);
            let end = |(at, text): (usize, &&str)| {
                // Levels are in order of name, so the texts of rows are scattered through memory.
                texts.get(at + 8).inspect(|ahead| prefetch_row(ahead.as_bytes()));
                ngrams.normalize(text, &mut normalized);
                normalized.len()
            };
            let ends: Vec<usize> = texts.iter().enumerate().map(end).collect();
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
            let (mut vectors, mut found) = (Vectors::with_room(run.numbers.len()), Vec::new());
            for numbers in run.texts() {
                found.extend(numbers.iter().filter_map(|&number| positions[number as usize]));
                vocabulary.push_vector(&mut found, &mut vectors);
            }
            vectors
        };
        let vectors = Vectors::concat(runs.par_iter().zip(&renumbered).map(vectorize).collect());
        Ok((vocabulary, vectors))
    }

    /// The name of each term's column: `name:word`, or for characters `name:"wor"`.
    pub(super) fn names(&self, name: &str) -> impl Iterator<Item = String> {
        let quote = if self.ngrams.unit == Unit::Word { "" } else { "\"" };
        self.terms.iter().map(move |term| [name, ":", quote, term, quote].concat())
    }
}
