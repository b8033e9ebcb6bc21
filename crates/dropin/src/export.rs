//! The names and calling conventions under which a routine is exported.

use tephrite::{Complex32, Complex64};

/// Defines generic functions that describe calls, and exports each for every `T: name`, under a family's names.
///
/// Each parameter has a kind, which says how Fortran and C pass it and what the function gets:
///
/// | Kind | The function gets |
/// |---|---|
/// | `letter` | An option: Fortran's capital letter, or the value of CBLAS's enum, or else zero |
/// | `int` | An `isize` |
/// | `scalar`, `real` | A `T`, a `T::Real` |
/// | `input`, `output`, `reals` | A `*const T`, a `*mut T`, a `*mut T::Real` |
/// | `ints` | An [`Integers`](crate::arguments::Integers) |
///
/// Levels 2 and 3 name CBLAS's order in brackets. From Fortran, it is by columns.
macro_rules! routines {
    ($(
        #[$family:ident($($t:ident: $name:ident),+)]
        fn $function:ident<T: $bound:ident>$([$order:ident])? ($($parameters:tt)+) $(-> $answer:ident)? $body:block
    )+) => {$(
        routines!(@define $function $bound [$($order)?] ($($parameters)+) [$($answer)?] $body);
        routines!(@export $family $function ($($parameters)+) [$($answer)?] $($t: $name),+);
    )+};
    (@define $function:ident $bound:ident [$($order:ident)?] ($($p:ident: $kind:ident),+) $answer:tt $body:block) => {
        #[allow(clippy::too_many_arguments, clippy::extra_unused_type_parameters)]
        #[inline(always)]
        unsafe fn $function<T: tephrite::$bound>(
            $($order: u8,)? $($p: passed!(Rust $kind T isize)),+
        ) -> $crate::arguments::Checked<$crate::dispatch::Call<impl $crate::dispatch::Run<answer!(Rust $answer T)>>> {
            $(let $order = $crate::arguments::Order::new($order, 0)?;)?
            // SAFETY: the body views each pointer as the routine's documentation describes it, as the caller promises.
            unsafe { $body }
        }
    };
    (@export $family:ident $function:ident $parameters:tt $answer:tt $($t:ident: $name:ident),+) => {
        $(family!($family $name ($function $t $parameters $answer));)+
    };
}

macro_rules! family {
    (fortran $name:ident $routine:tt) => {
        symbol!(Fortran i32 ["" $name "_"] [] $routine);
    };
    (cblas_sub $name:ident $routine:tt) => {
        symbol!(C i32 ["cblas_" $name "_sub"] [] $routine);
    };
    (unordered $name:ident $routine:tt) => {
        family!(fortran $name $routine);
        symbol!(C i32 ["cblas_" $name ""] [] $routine);
    };
    (numpy $name:ident $routine:tt) => {
        family!(unordered $name $routine);
        symbol!(Fortran i64 ["" $name "_64_"] [] $routine);
        symbol!(Fortran i64 ["scipy_" $name "_64_"] [] $routine);
    };
    (level2 $name:ident $routine:tt) => {
        symbol!(Fortran i32 ["" $name "_"] [order] $routine);
        symbol!(C i32 ["cblas_" $name ""] [order] $routine);
    };
    (level3 $name:ident $routine:tt) => {
        family!(level2 $name $routine);
        family!(other_fortran $name [order] $routine);
        symbol!(C i64 ["cblas_" $name "_64"] [order] $routine);
        symbol!(C i64 ["cblas_" $name "64_"] [order] $routine);
        symbol!(C i32 ["scipy_cblas_" $name ""] [order] $routine);
        symbol!(C i64 ["scipy_cblas_" $name "64_"] [order] $routine);
    };
    (lapack $name:ident $routine:tt) => {
        family!(fortran $name $routine);
        family!(other_fortran $name [] $routine);
    };
    (other_fortran $name:ident $order:tt $routine:tt) => {
        symbol!(Fortran i64 ["" $name "_64_"] $order $routine);
        symbol!(Fortran i32 ["scipy_" $name "_"] $order $routine);
        symbol!(Fortran i64 ["scipy_" $name "_64_"] $order $routine);
    };
}

macro_rules! symbol {
    (Fortran $i:ident $name:tt [$($order:ident)?] ($function:ident $t:ident ($($p:ident: $kind:ident),+) $answer:tt)) => {
        // The letters' lengths follow the arguments unseen. Many C callers leave them out, but Fortran may count on them.
        symbol!(
            Fortran $i $t $name $answer ($($p: $kind),+) [1: usize, 1: usize, 1: usize, 1: usize]
            Language::Fortran { returns: size_of::<Answer>() > 0 },
            { $(let $order = b'C';)? $function::<$t>($($order,)? $(value!(Fortran $kind $p)),+) }
        );
    };
    (C $i:ident $name:tt [$($order:ident)?] ($function:ident $t:ident ($($p:ident: $kind:ident),+) $answer:tt)) => {
        symbol!(
            C $i $t $name $answer ($($order: letter,)? $($p: $kind),+) []
            Language::C { shift: <[&str]>::len(&[$(stringify!($order))?]) },
            { $function::<$t>($(value!(C letter $order),)? $(value!(C $kind $p)),+) }
        );
    };
    (
        $language:ident $i:ident $t:ident [$prefix:literal $name:ident $suffix:literal] $answer:tt
        ($($p:ident: $kind:ident),+) [$($hidden:literal: $length:ty),*] $convention:expr, $parse:block
    ) => {
        const _: () = {
            use $crate::dispatch::{Language, Route, Symbol, route};

            type Answer = answer!($language $answer $t);
            type Host = unsafe extern "C-unwind" fn($(passed!($language $kind $t $i)),+ $(, $length)*) -> Answer;

            static SYMBOL: Symbol =
                Symbol::new(concat!($prefix, stringify!($name), $suffix), stringify!($name), $convention, entry as *mut _);
            entrance!(concat!($prefix, stringify!($name), $suffix), SYMBOL);

            // A program's `xerbla_` may throw. Our own panics never get this far.
            unsafe extern "C-unwind" fn entry($($p: passed!($language $kind $t $i)),+) -> Answer {
                // SAFETY: the caller keeps to the routine's documentation.
                match route(&SYMBOL, unsafe { $parse }) {
                    Route::Done(output) => answer!($language $answer = output),
                    // SAFETY: the host's function of this name has this signature, and the same demands.
                    Route::Host(address) => SYMBOL.delegating(|| unsafe {
                        std::mem::transmute::<$crate::host_library::Address, Host>(address)($($p),+ $(, $hidden)*)
                    }),
                }
            }
        };
    };
}

/// The type in which a language passes a kind of parameter.
macro_rules! passed {
    (Fortran letter $t:ident $i:ident) => { *const u8 };
    (Fortran int $t:ident $i:ident) => { *const $i };
    (Fortran scalar $t:ident $i:ident) => { *const $t };
    (Fortran real $t:ident $i:ident) => { *const <$t as tephrite::Scalar>::Real };
    (C letter $t:ident $i:ident) => { std::ffi::c_int };
    (C int $t:ident $i:ident) => { $i };
    (C scalar $t:ident $i:ident) => { <$t as $crate::export::CScalar>::Passed };
    (C real $t:ident $i:ident) => { <$t as tephrite::Scalar>::Real };
    (Rust letter $t:ident $i:ident) => { u8 };
    (Rust int $t:ident $i:ident) => { isize };
    (Rust scalar $t:ident $i:ident) => { $t };
    (Rust real $t:ident $i:ident) => { $t::Real };
    (Rust ints $t:ident $i:ident) => { $crate::arguments::Integers };
    ($language:ident input $t:ident $i:ident) => { *const $t };
    ($language:ident output $t:ident $i:ident) => { *mut $t };
    ($language:ident reals $t:ident $i:ident) => { *mut <$t as tephrite::Scalar>::Real };
    ($language:ident ints $t:ident $i:ident) => { *mut $i };
}

/// What the generic function gets for it.
macro_rules! value {
    (Fortran letter $p:ident) => {
        if (*$p).is_ascii() { (*$p).to_ascii_uppercase() } else { 0 }
    };
    (Fortran int $p:ident) => {
        *$p as isize
    };
    (Fortran scalar $p:ident) => {
        *$p
    };
    (Fortran real $p:ident) => {
        *$p
    };
    (C letter $p:ident) => {
        if (101..=142).contains(&$p) { $p as u8 } else { 0 }
    };
    (C int $p:ident) => {
        $p as isize
    };
    (C scalar $p:ident) => {
        $crate::export::CScalar::read($p)
    };
    ($language:ident ints $p:ident) => {
        $p.into()
    };
    ($language:ident $pointer:ident $p:ident) => {
        $p
    };
}

/// The type that a language returns for a kind of result, and the value.
macro_rules! answer {
    (Fortran [index] = $output:ident) => { $output.map_or(0, |index| index as i32 + 1) };
    (C [index] = $output:ident) => { $output.unwrap_or(0) };
    ($language:ident $kind:tt = $output:ident) => { $output };
    (Fortran [index] $t:ident) => { i32 };
    (Rust [index] $t:ident) => { Option<usize> };
    (C [index] $t:ident) => { usize };
    ($language:ident [] $t:ident) => { () };
    ($language:ident [scalar] $t:ident) => { $t };
    ($language:ident [real] $t:ident) => { <$t as tephrite::Scalar>::Real };
    ($language:ident [double] $t:ident) => { f64 };
}

/// CBLAS passes real scalars by value, and complex ones by address.
pub trait CScalar {
    type Passed;
    /// # Safety
    /// An address must be valid.
    unsafe fn read(passed: Self::Passed) -> Self;
}

macro_rules! c_scalars {
    ($($real:ty, $complex:ty);+) => {$(
        impl CScalar for $real {
            type Passed = Self;
            unsafe fn read(passed: Self) -> Self {
                passed
            }
        }

        impl CScalar for $complex {
            type Passed = *const Self;
            unsafe fn read(passed: *const Self) -> Self {
                // SAFETY: as the caller promises.
                unsafe { *passed }
            }
        }
    )+};
}

c_scalars!(f32, Complex32; f64, Complex64);
