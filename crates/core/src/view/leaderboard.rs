//! The candidates that a blend was chosen from.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{TextTable, rounded};

/// The candidates that a blend was chosen from, the best first. It prints as a table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Leaderboard {
    /// The name of the loss.
    pub metric: String,
    /// The blend's loss on the held-out rows that chose it, which flatters it a little.
    pub loss: f64,
    /// The candidates. There are none if the rows were too few to hold any out.
    pub entries: Vec<LeaderboardEntry>,
}

/// One candidate of a [`Leaderboard`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeaderboardEntry {
    /// What it is called.
    pub name: String,
    /// Its loss on held-out rows.
    pub loss: f64,
    /// Its share of the blend.
    pub weight: f64,
}

impl Leaderboard {
    /// A row for the blend and for each candidate.
    pub fn table(&self) -> TextTable {
        let mut table =
            TextTable::new(["candidate", &format!("held-out {}", self.metric), "weight"]);
        table.push(["the blend".to_owned(), rounded(self.loss), String::new()]);
        for entry in &self.entries {
            table.push([entry.name.clone(), rounded(entry.loss), rounded(entry.weight)]);
        }
        table
    }
}

impl fmt::Display for Leaderboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entries.is_empty() {
            true => f.write_str(
                "The rows are too few to compare candidates, so the model is the default booster.",
            ),
            false => self.table().fmt(f),
        }
    }
}
