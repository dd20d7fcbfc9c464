//! The bundled data against its published facts, and the generators against their definitions.

mod bundled;
mod generators;
