//! The stable Rust API. Each entry expands to code that uses it as a caller may, so this stops compiling when an item
//! disappears or changes in a way that could break a program.
//!
//! Never change or remove an entry. For a new public item, add a line to its crate's file, in the form of its
//! neighbours: generic parameters go in square brackets, and `self` is the argument `this`.

#![allow(dead_code, clippy::too_many_arguments, clippy::implied_bounds_in_impls)]

/// Functions, methods, and the variants that hold a tuple.
macro_rules! functions {
    ($($path:path [$($generics:tt)*] ($($name:ident: $type:ty),*) -> $result:ty;)+) => {$(
        const _: () = {
            fn call<$($generics)*>($($name: $type),*) -> $result {
                $path($($name),*)
            }
        };
    )+};
}

macro_rules! const_functions {
    ($($path:path [] ($($name:ident: $type:ty),*) -> $result:ty;)+) => {$(
        const _: () = {
            const fn call($($name: $type),*) -> $result {
                $path($($name),*)
            }
        };
    )+};
}

macro_rules! unsafe_functions {
    ($($path:path [$($generics:tt)*] ($($name:ident: $type:ty),*) -> $result:ty;)+) => {$(
        const _: () = {
            unsafe fn call<$($generics)*>($($name: $type),*) -> $result {
                // SAFETY: it is never called.
                unsafe { $path($($name),*) }
            }
        };
    )+};
}

/// Constants, and the variants that hold nothing.
macro_rules! constants {
    ($($path:path [$($generics:tt)*]: $type:ty;)+) => {$(
        const _: () = {
            const fn read<$($generics)*>() -> $type {
                $path
            }
        };
    )+};
}

/// The fields of structures and of variants.
macro_rules! fields {
    ($($owner:ty [$($generics:tt)*] => $path:path { $($name:ident: $type:ty),+ };)+) => {$(
        const _: () = {
            #[allow(irrefutable_let_patterns)]
            fn take<$($generics)*>(owner: $owner) -> Option<($($type,)+)> {
                if let $path { $($name,)+ .. } = owner { Some(($($name,)+)) } else { None }
            }
        };
    )+};
}

/// Types, with the traits that they implement.
macro_rules! types {
    ($($type:ty [$($generics:tt)*]: [$($traits:tt)+];)+) => {$(
        const _: () = {
            fn pass<$($generics)*>(value: $type) -> impl $($traits)+ {
                value
            }
        };
    )+};
}

mod arrays;
mod dda;
mod facade;
mod io;
