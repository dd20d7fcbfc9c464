//! Models last.

use fitwright_core::{Error, Part, Predict, Random, Result};

use super::{Bench, agree};
use crate::subject::Fitted;
use crate::suite::guarded;

pub(super) fn round_trip(bench: &Bench<'_>) -> Result<()> {
    let fitted = bench.fitted()?;
    let loaded = (bench.reload)(&Part::from_bytes(&fitted.to_part()?.to_bytes()?)?)?;
    agree("the loaded model", &bench.output(&fitted)?, &bench.output(&loaded)?, 0.0)
}

pub(super) fn damaged(bench: &Bench<'_>) -> Result<()> {
    let part = bench.fitted()?.to_part()?;
    (bench.reload)(&part)?;
    // The part is altered inside the file's envelope, whose checksum would catch everything.
    let bytes = rmp_serde::to_vec(&part).map_err(Error::other)?;
    let (x, row) = (
        bench.test.features()?.take_rows(&[0, 1, 2, 3, 4, 5, 6, 7])?,
        bench.test.x.row(1).to_vec(),
    );
    let mut random = Random::new(4, 0);
    for _ in 0..(20_000_000 / bytes.len()).clamp(50, 2000) {
        let (mut altered, at) = (bytes.clone(), random.below(bytes.len()));
        // Small steps keep the encoding valid and so reach sizes and indices.
        altered[at] = match random.below(3) {
            0 => altered[at].wrapping_add(1),
            1 => altered[at].wrapping_sub(1),
            _ => random.bits() as u8,
        };
        let Ok(part) = rmp_serde::from_slice::<Part>(&altered) else { continue };
        let use_it = || {
            if let Ok(fitted) = (bench.reload)(&part) {
                _ = fitted.output(&x);
                match fitted {
                    Fitted::Regressor(model) => _ = model.predict_one(&row),
                    Fitted::Classifier(model) => _ = (model.predict(&x), model.predict_one(&row)),
                    Fitted::Step(_) => {}
                }
            }
            Ok(())
        };
        guarded(use_it).map_err(|error| error.within(format_args!("with byte {at} altered")))?;
    }
    Ok(())
}
