//! What a search found.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::CvScores;
use crate::text::{TextTable, brief};
use crate::{Result, ensure};

/// One candidate of a search, and how it did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its position among the search's candidates.
    pub position: usize,
    /// Its parameters as text, one for each of [`SearchResults::names`].
    pub params: Vec<String>,
    /// The last round of halving that it took part in, from 0.
    pub round: usize,
    /// Its scores in that round, or why it failed.
    pub outcome: Result<CvScores, String>,
}

/// Every candidate of a search, ranked. It prints as a table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct SearchResults {
    names: Vec<String>,
    ranked: Vec<Candidate>,
    winner: usize,
}

impl SearchResults {
    /// The results in which the candidate at rank `winner` is chosen.
    pub(super) fn new(names: Vec<String>, ranked: Vec<Candidate>, winner: usize) -> Result<Self> {
        let best = ranked.get(winner).and_then(|winner| winner.outcome.as_ref().ok());
        let agrees = |scores: &CvScores| {
            scores.is_whole() && best.is_some_and(|best| best.metrics() == scores.metrics())
        };
        ensure!(
            best.is_some() && ranked.iter().flat_map(|c| &c.outcome).all(agrees),
            Format,
            "the results of a search have no winner, or lack scores"
        );
        Ok(Self { names, ranked, winner })
    }

    /// The names of the parameters.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The candidates, best first and failures last. Equal scores keep the order given.
    pub fn ranked(&self) -> &[Candidate] {
        &self.ranked
    }

    /// The chosen candidate: the best, or under the one-standard-error rule a simpler one.
    pub fn winner(&self) -> &Candidate {
        &self.ranked[self.winner]
    }

    /// The winner's scores. They are optimistic, since they chose it: to judge the search
    /// itself, cross-validate it or use a test set.
    pub fn scores(&self) -> &CvScores {
        self.winner().outcome.as_ref().expect("`new` admits only a winner with scores")
    }

    /// A row for each candidate that did not fail, as it prints.
    pub fn table(&self) -> TextTable {
        let halved = self.winner().round > 0;
        let metrics = self.scores().metrics();
        let mut header = vec!["rank"];
        header.extend(self.names.iter().map(String::as_str));
        header.extend(halved.then_some("rows"));
        header.extend([&metrics[0].name, "standard error"]);
        header.extend(metrics[1..].iter().map(|metric| metric.name.as_str()));
        header.push("");
        let mut table = TextTable::new(header);
        for (rank, candidate) in self.ranked.iter().enumerate() {
            let Ok(scores) = &candidate.outcome else { continue };
            let mut row = vec![(rank + 1).to_string()];
            row.extend(candidate.params.iter().cloned());
            row.extend(halved.then(|| scores.folds()[0].n_train.to_string()));
            row.extend([scores.mean(), scores.test().standard_error()].map(brief));
            row.extend((1..metrics.len()).map(|metric| brief(scores.test_at(metric).mean())));
            row.extend((rank == self.winner).then(|| "chosen".to_owned()));
            table.push(row);
        }
        table
    }
}

impl fmt::Display for SearchResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)?;
        for candidate in &self.ranked {
            if let Err(reason) = &candidate.outcome {
                write!(f, "\n{} failed: {reason}", candidate.params.join(", "))?;
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Unchecked {
    names: Vec<String>,
    ranked: Vec<Candidate>,
    winner: usize,
}

impl TryFrom<Unchecked> for SearchResults {
    type Error = crate::Error;

    fn try_from(saved: Unchecked) -> Result<Self> {
        Self::new(saved.names, saved.ranked, saved.winner)
    }
}
