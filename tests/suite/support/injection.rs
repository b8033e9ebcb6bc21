//! Failing each allocation and each launch of a call in turn.

use tephrite::{Context, Error, Result};
use tephrite_core::internal::*;

/// Runs a call while a failure is planned.
type Inject<'a> = &'a mut dyn FnMut(&mut dyn FnMut() -> Result<()>) -> Result<()>;

/// Repeats `case`, which passes its call through `Inject`, until that gets by unharmed. Nothing may leak, and the
/// context must be the test's own.
pub fn for_each_failure(cx: &Context, case: impl Fn(Inject)) {
    case(&mut |call| call());
    let live = cx.live_allocations();
    for kind in ["allocation", "launch"] {
        for nth in 1.. {
            let (plan, mut has_struck) = (format!("{kind}:{nth}{}", [":once", ""][nth % 2]), false);
            println!("{plan}");
            case(&mut |call| {
                cx.inject_failures(&plan).unwrap();
                let outcome = call();
                has_struck = cx.inject_failures("").unwrap();
                let is_injected = |error: &Error| {
                    has_struck
                        && matches!(
                            error,
                            Error::Device(_) | Error::OutOfMemory { .. } | Error::PartlyOverwritten(_)
                        )
                };
                assert!(outcome.as_ref().err().is_none_or(is_injected), "{outcome:?}");
                outcome
            });
            assert_eq!(cx.live_allocations(), live);
            if !has_struck {
                assert!(nth > 1, "the call has no {kind}");
                break;
            }
        }
    }
}
