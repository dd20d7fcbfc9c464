//! A scorer as a WebAssembly module, with no bindings: `check.mjs` passes bytes in and out.

use std::cell::RefCell;

use fitwright_serve::Json;
use fitwright_serve::prelude::*;
use serde_json::{Value, json};

thread_local! {
    /// A model or request on its way in, and then the JSON of the answer.
    static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static SCORER: RefCell<Option<Scorer>> = const { RefCell::new(None) };
}

/// The address of the bytes, once there are this many.
#[unsafe(no_mangle)]
pub extern "C" fn bytes(length: usize) -> *mut u8 {
    BYTES.with_borrow_mut(|bytes| {
        bytes.resize(length, 0);
        bytes.as_mut_ptr()
    })
}

/// Replaces the bytes by the answer to them, and gives its length.
fn answer(work: impl FnOnce(&[u8]) -> Result<Value>) -> usize {
    BYTES.with_borrow_mut(|bytes| {
        let answer = work(bytes).unwrap_or_else(|error| json!({"error": error.to_string()}));
        *bytes = answer.to_string().into_bytes();
        bytes.len()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn load() -> usize {
    answer(|file| {
        let scorer = Scorer::from_bytes(file)?;
        let answer = json!({"classes": scorer.classes()});
        SCORER.set(Some(scorer));
        Ok(answer)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn score() -> usize {
    let scorer = SCORER.with_borrow(Clone::clone).expect("a model is loaded first");
    answer(|request| {
        let scored = scorer.score(&Json(request))?;
        let (interval, reasons) = (scored.interval()?, scored.reasons(1).unwrap_or_default());
        Ok(json!({
            "prediction": scored.prediction(),
            "probabilities": scored.probabilities().ok(),
            "lower": interval.map(|interval| interval.lower),
            "upper": interval.map(|interval| interval.upper),
            "reason": reasons.first().map(|reason| reason.name),
        }))
    })
}
