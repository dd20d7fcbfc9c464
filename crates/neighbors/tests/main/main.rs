//! The neighbours against a plain loop and stored scikit-learn values.

mod exactness;
mod references;
mod ties;
mod voting;
