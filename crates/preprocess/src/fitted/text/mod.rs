//! Turning text into numbers. It arrives as the levels of a category column.

pub(crate) mod corpus;
pub(crate) mod encoder;
pub(crate) mod tfidf;
pub(crate) mod tokenize;
pub(crate) mod vocabulary;
