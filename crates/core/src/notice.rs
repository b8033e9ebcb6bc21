//! What users should hear although their results are right, such as that a slower kernel stands in.

use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock};

use crate::device::lock;

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Has a front show the notices in its own way. Only the first listener counts. It may be called on any thread.
pub fn listen(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

/// Gives a notice, as a `tracing` warning and to the listener, unless the process has given the same before.
pub fn give(text: String) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if lock(&GIVEN).insert(text.clone()) {
        tracing::warn!("{text}");
        LISTENER.get().inspect(|listener| listener(&text));
    }
}

/// [`give`](crate::notice::give), with a formatted text.
#[doc(hidden)]
#[macro_export]
macro_rules! notice {
    ($($text:tt)+) => {
        $crate::notice::give(format!($($text)+))
    };
}
