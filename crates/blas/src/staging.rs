//! Taking a routine of level 1 or 2 to where it runs.

use tephrite_core::internal::*;
use tephrite_core::placement::{Place, Work};
use tephrite_core::{MatMut, MatRef, Placement, Queue, Result, Scalar, Triangle, ensure_shape};

use crate::matcopy::lacpy;
use crate::{Engine, placed};

/// Calls `routine` with the operands' device, or with `None` and views that are ready for the CPU.
///
/// These routines never repay moving host operands, so they get copies on the device only where that is demanded. Of
/// the written ones, only `part` is then stored.
pub(crate) fn staged<T: Scalar, O, const R: usize, const W: usize>(
    queue: &Queue,
    read: [MatRef<T>; R],
    (written, part): ([MatMut<T>; W], Option<Triangle>),
    routine: impl Fn(Option<Engine>, [MatRef<T>; R], [MatMut<T>; W]) -> Result<O>,
) -> Result<O> {
    let operands: Vec<_> = read.into_iter().chain(written.iter().map(MatMut::view)).collect();
    if let Some(engine) = Engine::for_operands(queue, &operands)? {
        return routine(Some(engine), read, written);
    }
    for operand in &operands {
        let longest = operand.rows().max(operand.cols());
        ensure_shape!(i32::try_from(longest).is_ok(), "{operand:?} has 2^31 or more rows or columns");
    }
    if queue.settings().placement() == Placement::Device {
        let entries = operands.iter().map(|operand| operand.rows() as f64 * operand.cols() as f64).sum();
        let on_copies = |place| {
            let Some(engine) = Engine::of::<T>(queue).filter(|_| place != Place::Host) else {
                return Ok(None);
            };
            let inputs = all(read.map(|operand| engine.upload(operand)))?;
            let mut results = all(written.each_ref().map(|operand| engine.upload(operand)))?;
            let output =
                routine(Some(engine), inputs.each_ref().map(Into::into), results.each_mut().map(Into::into))?;
            Ok(Some((output, all(results.map(|result| result.to_host(queue)))?)))
        };
        if let Some((output, results)) = placed::<T, _>(queue, Work::new::<T>(0.0, entries), on_copies)? {
            results.iter().zip(written).try_for_each(|(result, to)| lacpy(queue, part, result, to))?;
            return Ok(output);
        }
    }
    routine(None, all(read.map(MatRef::on_host))?, all(written.map(MatMut::on_host))?)
}

fn all<V, const N: usize>(results: [Result<V>; N]) -> Result<[V; N]> {
    match results.iter().find_map(|result| result.as_ref().err()) {
        Some(error) => Err(error.clone()),
        None => Ok(results.map(|result| result.unwrap_or_else(|_| unreachable!()))),
    }
}
