//! Either factorization, for the code that works alike with both.

use tephrite_core::internal::*;
use tephrite_core::{Context, Device, Error, MatMut, MatRef, Op, Result, Scalar, Triangle};

use crate::options::Settings;
use crate::system::System;
use crate::{Cholesky, CholeskyOptions, Lu, LuOptions, OwnedMatrix};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Lu,
    Cholesky(Triangle),
}

/// The factors of a square matrix with no zero pivot.
pub(crate) enum Factorization<T> {
    Lu(Lu<T>),
    Cholesky(Cholesky<T>),
}

impl Method {
    pub fn system<'a, T: Scalar>(self, cx: &'a Context, a: MatRef<'a, T>) -> System<'a, T> {
        match self {
            Self::Lu => System::general(cx, a),
            Self::Cholesky(triangle) => System::hermitian(cx, triangle, a),
        }
    }

    pub fn factor<T: Scalar>(
        self,
        cx: &Context,
        a: MatRef<T>,
        settings: &Settings,
    ) -> Result<Factorization<T>> {
        match self {
            Self::Lu => Factorization::regular(Lu::factor(cx, a, &LuOptions(settings.clone()))?),
            Self::Cholesky(triangle) => Cholesky::factor(cx, triangle, a, &CholeskyOptions(settings.clone()))
                .map(Factorization::Cholesky),
        }
    }

    pub fn factor_owned<T: Scalar>(
        self,
        cx: &Context,
        a: OwnedMatrix<T>,
        settings: Settings,
    ) -> Result<Factorization<T>> {
        match self {
            Self::Lu => Factorization::regular(Lu::factor_owned(cx, a, &LuOptions(settings))?),
            Self::Cholesky(triangle) => Cholesky::factor_owned(cx, triangle, a, &CholeskyOptions(settings))
                .map(Factorization::Cholesky),
        }
    }
}

impl<T: Scalar> Factorization<T> {
    fn regular(lu: Lu<T>) -> Result<Self> {
        lu.zero_pivot().map_or(Ok(Self::Lu(lu)), |column| Err(Error::singular(column)))
    }

    pub fn solve_in_place(&self, b: MatMut<T>) -> Result<()> {
        match self {
            Self::Lu(lu) => lu.solve_in_place(Op::None, b),
            Self::Cholesky(cholesky) => cholesky.solve_in_place(b),
        }
    }

    pub fn rcond(&self) -> Result<f64> {
        match self {
            Self::Lu(lu) => lu.rcond(),
            Self::Cholesky(cholesky) => cholesky.rcond(),
        }
        .map(Into::into)
    }

    pub fn device(&self) -> Option<&Device> {
        match self {
            Self::Lu(lu) => lu.device(),
            Self::Cholesky(cholesky) => cholesky.device(),
        }
    }

    pub fn pivots(&self) -> &[u32] {
        if let Self::Lu(lu) = self { lu.pivots() } else { &[] }
    }
}
