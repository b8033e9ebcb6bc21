//! CPU panels by the system's LAPACK.

use tephrite::{Panel, PanelBackend, Scalar};
use tephrite_testing::in_each_precision;

use crate::support::*;
use crate::{cholesky, lu};

in_each_precision!(serve_both_factorizations);

fn serve_both_factorizations<T: Scalar>() {
    let (square, tall, positive) =
        (lu::Problem::<T>::random(150, 150), lu::Problem::<T>::random(2500, 70), hermitian::<T>(150));
    let mut picker = Picker::new();
    for target in targets() {
        for route in (Route { backend: PanelBackend::Lapack, ..Route::new(target, Panel::Cpu) }).and_blocked()
        {
            square.check(route, picker.pick(STORAGES));
            tall.check(route, picker.pick(STORAGES));
            cholesky::check(route, picker.pick(STORAGES), picker.pick(TRIANGLES), &positive);
        }
    }
}
