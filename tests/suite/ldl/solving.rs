//! How `solve` takes LDL.

use tephrite::{Complex64, Effort, Error, Ldl, Method, SolveOptions, Structure, Symmetry, solve};
use tephrite_core::internal::*;
use tephrite_core::placement::Host;
use tephrite_testing::assert_solves;

use super::{indefinite, inertia, saddle_point};
use crate::support::*;

#[test]
fn finds_the_symmetry_and_reports_the_inertia() {
    let (options, b) = (SolveOptions::default().method(Method::Ldl), random_matrix::<Complex64>(30, 2, 1));
    let (hermitian, symmetric) = (saddle_point::<Complex64>(20, 10), indefinite(Symmetry::Symmetric, 30));
    for cx in targets() {
        let cases = [
            (&hermitian, Structure::Hermitian as fn(_) -> _, inertia(20, 10, 0)),
            (&symmetric, Structure::Symmetric, None),
        ];
        for (a, structure, expected) in cases {
            let declared =
                TRIANGLES.map(|triangle| (only(triangle, a), options.clone().structure(structure(triangle))));
            let found =
                [Effort::Plain, Effort::Refined].map(|effort| (a.clone(), options.clone().effort(effort)));
            for (given, options) in declared.iter().chain(&found) {
                let (x, report) = solve(cx, given, &b, options).unwrap();
                assert_solves(a.view(), x.view(), b.view());
                assert_eq!(
                    (report.method, report.inertia, report.doubts),
                    (Method::Ldl, expected, Vec::new())
                );
            }
        }
        let refusal = solve(cx, &random_matrix(30, 30, 1), &b, &options).unwrap_err();
        assert!(refusal.to_string().contains("row 1, column 1"), "{refusal}");
        assert!(matches!(
            solve(cx, &hermitian, &b, &options.clone().effort(Effort::Mixed)),
            Err(Error::InvalidArgument(_))
        ));
        assert!(matches!(solve(cx, &filled(30, 30, real(1.0)), &b, &options), Err(Error::Singular { .. })));
    }
}

#[test]
fn auto_takes_the_faster_of_ldl_and_lu() {
    // The more cores there are, the larger the matrix from which LDL wins.
    let host = &targets().last().unwrap().adjusted(|settings| settings.host = Some(Host::library(1)));
    for (order, method) in [(20, Method::Lu), (200, Method::Ldl)] {
        let (a, b) = (indefinite::<Complex64>(Symmetry::Symmetric, order), random_matrix(order, 1, 1));
        let (x, report) = solve(host, &a, &b, &SolveOptions::default()).unwrap();
        assert_solves(a.view(), x.view(), b.view());
        assert_eq!((report.method, Ldl::beats_lu(host, &a)), (method, method == Method::Ldl));
    }
}
