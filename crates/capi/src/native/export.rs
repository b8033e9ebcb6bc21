//! Exporting a routine in each of its precisions, for host and for device memory.

/// Defines `tephrite_?NAME` and `tephrite_?NAME_device` for each precision's letter, or only one of them if a form is
/// named.
///
/// In the parameters and the body, `T` is the element type, `S` that of its factors and `R` their real part. An `Array`
/// is a pointer in the `host` form, and a buffer with an offset in the `device` form. A `Host` or a `Device` is always
/// the one or the other. All three are [`Array`](super::arrays::Array)s in the body. The context comes first in C, and
/// reaches the body as its first parameter, a [`Call`](super::arrays::Call).
macro_rules! routine {
    ($letters:tt $symbol:ident, |$($rest:tt)*) => {
        routine!($letters $symbol: host, |$($rest)*);
        routine!($letters $symbol: device, |$($rest)*);
    };
    ([] $($rest:tt)*) => {};
    ([$letter:ident $($others:ident)*] $symbol:ident: $form:ident,
     |$call:ident, $($name:ident: $type:tt),+| $body:block) => {
        const _: () = {
            #[allow(dead_code)]
            type T = routine!(@element $letter);
            #[allow(dead_code)]
            type S = <T as tephrite::Float>::Wide;
            #[allow(dead_code)]
            type R = <S as tephrite::Scalar>::Real;
            routine!(@gather $form ($letter $symbol $body) $call () () $($name $type)+);
        };
        routine!([$($others)*] $symbol: $form, |$call, $($name: $type),+| $body);
    };

    (@element h) => { tephrite::f16 };
    (@element s) => { f32 };
    (@element d) => { f64 };
    (@element c) => { tephrite::Complex32 };
    (@element z) => { tephrite::Complex64 };
    // For a routine that is told its types, and has no letter.
    (@element any) => { f32 };
    (@letter any) => { "" };
    (@letter $letter:ident) => { stringify!($letter) };
    (@suffix host) => { "" };
    (@suffix device) => { "_device" };

    (@gather host $routine:tt $call:ident $in_c:tt $decode:tt $name:ident Array $($rest:tt)*) => {
        routine!(@gather host $routine $call $in_c $decode $name Host $($rest)*);
    };
    (@gather device $routine:tt $call:ident $in_c:tt $decode:tt $name:ident Array $($rest:tt)*) => {
        routine!(@gather device $routine $call $in_c $decode $name Device $($rest)*);
    };
    (@gather $form:ident $routine:tt $call:ident ($($in_c:tt)*) ($($decode:tt)*) $name:ident Host $($rest:tt)*) => {
        routine!(@gather $form $routine $call
            ($($in_c)* first: *mut std::ffi::c_void,)
            ($($decode)* let $name = $call.on_host::<T>(stringify!($name), first);)
            $($rest)*);
    };
    (@gather $form:ident $routine:tt $call:ident ($($in_c:tt)*) ($($decode:tt)*) $name:ident Device $($rest:tt)*) => {
        routine!(@gather $form $routine $call
            ($($in_c)* memory: cl3::types::cl_mem, offset: usize,)
            ($($decode)* let $name = $call.on_device::<T>(stringify!($name), memory, offset);)
            $($rest)*);
    };
    (@gather $form:ident $routine:tt $call:ident ($($in_c:tt)*) ($($decode:tt)*) $name:ident $type:tt $($rest:tt)*) => {
        routine!(@gather $form $routine $call
            ($($in_c)* value: <$type as super::flags::Parameter>::InC,)
            ($($decode)* let $name = <$type as super::flags::Parameter>::decode(stringify!($name), value)?;)
            $($rest)*);
    };
    (@gather $form:ident ($letter:ident $symbol:ident $body:block) $call:ident ($($in_c:tt)*) ($($decode:tt)*)) => {
        #[unsafe(export_name = concat!(
            "tephrite_", routine!(@letter $letter), stringify!($symbol), routine!(@suffix $form)
        ))]
        unsafe extern "C" fn exported(handle: Option<&super::context::Handle>, $($in_c)*) -> std::ffi::c_int {
            let body = |$call: &super::arrays::Call| {
                $($decode)*
                let outcome: tephrite::Result<()> = $body;
                Ok(outcome?)
            };
            // SAFETY: the header asks for live buffers, and for pointers to arrays of the sizes given.
            unsafe { super::arrays::perform(handle, &body) }
        }
    };
}
