//! The command's arguments, and its help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use fitwright::table::DateOrder;

use crate::models;

/// Fit, tune, compare and apply supervised models on tables.
#[derive(Debug, Parser)]
#[command(name = "fitwright", version, max_term_width = 100)]
#[command(
    after_help = "Example:\n  fitwright fit penguins.csv --target species --model boost --save penguins.fw\n  fitwright predict penguins.fw new.csv --proba"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// How many threads to use [default: one a processor]
    #[arg(long, global = true, value_name = "N")]
    pub(crate) threads: Option<NonZeroUsize>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Fit a model, and score it on held-out rows
    Fit(FitArgs),
    /// Choose a model's settings by cross-validation, then fit and score the best
    Search(SearchArgs),
    /// Rank models by cross-validation on the training rows; with an output, fit and score the best
    Compare(CompareArgs),
    /// Write a saved model's predictions as CSV or Parquet
    Predict(PredictArgs),
    /// Judge a saved model on new rows, and rank its columns by drift from training
    Score(ScoreArgs),
    /// Show which columns a saved model relies on, and how
    Explain(ExplainArgs),
    /// Show how a saved model was made, and which columns it reads
    Info(InfoArgs),
    /// Write a saved model as ONNX
    Export(ExportArgs),
    /// Turn a LightGBM or XGBoost model into a fitwright model
    Import(crate::commands::ImportArgs),
}

#[derive(Debug, Args)]
pub(crate) struct FitArgs {
    /// The model to fit [default: auto, or boost with --batches]
    #[arg(long, short, value_parser = models::names())]
    pub(crate) model: Option<String>,
    /// The most time that `auto` takes; Ctrl-C keeps what it has so far [default: 30]
    #[arg(long, value_name = "N")]
    pub(crate) seconds: Option<f64>,
    /// A TOML or JSON file with the steps and the model, in place of --model
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    pub(crate) config: Option<PathBuf>,
    /// A setting of the model, by the name of its builder method; repeatable. An unknown key lists them all
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    pub(crate) set: Vec<(String, String)>,
    /// Read the file a batch at a time, for data that does not fit in memory; for boosting and linear models
    #[arg(long, conflicts_with_all = ["report", "predictions"])]
    pub(crate) batches: bool,
    #[command(flatten)]
    pub(crate) outputs: Outputs,
    #[command(flatten)]
    pub(crate) experiment: ExperimentArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = None)]
pub(crate) struct Outputs {
    /// Save the model, with its preprocessing
    #[arg(long, value_name = "FILE")]
    pub(crate) save: Option<PathBuf>,
    /// Write a self-contained HTML report
    #[arg(long, value_name = "FILE.html")]
    pub(crate) report: Option<PathBuf>,
    /// Write each row's split, target and prediction as CSV
    #[arg(long, value_name = "FILE.csv")]
    pub(crate) predictions: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct SearchArgs {
    /// The values to try for a setting; give several for every combination [default: those that suit the model]
    #[arg(long, num_args = 1.., value_name = "KEY=V1,V2", value_parser = key_value)]
    pub(crate) grid: Vec<(String, String)>,
    #[command(flatten)]
    pub(crate) fit: FitArgs,
}

#[derive(Debug, Args)]
pub(crate) struct CompareArgs {
    /// The models to rank [default: one of each family]
    #[arg(long, value_delimiter = ',', value_name = "A,B", value_parser = models::names(), hide_possible_values = true)]
    pub(crate) models: Vec<String>,
    #[command(flatten)]
    pub(crate) outputs: Outputs,
    #[command(flatten)]
    pub(crate) experiment: ExperimentArgs,
}

#[derive(Debug, Args)]
pub(crate) struct PredictArgs {
    /// A file written by `fit --save`
    pub(crate) model: PathBuf,
    /// Add a `proba_<class>` column for each class
    #[arg(long)]
    pub(crate) proba: bool,
    /// Put these columns first, as they are written
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) keep: Vec<String>,
    /// Add the N columns that push each prediction up most, with their values and effects
    #[arg(long, value_name = "N")]
    pub(crate) reasons: Option<usize>,
    /// Write to this .csv or .parquet file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) input: Input,
}

#[derive(Debug, Args)]
pub(crate) struct ScoreArgs {
    /// A file written by `fit --save`
    pub(crate) model: PathBuf,
    /// The column of true values [default: the model's target, if it is there]
    #[arg(long, short, value_name = "COL")]
    pub(crate) target: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) input: Input,
}

#[derive(Debug, Args)]
pub(crate) struct ExplainArgs {
    /// A file written by `fit --save`
    pub(crate) model: PathBuf,
    /// The column of true values, which adds permutation importances and calibration
    #[arg(long, short, value_name = "COL")]
    pub(crate) target: Option<String>,
    /// Write an HTML page, or to a .csv or .parquet file every row's SHAP values
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Write the SHAP values of this class [default: the positive one of two, or else all]
    #[arg(long, value_name = "NAME")]
    pub(crate) class: Option<String>,
    /// Put these columns before the SHAP values, as they are written
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) keep: Vec<String>,
    #[command(flatten)]
    pub(crate) input: Input,
}

#[derive(Debug, Args)]
pub(crate) struct InfoArgs {
    /// A file written by `fit --save`
    pub(crate) model: PathBuf,
    /// Print one JSON object, whose `spec` is what `fit --config` takes
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Debug, Args)]
pub(crate) struct ExportArgs {
    /// A file written by `fit --save`
    pub(crate) model: PathBuf,
    /// The file to write
    #[arg(long, short, value_name = "FILE.onnx")]
    pub(crate) output: PathBuf,
}

#[derive(Debug, Args)]
pub(crate) struct ExperimentArgs {
    /// The column to predict; required unless --formula or --config names it
    #[arg(long, short, value_name = "COL")]
    pub(crate) target: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// Score by these metrics too; the first chooses in `search` and `compare` [default: that of the loss]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) metric: Vec<String>,
    /// Once the scores are known, fit again on all rows and keep that model
    #[arg(long)]
    pub(crate) refit: bool,
    /// A remark to keep in the saved model; repeatable
    #[arg(long, value_name = "TEXT")]
    pub(crate) note: Vec<String>,
    /// Use exactly these columns [default: all but empty ones and identifiers]
    #[arg(long, value_name = "A,B", help_heading = "Columns")]
    pub(crate) features: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B", help_heading = "Columns")]
    pub(crate) drop: Vec<String>,
    /// What kind of target it is [default: inferred]
    #[arg(long, value_parser = ["regression", "classification"], help_heading = "Columns")]
    pub(crate) task: Option<String>,
    /// Weight the rows by this column
    #[arg(long, value_name = "COL", help_heading = "Columns")]
    pub(crate) weights: Option<String>,
    /// Do not standardize the columns for models that are sensitive to units
    #[arg(long, help_heading = "Columns")]
    pub(crate) no_scale: bool,
    /// Do not derive columns from dates and free text
    #[arg(long, help_heading = "Columns")]
    pub(crate) no_derive: bool,
    /// The target and the terms, as in "log(y) ~ a + b + a:b + spline(c, 5)"
    #[arg(long, value_name = "FORMULA", conflicts_with = "features", help_heading = "Statistics")]
    pub(crate) formula: Option<String>,
    /// Make predictions proportional to this column, such as the years insured; `predict` reads it too
    #[arg(long, value_name = "COL", help_heading = "Statistics")]
    pub(crate) exposure: Option<String>,
    /// Add this column to the model's scores; `predict` reads it too
    #[arg(long, value_name = "COL", help_heading = "Statistics")]
    pub(crate) offset: Option<String>,
    /// The level that a category's others are compared with; repeatable [default: the first]
    #[arg(long, value_name = "COL=LEVEL", value_parser = key_value, help_heading = "Statistics")]
    pub(crate) reference: Vec<(String, String)>,
    /// The kind of standard errors [default: cluster with --groups, otherwise classical]
    #[arg(long, value_parser = ["classical", "hc0", "hc1", "hc2", "hc3", "cluster"], ignore_case = true, help_heading = "Statistics")]
    pub(crate) errors: Option<String>,
    /// The fraction of rows to hold out; 0 trains on all [default: 0.25]
    #[arg(
        long,
        value_name = "F",
        conflicts_with = "split_column",
        allow_negative_numbers = true,
        help_heading = "Rows"
    )]
    pub(crate) test_size: Option<f64>,
    /// Split by this column of `train` and `test`
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    pub(crate) split_column: Option<String>,
    /// Take the folds of any cross-validation from this column
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    pub(crate) fold_column: Option<String>,
    /// Keep rows with the same value in this column on one side of every split
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    pub(crate) groups: Option<String>,
    /// Test on the latest rows by this column, and fold forward; `none` splits at random [default: a date that the rows are in order of]
    #[arg(long, value_name = "COL|none", help_heading = "Rows")]
    pub(crate) time: Option<String>,
    /// Let copies of a row fall on both sides of a split
    #[arg(long, help_heading = "Rows")]
    pub(crate) split_copies: bool,
    /// The class of interest, of two [default: 1, true or yes, or else the rarer]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true, help_heading = "Decisions")]
    pub(crate) positive: Option<String>,
    /// What errors cost, as `miss=10,false_alarm=1`; sets the cheapest threshold on held-out folds
    #[arg(long, value_name = "NAME=COST", value_delimiter = ',', value_parser = key_value, help_heading = "Decisions")]
    pub(crate) costs: Vec<(String, String)>,
    /// Predict the positive class where its probability is above this
    #[arg(long, value_name = "P", allow_negative_numbers = true, help_heading = "Decisions")]
    pub(crate) threshold: Option<f64>,
    /// Correct the probabilities on held-out folds
    #[arg(long, help_heading = "Decisions")]
    pub(crate) calibrate: bool,
    /// Give intervals that cover this share of new rows, such as 0.9; `predict` adds `lower` and `upper`
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true, help_heading = "Decisions")]
    pub(crate) interval: Option<f64>,
    /// The seed of the split and of the model [default: 0]
    #[arg(long, value_name = "N", help_heading = "Rows")]
    pub(crate) seed: Option<u64>,
    #[command(flatten)]
    pub(crate) input: Input,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading (worked out from the file unless given)")]
pub(crate) struct Input {
    /// A CSV, TSV, JSON Lines, Parquet or Arrow file, a folder of parts, or `-` for standard input
    #[arg(help_heading = None)]
    pub(crate) data: PathBuf,
    /// The character between cells, or `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    pub(crate) separator: Option<char>,
    /// Whether the first row holds the names
    #[arg(long, value_name = "BOOL")]
    pub(crate) header: Option<bool>,
    /// The number of rows in the header, with any row of units
    #[arg(long, value_name = "N")]
    pub(crate) header_rows: Option<usize>,
    /// A name for every column
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) names: Vec<String>,
    /// The number of lines above the table
    #[arg(long, value_name = "N")]
    pub(crate) skip: Option<usize>,
    /// The number of lines below the table
    #[arg(long, value_name = "N")]
    pub(crate) footer: Option<usize>,
    /// A marker of missing values, besides the usual ones; repeatable. A saved model remembers it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) missing: Vec<String>,
    /// A marker of missing values in one column; repeatable
    #[arg(long, value_name = "COL=TEXT", value_parser = column_and_marker)]
    pub(crate) missing_in: Vec<(String, String)>,
    /// In these columns of numbers or dates, take every other cell for missing
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) coerce: Vec<String>,
    /// The decimal mark, `.` or `,`
    #[arg(long, value_name = "CHAR")]
    pub(crate) decimal: Option<char>,
    /// `day-first` or `month-first`
    #[arg(long, value_name = "ORDER")]
    pub(crate) date_order: Option<DateOrder>,
    /// The encoding, such as `latin1`
    #[arg(long, value_name = "LABEL")]
    pub(crate) encoding: Option<String>,
    /// Whether double quotes enclose cells
    #[arg(long, value_name = "BOOL")]
    pub(crate) quotes: Option<bool>,
    /// Read these columns as categories
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) text: Vec<String>,
    /// Read these columns as numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) numbers: Vec<String>,
    /// Let a saved model take these columns even if they are empty or recoded as a whole
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(crate) allow_changed: Vec<String>,
}

/// A key may be spelt with hyphens, as options are.
fn key_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().replace('-', "_"), value.trim().to_owned()))
}

fn column_and_marker(text: &str) -> Result<(String, String), &'static str> {
    let (column, marker) = text.split_once('=').ok_or("expected COL=TEXT")?;
    Ok((column.to_owned(), marker.to_owned()))
}

fn separator(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse().map_err(|_| "expected one character, `tab` or `space`"),
    }
}
